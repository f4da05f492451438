"""Predicting the class of a table's rows."""
