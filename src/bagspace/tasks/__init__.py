"""What is to be learned of a bag: how a target is read, predicted and scored."""
