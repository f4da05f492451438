"""Splits, metrics, tuning and comparison: one of each, for every problem."""
