"""What can be descended: each gives a cost and its gradient at some parameters."""
