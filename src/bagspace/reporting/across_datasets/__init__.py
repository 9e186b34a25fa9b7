"""Tables and figures with a row or a panel per dataset. They need no predictions."""
