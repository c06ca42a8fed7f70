"""Gradient descent itself: it knows no file, clock or screen."""
