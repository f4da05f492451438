"""Predicting ratings and ranking items. Queries load neither scikit-learn nor Prefect."""
