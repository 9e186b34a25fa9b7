"""The numerical routines of the learners, as plain functions on arrays."""
