"""What the scripts of the rules call. None imports the planner, whose edits would redo it."""
