"""The numerics, mostly compiled.

Numba's cache notices edits only to the file that defines a function. So compiled code never calls
compiled code in another file, and a few small helpers are repeated.
"""
