"""The numerics, mostly compiled.

Numba's cache notices edits to a function's own file alone, so compiled code uses no other file's.
"""
