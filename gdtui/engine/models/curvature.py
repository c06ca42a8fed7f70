"""How sharply a cost bends, in each of its own directions. This decides which alphas work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdtui.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Curvature:
    values: Floats  # the Hessian's eigenvalues, largest first, without those that are 0
    find_directions: Callable[[], Floats]
    exact: bool = True  # or else the true curvature is nowhere larger

    @cached_property
    def directions(self) -> Floats:
        """One unit row for each value."""
        return self.find_directions()

    @property
    def largest(self) -> float:
        return float(self.values[0]) if len(self.values) else 0.0

    @property
    def smallest(self) -> float:
        return float(self.values[-1]) if len(self.values) else 0.0

    @property
    def limit(self) -> float | None:
        """Above this alpha, plain descent overshoots the steepest direction by more at every step."""
        return 2 / self.largest if 0 < self.largest < np.inf and 2 / self.largest < np.inf else None

    @property
    def best_alpha(self) -> float | None:
        """The alpha at which the steepest and the flattest direction shrink equally fast, short of the limit."""
        return None if self.limit is None else min(2 / (self.largest + self.smallest), 0.95 * self.limit)

    @property
    def condition(self) -> float | None:
        """How stretched the bowl is: 1 when it is round."""
        return self.largest / self.smallest if self.smallest > 0 else None
