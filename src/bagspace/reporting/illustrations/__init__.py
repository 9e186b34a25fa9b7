"""Small examples that show how the measures and the methods work."""
