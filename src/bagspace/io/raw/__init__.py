"""Bags from raw objects: images, texts and molecules, each kind in a file of its own."""
