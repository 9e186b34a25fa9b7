"""Running jobs: their processes, logs and journals, and what a run tells the user."""
