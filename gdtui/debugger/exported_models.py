"""The models of a table, as lines of an exported script. They follow lines that define `table` and `X`."""

from collections.abc import Iterator

from gdtui.engine.models.boosting import Boosting
from gdtui.engine.models.network import Network
from gdtui.engine.models.table import TableModel

LINE = """
def predict(theta, A):
    return A @ theta


def backward(theta, A, dz):
    return A.T @ dz
"""
NETWORK = '''
def layers(theta):
    """Each is a W with its b as the last row."""
    parts = np.split(theta, np.cumsum([(m + 1) * n for m, n in zip(widths, widths[1:])])[:-1])
    return [part.reshape(-1, n) for part, n in zip(parts, widths[1:])]


def forward(theta, A):
    outputs = [A]
    for layer in layers(theta)[:-1]:
        z = outputs[-1] @ layer
        outputs.append(np.column_stack([{activation}, np.ones(len(A))]))
    return outputs


def predict(theta, A):
    return (forward(theta, A)[-1] @ layers(theta)[-1]){column}


def backward(theta, A, dz):
    dz, parts = dz.reshape(len(A), -1), []
    for layer, a in zip(layers(theta)[::-1], forward(theta, A)[::-1]):
        parts.insert(0, a.T @ dz)
        a = a[:, :-1]
        dz = dz @ layer[:-1].T * {slope}
    return np.concatenate(parts, axis=None)
'''
# For each cost that boosting takes: the residuals, and the best move for the rows of a leaf if it is not their mean.
BOOSTED = {
    "mse": ("y - z", ""),
    "half-mse": ("y - z", ""),
    "mae": ("np.where(z > y, -1.0, 1.0)", 'np.quantile((y - z)[rows], 0.5, method="lower")'),
    "logistic": (
        "y - (0.5 + 0.5 * np.tanh(z / 2))",
        "residuals[rows].sum() / max(((y - residuals) * (1 - y + residuals))[rows].sum(), 1e-150)",
    ),
}


def _target(model: TableModel) -> str:
    if model.cost.multiclass:
        return f"1.0 * (rows[:, -1:] == {list(model.classes or ())})"
    return f"1.0 * (rows[:, -1] == {model.classes[1]!r})" if model.classes else "rows[:, -1]"


def with_weights(model: TableModel) -> Iterator[str]:
    """Defines `cost` and `gradient`, and `val_cost` if rows are held out."""
    has_bias = model.scaling.parameters.has_bias
    shift = "X.mean(axis=0)" if model.scaled and has_bias else "np.zeros(X.shape[1])"
    scale = "np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)" if model.scaled else "1.0"
    features = "np.column_stack([(rows[:, :-1] - shift) / scale, np.ones(len(rows))])"
    yield f"shift, scale = {shift}, {scale}"
    yield "\n\ndef prepared(rows):"
    yield f"    return {features if has_bias else 'rows[:, :-1] / scale'}, {_target(model)}\n\n"
    yield "A, target = prepared(table)"
    yield from _network(model.network) if model.network else _line(model)
    loss, slope = model.cost.code
    cost, gradient = f"np.mean({loss})", f"backward(theta, A[rows], {slope}) / len(y)"
    if model.l2:
        cost += f" + {model.l2!r} * is_weight @ theta**2"
        gradient += f" + 2 * {model.l2!r} * is_weight * theta"
    if model.l1:
        cost += f" + {model.l1!r} * is_weight @ np.abs(theta)"
    yield f"\ndef cost(theta):\n    z, y = predict(theta, A), target\n    return {cost}"
    if model.data.held_out:
        yield "\n\ndef val_cost(theta):\n    B, y = prepared(held_out)\n    z = predict(theta, B)"
        yield f"    return np.mean({loss})"
    yield "\n\ndef gradient(theta, rows=slice(None)):\n    z, y = predict(theta, A[rows]), target[rows]"
    yield f"    return {gradient}\n\n"


def _line(model: TableModel) -> Iterator[str]:
    if model.l1 or model.l2:
        yield "is_weight = np.arange(A.shape[1]) < X.shape[1]  # b is never penalised"
    yield f"\n{LINE}"


def _network(model: Network) -> Iterator[str]:
    yield f"widths = {list(model.widths)}"
    if model.l1 or model.l2:
        yield "is_weight = np.concatenate([np.arange((m + 1) * n) < m * n for m, n in zip(widths, widths[1:])])"
    activation, slope = model.activation.code
    yield "\n" + NETWORK.format(activation=activation, slope=slope, column="" if model.cost.multiclass else "[:, 0]")


def boosting_start(model: Boosting) -> Iterator[str]:
    yield f"\n\ndef target_of(rows):\n    return {_target(model)}\n\n"
    yield f"random = np.random.RandomState({model.seed})  # it breaks ties between splits"
    yield f"y, z = target_of(table), np.full(len(table), {float(model.best_constant[0])!r})  # the best constant"
    if model.data.held_out:
        yield "held_out_z = np.full(len(held_out), z[0])"


def boosting_step(model: Boosting) -> Iterator[str]:
    residuals, move = BOOSTED[model.cost_name]
    yield f"residuals = {residuals}"
    yield f"tree = DecisionTreeRegressor(max_depth={model.depth}, random_state=random).fit(X, residuals)"
    yield "leaves, moves = tree.apply(X), tree.tree_.value[:, 0, 0].copy()"
    if move:
        yield "for leaf in np.unique(leaves):"
        yield "    rows = leaves == leaf"
        yield f"    moves[leaf] = {move}"
    yield "z = z + alpha * moves[leaves]"
    if model.data.held_out:
        yield "held_out_z = held_out_z + alpha * moves[tree.apply(held_out[:, :-1])]"


def boosting_end(model: Boosting) -> Iterator[str]:
    yield f'print("cost", float(np.mean({model.cost.code[0]})))'
    if model.data.held_out:
        yield "z, y = held_out_z, target_of(held_out)"
        yield f'print("val_cost", float(np.mean({model.cost.code[0]})))'
