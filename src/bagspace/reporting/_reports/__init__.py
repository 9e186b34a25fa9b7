"""The modules that `bagspace.reporting.catalog` names."""
