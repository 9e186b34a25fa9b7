"""Plumbing that every other package may use: files, text, hashes and the machine."""
