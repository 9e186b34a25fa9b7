"""Neural networks and their training. These modules import PyTorch, from the `deep` extra."""
