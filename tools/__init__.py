"""What only the developers run. It is not in the wheel."""
