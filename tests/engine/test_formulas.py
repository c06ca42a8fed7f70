"""Every cost and optimizer, whatever is in their tables: the text says what the function does, in either loop."""

import numpy as np
import pytest

from gdtui import Descent
from gdtui.engine import loop
from gdtui.engine.costs import COSTS
from gdtui.engine.optimizers import OPTIMIZERS
from gdtui.engine.settings import Settings
from gdtui.expressions import parse

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("name", [name for name, cost in COSTS.items() if not cost.multiclass])
def test_a_costs_slope_curvature_and_code(name):
    cost = COSTS[name]
    z, y = RNG.normal(0, 3, 200), RNG.integers(0, 2, 200) * 1.0
    assert cost.slope(z, y) == pytest.approx((cost.loss(z + 1e-6, y) - cost.loss(z - 1e-6, y)) / 2e-6, abs=1e-6)
    assert ((cost.slope(z + 1e-6, y) - cost.slope(z - 1e-6, y)) / 2e-6).max() == pytest.approx(cost.curvature, rel=0.01)
    loss, slope = (eval(text, {"np": np, "z": z, "y": y}) for text in cost.code)
    assert (loss, slope) == (pytest.approx(cost.loss(z, y)), pytest.approx(cost.slope(z, y)))


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizers_formula_is_its_rule(name):
    optimizer, rates = OPTIMIZERS[name], Settings(optimizer=name, alpha=0.3, eps=0.01).rates
    w, g = RNG.normal(size=(2, 5))
    before, after = RNG.uniform(0.1, 0.9, (2, len(optimizer.memory), 5))
    moved = optimizer.rule(w, g, before, after, rates)
    values = rates._asdict() | dict(zip(optimizer.memory, before, strict=True)) | {"w": w, "g": g}
    for line in optimizer.formula:
        target, text = line.split(" = ")
        values[target] = parse(text, values)(values)
    assert values["w"] == pytest.approx(moved)
    assert np.array([values[kept] for kept in optimizer.memory]).reshape(after.shape) == pytest.approx(after)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize("model", [{}, {"layers": (4, 3), "activation": "tanh"}], ids=["line", "network"])
def test_the_tuned_kernel_follows_the_textbook_loop(table, optimizer, cost, batch_size, model):
    x, y = table[0], table[2 if COSTS[cost].classifies else 1]
    l1 = 0.05 if OPTIMIZERS[optimizer].plain else 0
    setup = {"cost": cost, "optimizer": optimizer, "batch_size": batch_size, "l1": l1, "l2": 0.02, **model}
    segment = Descent(x, y, alpha=0.01, schedule="alpha / (1 + epoch)", **setup).segment
    model, plain, alphas = segment.model, segment.origin.extended(40), segment.alphas(np.arange(40))
    batches = segment.rows(1, 40) if batch_size else [model.rows] * 40
    done = loop.descend(model.cost_and_gradient, model.parameters, segment.settings, batches, alphas, plain, np.inf)
    assert done.steps == 40
    tuned = segment.window(0, 40)
    for name in ("theta", "gradient", "cost", "memory"):
        assert tuned.fields[name] == pytest.approx(plain.fields[name], rel=1e-9, abs=1e-12)
