"""A module for each kind of view. Its `render(view, results, report)` adds to the report."""
