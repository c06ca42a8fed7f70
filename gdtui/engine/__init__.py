"""Gradient descent itself: it knows no file, clock or screen.

Read `costs`, `models/linear`, `optimizers` and `loop` first: they are the cost, the gradient, the update and the loop.
"""
