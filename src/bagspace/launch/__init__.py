"""Preparing the comparison of one dataset, and starting the workflow as a process."""
