"""Splits, supervised fitting, scoring and statistics. Private to the workflow."""
