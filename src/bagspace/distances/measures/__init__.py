"""Each module has a `compute(work, **parameters)`, and an entry in the catalog.

They import their kernels inside functions, so that reading a stored matrix does not load Numba.
"""
