"""Which of a table's columns is the bag, the label or a feature, and how its numbers are read."""
