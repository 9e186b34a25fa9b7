"""The parts of AutoMIL."""
