"""What every model gives, and what only some can offer. Callers ask for the offer, never for the class."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gdtui.engine import loop
from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.costs import Cost
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models.curvature import Curvature
from gdtui.engine.parameters import Parameters
from gdtui.engine.records import Records
from gdtui.engine.replay.batches import Rows
from gdtui.engine.settings import Settings
from gdtui.errors import InputError
from gdtui.expressions import Expression

if TYPE_CHECKING:
    from gdtui.engine.models.boosting import Boosting
    from gdtui.engine.models.linear import Linear
    from gdtui.engine.models.network import Network
    from gdtui.engine.models.table import TableModel
    from gdtui.engine.training import Training

TOLERANCE = 1e-8
"""How near the optimum counts as converged, relative to the model's own scale."""


class Model:
    """A cost over some parameters. Methods that take `thetas` take one row for each point.

    This base knows only the parameters' names, which is enough to show recorded steps.
    """

    has_cost = False  # whether the cost can be had at any point, and not only at those recorded
    convex = False  # then there is one bottom, and every start leads to it
    compiled = False  # whether it steps in a compiled loop, or in large enough arrays to be as quick
    sampled = 0  # the number of rows behind `costs`, if they are only a sample
    levels_off = False  # whether its parameters never come to rest, so that only its cost can tell a stall
    own_gradient = False  # whether it steps with a user's gradient, which may not be the true one
    is_pytorch = False  # whether its blocks are PyTorch's tensors
    scaled = False
    l1 = l2 = 0.0

    data: "Training | None" = None
    cost: Cost | None = None  # of one row of that data
    score_name: str | None = None  # what a record's score is: "mse", "accuracy" or "val_cost"
    cost_variable: str | None = None  # the variable that a script keeps its cost in
    formula: Expression | None = None

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.size = parameters, parameters.size

    # The cost and the gradient.

    def cost_and_gradient(self, theta: Floats, rows: Floats) -> tuple[float, Floats]:
        """As a step uses them, on these rows. InputError means that the step cannot be taken."""
        raise InputError("only this run's steps are known, and not its cost function")

    def costs(self, thetas: Floats) -> Floats:
        """At many points, quickly enough for a picture. NaN where there is none."""
        return self.evaluate(thetas).cost

    def evaluate(self, thetas: Floats, check_cancel: CheckCancel = never_cancel) -> Records:
        """The true cost, gradient and score on all rows."""
        records = Records.at(thetas)
        for k, theta in enumerate(thetas):
            check_cancel()
            records.cost[k], records.gradient[k] = self.cost_and_gradient(theta, self.step_rows)
        return records

    def cost_at(self, theta: Floats) -> float:
        return float(self.evaluate(theta[None]).cost[0])

    def slopes(self, thetas: Floats, gradients: Floats) -> Floats:
        """The gradient with the l1 penalty's share. It is 0 for a weight that the penalty holds at 0."""
        if not self.l1:
            return gradients
        held = gradients - np.clip(gradients, -self.l1, self.l1)
        pulled = np.where(thetas == 0, held, gradients + self.l1 * np.sign(thetas))
        return np.where(self.parameters.penalised, pulled, gradients)

    def disagreements(self, theta: Floats, gradient: Floats, batch: Floats | None) -> Flags:
        """For each parameter, whether the gradient that a step used differs from the true one on the same rows."""
        return np.zeros(self.size, dtype=bool)

    # Being descended.

    @property
    def start(self) -> Floats:
        return np.zeros(self.size)

    def placed(self, theta: Floats, w: Sequence[float] | None, b: float | None) -> Floats:
        """A copy with the w and b that a user gives. An empty w stands for the model's own start."""
        return self.parameters.placed(self.start if w == () else theta, w or None, b)

    @property
    def rows(self) -> Floats:
        """The table that batches are drawn from."""
        return np.empty((0, 0))

    @property
    def step_rows(self) -> Floats:
        """The rows that a step on all the data visits."""
        return self.rows

    def visits(self, batch_size: int = 0) -> int:
        """The work of one step, in cells of a table, each of which takes a compiled loop about a nanosecond."""
        return max(batch_size * (self.size + 1) or self.step_rows.size, 1)

    def measure(self, record: Records, rows: Rows) -> None:
        """Fill in one record's cost and gradient, with the same bits as a step would."""
        record.cost[0], record.gradient[0] = self.cost_and_gradient(record.theta[0], rows.values)

    def descend(
        self, settings: Settings, rows: Rows, alphas: Floats, records: Records, ceiling: float, check: CheckCancel
    ) -> loop.Progress:
        return loop.descend(self.cost_and_gradient, self.parameters, settings, rows, alphas, records, ceiling)

    def can_leap(self, settings: Settings) -> bool:
        """Whether `descend` takes records with gaps, which is quicker than writing down every step."""
        return False

    def converged(self, thetas: Floats, gradients: Floats, start: Floats) -> Flags:
        return np.asarray(~gradients.any(axis=1))

    def safe_alpha(self, settings: Settings, theta: Floats) -> float:
        """One with which plain descent from here should be stable."""
        return 0.01

    def journey(self, theta: Floats) -> float:
        """Roughly how far the most sensitive parameter has to go."""
        return max(float(abs(theta).max()), 1.0)

    def is_stable(self, settings: Settings, theta: Floats, widening: float) -> bool:
        """Whether this alpha is comfortably below the limit, which the optimizer multiplies by `widening`."""
        return False

    # Its units.

    def to_original(self, thetas: Floats) -> Floats:
        """The parameters in the table's own units."""
        return thetas

    def adopt(self, thetas: Floats, other: "Model") -> Floats:
        """The parameters here that make the predictions which `thetas` make in the other model."""
        return thetas

    @property
    def sensitivity(self) -> Floats:
        """How far one unit of each parameter moves the predictions."""
        return np.ones(self.size)

    def unit(self, j: int) -> float:
        """A move of parameter `j` that is large enough to matter."""
        return 1.0

    # What else it may offer.

    @property
    def curvature(self) -> Curvature | None:
        """One that holds everywhere, exactly or as a bound."""
        return None

    def hessian(self, theta: Floats) -> Floats | None:
        """The curvature at one point."""
        return None

    @property
    def optimum(self) -> Floats | None:
        """The bottom, if the cost is an exact bowl."""
        return None

    def bottom_along(self, theta: Floats, j: int) -> float | None:
        """Where the cost is lowest along parameter `j`, if there is only one such place."""
        return None

    @property
    def linear(self) -> "Linear | None":
        """The fitted line X w + b, for what only a line has: columns to blame, and a twin in scikit-learn."""
        return None

    @property
    def table(self) -> "TableModel | None":
        """Any model of a table, for predictions, errors and held-out rows."""
        return None

    @property
    def network(self) -> "Network | None":
        """Our own layers, which a step goes through forward and back. Softmax alone is one layer."""
        return None

    @property
    def boosting(self) -> "Boosting | None":
        return None

    def feature(self, j: int) -> str | None:
        """The column that parameter `j` multiplies."""
        return None

    @property
    def score_names(self) -> tuple[str, ...]:
        """All that expressions can ask of how well it fits, besides the cost."""
        return (self.score_name,) if self.score_name else ()

    @property
    def cost_title(self) -> str:
        return self.cost.title if self.cost and not (self.l1 or self.l2) else "cost"


def points_along(theta: Floats, *axes: tuple[int, Floats]) -> Floats:
    """Copies of `theta`, in which each of the given parameters takes the given values."""
    thetas = np.tile(theta, (len(axes[0][1]), 1))
    for j, values in axes:
        thetas[:, j] = values
    return thetas
