"""What made each result, whether it is up to date, and which files in a folder are ours."""
