"""Names for the kinds of array, and the search for the lowest of some costs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Steps = NDArray[np.int64]
Flags = NDArray[np.bool_]


def place_of_lowest(costs: Floats) -> int:
    """NaN counts as the highest."""
    return int(np.nan_to_num(costs, nan=np.inf).argmin())
