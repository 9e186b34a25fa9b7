"""Splits, supervised fitting, scoring and statistics. Only `statistics` is public."""
