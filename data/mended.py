"""Fits a line. The mistake is mended."""

import numpy as np

x = np.array([1.0, 2.0, 3.0, 4.0, 5.0])
y = np.array([-0.9, 2.1, 4.8, 8.2, 10.9])
w, b = 0.0, 0.0
alpha = 0.02

for _ in range(1000):
    errors = w * x + b - y
    cost = np.mean(errors**2)
    dw = 2 * np.mean(errors * x)
    db = 2 * np.mean(errors)
    w = w - alpha * dw
    b = b - alpha * db
