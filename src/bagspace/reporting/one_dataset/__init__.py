"""The report of one dataset, which is made from the methods' predictions."""
