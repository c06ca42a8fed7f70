"""A line fitted to five made-up points. Its learning rate is too large."""

import numpy as np

X = np.array([[1.0, 1.0], [1.0, 2.0], [1.0, 3.0], [1.0, 4.0], [1.0, 5.0]])
y = np.array([3.1, 4.9, 7.2, 8.8, 11.1])
theta = np.zeros(2)

for epoch in range(200):
    error = X @ theta - y
    loss = np.mean(error**2)
    theta -= 0.09 * 2 * X.T @ error / len(y)
    if epoch % 50 == 0:
        print(f"epoch {epoch}: loss {loss:.4f}")
