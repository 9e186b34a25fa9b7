"""bagspace beside its peers, and at scale. Run `python -m benchmarks --help`."""
