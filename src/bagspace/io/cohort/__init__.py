"""What is known of each bag: the tables joined to the bags, their labels, groups and splits."""
