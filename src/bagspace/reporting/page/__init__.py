"""`report.html`: a whole study on one page."""
