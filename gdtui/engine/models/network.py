"""A neural network on a table: layers of `a @ W + b`, with an activation between them.

With no hidden layer and the softmax cost, it is softmax regression.
"""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from gdtui.engine import loop
from gdtui.engine.activations import ACTIVATIONS
from gdtui.engine.arrays import Flags, Floats
from gdtui.engine.costs import COSTS
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.models import compiler, linear_kernel, network_kernel
from gdtui.engine.models.model import TOLERANCE, Model
from gdtui.engine.models.table import SAMPLE, TableModel, classes_for
from gdtui.engine.parameters import Parameters, norm
from gdtui.engine.records import Records
from gdtui.engine.replay.batches import Rows
from gdtui.engine.settings import Settings
from gdtui.engine.training import Training
from gdtui.errors import InputError

LARGEST = 50_000  # parameters
SMALL_STEP = 8_000  # rows times parameters, up to which a loop over single numbers beats NumPy's calls
PICTURE = 1_000_000  # rows times parameters, behind each point of a picture
PIECE = 250_000  # outputs of units that are held at a time


class Network(TableModel):
    has_cost = compiled = True

    def __init__(self, data: Training, settings: Settings) -> None:
        cost = COSTS[settings.cost]
        outputs = len(classes_for(cost, data.whole) or ()) if cost.multiclass else 1
        self.hidden, self.widths = settings.layers, (data.width, *settings.layers, outputs)
        shapes: dict[str, tuple[int, ...]] = {}
        for number, (inputs, units) in enumerate(pairwise(self.widths), 1):
            suffix = number if self.hidden else ""
            shapes |= {f"W{suffix}": (inputs, units), f"b{suffix}": (units,)}
        parameters = Parameters.named(shapes)
        if parameters.size > LARGEST:
            raise InputError(
                f"a {'-'.join(map(str, self.widths))} network has {parameters.size:,} parameters, and the most is "
                f"{LARGEST:,}; use fewer units, or step through a PyTorch script"
            )
        super().__init__(parameters, data, settings, sample=int(np.clip(PICTURE // parameters.size, 100, SAMPLE)))
        self.convex, self.levels_off = not self.hidden, bool(self.hidden)
        self.activation_name, self.activation = settings.activation, ACTIVATIONS[settings.activation]
        self._settings = settings
        pairs = zip(parameters.blocks[::2], parameters.blocks[1::2], strict=True)
        self._places = [(w.span, w.shape, b.span) for w, b in pairs]
        self._piece = max(PIECE // sum(self.widths), 1)

    @property
    def network(self) -> "Network":
        return self

    # Forward and backward.

    def layers(self, theta: Floats) -> list[tuple[Floats, Floats]]:
        """Each layer's W and b, as views of theta."""
        return [(theta[w].reshape(shape), theta[b]) for w, shape, b in self._places]

    def layer_of(self, j: int) -> int:
        """The one that has parameter `j` in its W or b, counted from 0."""
        return self.parameters.blocks.index(self.parameters.block_at(j)) // 2

    def forward(self, layers: list[tuple[Floats, Floats]], x: Floats) -> list[Floats]:
        """The features, each hidden layer's outputs, and last z."""
        outputs = [x]
        for number, (w, b) in enumerate(layers, 1):
            z = outputs[-1] @ w
            z += b
            outputs.append(z if number == len(layers) else self.activation.apply(z))
        return outputs

    def backward(self, layers: list[tuple[Floats, Floats]], outputs: list[Floats], y: Floats) -> list[Floats]:
        """The chain rule: for each layer, the slope of each row's loss along each unit's sum."""
        slopes = [self.cost.slope(self._z(outputs), y).reshape(len(y), -1)]
        for (w, _), a in zip(layers[:0:-1], outputs[-2:0:-1], strict=True):
            slopes.append(np.dot(slopes[-1], w.T))
            slopes[-1] *= self.activation.slope(a)
        return slopes[::-1]

    def _z(self, outputs: list[Floats]) -> Floats:
        return outputs[-1] if self.cost.multiclass else outputs[-1][:, 0]

    def _pieces(self, rows: Floats) -> list[Floats]:
        return [rows[first : first + self._piece] for first in range(0, max(len(rows), 1), self._piece)]

    def predict(self, theta: Floats, rows: Floats) -> Floats:
        layers = self.layers(theta)
        return np.concatenate([self._z(self.forward(layers, piece[:, :-2])) for piece in self._pieces(rows)])

    def cost_and_gradient(self, theta: Floats, rows: Floats) -> tuple[float, Floats]:
        cost, _, gradient = self._measured(theta, rows)
        return cost, gradient

    def _measured(self, theta: Floats, rows: Floats, check: CheckCancel = never_cancel) -> tuple[float, float, Floats]:
        """The cost, the score and the gradient."""
        layers, loss, score, gradient = self.layers(theta), 0.0, 0.0, np.zeros(self.size)
        for piece in self._pieces(rows):
            check()
            outputs, y, ones = self.forward(layers, piece[:, :-2]), piece[:, -1].copy(), piece[:, -2]
            z, slopes, parts = self._z(outputs), self.backward(layers, outputs, y), []
            for inputs, dz in zip(outputs, slopes, strict=False):
                parts += [inputs.T @ dz, ones @ dz]
            gradient += np.concatenate(parts, axis=None)
            loss += self.cost.loss(z, y).sum()
            score += self.score_sum(z, y)
        gradient *= 1 / len(rows)
        if self.l2:
            gradient += self.ridge_gradient(theta)
        return float(loss / len(rows) + self.penalty(theta)), score / len(rows), gradient

    def evaluate(self, thetas: Floats, check_cancel: CheckCancel = never_cancel) -> Records:
        records = Records.at(thetas)
        with np.errstate(all="ignore"):
            for k, theta in enumerate(thetas):
                records.cost[k], records.score[k], records.gradient[k] = self._measured(theta, self.rows, check_cancel)
        return records

    # Steps: small ones in the tuned kernel, and the others in the textbook loop.

    def _is_small(self, batch_size: int) -> bool:
        return (batch_size or self.data.rows) * self.size <= SMALL_STEP

    def visits(self, batch_size: int = 0) -> int:
        work = (batch_size or self.data.rows) * self.size
        return 2 * work if self._is_small(batch_size) else 30_000 * len(self.widths) + 30 * self.size + work // 2

    def _spec(self) -> network_kernel.Spec:
        """New each time, since it has room to work in, and threads share a model."""
        return network_kernel.spec(self.widths, self.parameters, self._settings, self.data.rows)

    def measure(self, record: Records, rows: Rows) -> None:
        if self._is_small(rows.batch_size):
            kernel = compiler.NETWORK.kernels(self.visits(rows.batch_size)).evaluate
            kernel(linear_kernel.log_of(record), rows.values, len(rows.values), self._spec())
        else:
            record.cost[0], record.score[0], record.gradient[0] = self._measured(record.theta[0], rows.values)

    def descend(
        self, settings: Settings, rows: Rows, alphas: Floats, records: Records, ceiling: float, check: CheckCancel
    ) -> loop.Progress:
        if self._is_small(rows.batch_size):
            spec, visits = self._spec(), self.visits(rows.batch_size)
            return loop.Progress(
                compiler.NETWORK.descend(spec, settings, rows, alphas, records, ceiling, visits, check)
            )
        scores: list[float] = []

        def cost_and_gradient(theta: Floats, batch: Floats) -> tuple[float, Floats]:
            cost, score, gradient = self._measured(theta, batch, check)
            scores.append(score)
            return cost, gradient

        done = loop.descend(cost_and_gradient, self.parameters, settings, rows, alphas, records, ceiling)
        records.score[1 : len(scores) + 1] = scores
        return done

    # Its start, and which alphas work.

    @cached_property
    def _reach(self) -> float:
        """How far z has to vary."""
        return 1.0 if self.classes else self.data.spread

    @cached_property
    def _gains(self) -> list[float]:
        """For each layer's weights. A large target needs large ones, and ReLUs can share that out among them."""
        depth = len(self.widths) - 1
        if self.activation_name == "relu" and self._reach > 1:
            return [self._reach ** (1 / depth)] * depth
        return [1.0] * (depth - 1) + [self._reach]

    @cached_property
    def start(self) -> Floats:
        """Random weights, since equal units would stay equal. On average it predicts the best constant."""
        theta = np.zeros(self.size)
        if not self.hidden:
            return theta
        layers, rng, x = self.layers(theta), np.random.default_rng(self._settings.seed), self.sample[:, :-2]
        for (w, _), gain in zip(layers, self._gains, strict=True):
            w[:] = rng.normal(0, gain * math.sqrt(self.activation.gain / len(w)), w.shape)
        (first_w, first_b), (last_w, last_b) = layers[0], layers[-1]
        if self.activation_name == "relu" or self._reach <= 1:
            last_w /= 2
        else:  # bounded units reach only as far as these weights, which small steps will hardly change
            last_w[:] = np.sign(last_w) * 1.5 * self._reach * math.sqrt(self.activation.gain / len(last_w))
        with np.errstate(all="ignore"):
            # Each first unit bends at some row of the table. With no bias, all would bend at one place.
            first_b[:] = -(x[rng.integers(len(x), size=len(first_b))] * first_w.T).sum(axis=1)
            last_b[:] = self.best_constant - self.forward(layers, x)[-1].mean(axis=0)
        return theta

    def steepest_curvature(self, theta: Floats, rows: Floats) -> float:
        """Of half the squared z, by the power method. Times the cost's own curvature, it limits alpha."""
        layers, direction = self.layers(theta), np.random.default_rng(0).normal(size=self.size)
        outputs, length = self.forward(layers, rows[:, :-2]), 0.0
        bends = [*map(self.activation.slope, outputs[1:-1]), np.ones(1)]
        for _ in range(12):
            change = np.zeros_like(outputs[0])
            for (w, _), (dw, db), a, bend in zip(layers, self.layers(direction), outputs, bends, strict=False):
                change = (change @ w + a @ dw + db) * bend
            for (w, _), (dw, db), a, bend in [*zip(layers, self.layers(direction), outputs, bends, strict=False)][::-1]:
                change = change * bend
                dw[:], db[:], change = a.T @ change / len(a), change.mean(axis=0), change @ w.T
            length = norm(direction)
            direction /= length or 1.0
        return length

    def safe_alpha(self, settings: Settings, theta: Floats) -> float:
        with np.errstate(all="ignore"):
            steepest = self.steepest_curvature(theta, self.sample)
            if settings.batch_size and settings.uses_batches(self.data):
                extreme = self.sample[abs(self.sample[:, :-2]).sum(axis=1).argmax()]
                steepest += self.steepest_curvature(theta, extreme[None]) / settings.batch_size
        curvature = (self.cost.curvature or 10 / self._reach) * steepest + 2 * self.l2
        alpha = 1 / curvature if curvature > 0 else 0.0  # it is NaN where the numbers overflow
        return alpha / 2 if self.hidden else alpha  # a network's cost grows steeper as it learns

    def journey(self, theta: Floats) -> float:
        if self.hidden:
            return min(self._gains[0], 10 * self._reach)
        return 1 / float(self._column_sizes.max())

    @cached_property
    def _column_sizes(self) -> Floats:
        """Root mean square, of each feature and then of the ones."""
        sizes = np.hypot(self.data.mean[:-1] - self.scaling.shift, self.data.std[:-1]) / self.scaling.scale
        return np.append(np.where(sizes > 0, sizes, 1.0), 1.0)

    def converged(self, thetas: Floats, gradients: Floats, start: Floats) -> Flags:
        with np.errstate(all="ignore"):
            pull = abs(self.slopes(thetas, gradients) / self.sensitivity).max(axis=1)
        return np.asarray(pull <= TOLERANCE / 10 * (self._reach if self.cost.squared else 1.0))

    # Its units. The first W with its b under it is one line for each unit.

    def _first_layer(self, thetas: Floats) -> Floats:
        inputs, units = self.widths[:2]
        return thetas[..., : (inputs + 1) * units].reshape((*thetas.shape[:-1], inputs + 1, units)).swapaxes(-1, -2)

    def to_original(self, thetas: Floats) -> Floats:
        if not self.scaled:
            return thetas
        original = thetas.copy()
        self._first_layer(original)[:] = self.scaling.to_original(self._first_layer(thetas))
        return original

    def adopt(self, thetas: Floats, other: Model) -> Floats:
        if other.scaled == self.scaled:
            return thetas
        adopted = other.to_original(thetas).copy()
        lines = self._first_layer(adopted)
        lines[:] = self.scaling.from_original(lines[..., :-1], lines[..., -1])
        return adopted

    @cached_property
    def sensitivity(self) -> Floats:
        sensitivity = np.ones(self.size)
        self._first_layer(sensitivity)[:] = self._column_sizes
        return sensitivity

    def unit(self, j: int) -> float:
        return 1 / float(self.sensitivity[j])

    def feature(self, j: int) -> str | None:
        inputs, units = self.widths[:2]
        return self.data.features[j // units] if j < inputs * units else None
