"""Running a job: its log, its supervised worker and its journal."""
