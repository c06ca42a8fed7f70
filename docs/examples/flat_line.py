"""Always learns a flat line. Try: gdtui check docs/examples/flat_line.py"""

import numpy as np


def gradient(x, y, w, b):
    error = (w * x + b) - y.reshape(-1, 1)
    return 2 * np.mean(error * x), 2 * np.mean(error)
