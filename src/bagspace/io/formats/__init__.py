"""A reader for each format. `registry` declares them."""
