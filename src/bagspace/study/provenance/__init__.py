"""What made each result, and whether it would still be made so."""
