"""Splits, fitting a fold, tuning and statistics. Only `statistics` is public."""
