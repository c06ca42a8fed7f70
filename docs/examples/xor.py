"""A network with four hidden units that learns XOR. Try: gdtui --code docs/examples/xor.py"""

import numpy as np

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
y = np.array([0.0, 1.0, 1.0, 0.0])
HIDDEN = 4

alpha = 0.1
start = np.random.default_rng(0).normal(size=4 * HIDDEN + 1)  # equal weights would stay equal for ever


def forward(theta):
    inner, bias, outer, offset = np.split(theta, [2 * HIDDEN, 3 * HIDDEN, 4 * HIDDEN])
    hidden = np.tanh(X @ inner.reshape(2, HIDDEN) + bias)
    return hidden, outer, hidden @ outer + offset


def cost(theta):
    return np.mean((forward(theta)[2] - y) ** 2)


def gradient(theta):
    hidden, outer, prediction = forward(theta)
    slope = 2 * (prediction - y) / len(y)
    back = np.outer(slope, outer) * (1 - hidden**2)
    return np.concatenate([(X.T @ back).ravel(), back.sum(axis=0), hidden.T @ slope, [slope.sum()]])
