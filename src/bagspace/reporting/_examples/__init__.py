"""Small examples that show how the methods work."""
