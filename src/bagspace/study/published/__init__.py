"""Publishing a study, redrawing it, and ranking new methods against it."""
