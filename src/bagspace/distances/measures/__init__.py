"""Each module has a `compute(work, **parameters)`, and an entry in the catalog."""
