"""What the methods are built from: their base classes, heads, inner folds and checks."""
