"""Checks of a dataset, splits, fitting a fold, and statistical tests.

Only `checks` and `statistics` are public.
"""
