"""Predicting a number for each of a table's rows."""
