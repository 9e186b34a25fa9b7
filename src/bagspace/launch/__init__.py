"""The work behind `compare`, `fit` and `evaluate`, and starting the workflow as a process."""
