"""Linear algebra that stays quick, and can be interrupted, on a table with thousands of columns."""

from functools import partial

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import on_matrix

WIDE = 200  # columns, beyond which a matrix's products with itself are worth trying in its place
TRUSTED = 1e6  # the condition number of those products, up to which they still give ten digits


def gram(matrix: Floats) -> Floats:
    return matrix.T @ matrix


def is_conditioned(symmetric: Floats, most: float) -> bool:
    """Whether its largest eigenvalue is less than `most` times its smallest."""
    if not np.isfinite(symmetric).all():
        return False
    values = on_matrix(np.linalg.eigvalsh, symmetric)
    return bool(values[-1] < most * values[0])


def singular_values(matrix: Floats) -> Floats:
    """Largest first."""
    if matrix.shape[1] <= WIDE:
        return np.linalg.svd(matrix, full_matrices=False).S
    if np.isfinite(products := on_matrix(gram, matrix)).all():
        values = on_matrix(np.linalg.eigvalsh, products)
        if values[-1] < TRUSTED * values[0]:
            return np.sqrt(values[::-1])
    return on_matrix(np.linalg.svdvals, matrix)


def singular_directions(matrix: Floats, values: Floats) -> Floats:
    """A row for each of its singular `values`."""
    if len(values) == matrix.shape[1] > WIDE and values[0] < min(TRUSTED**0.5 * values[-1], 1e150):
        return on_matrix(np.linalg.eigh, on_matrix(gram, matrix)).eigenvectors.T[::-1]
    return on_matrix(partial(np.linalg.svd, full_matrices=False), matrix).Vh[: len(values)]


def least_squares(matrix: Floats, target: Floats, flat: float) -> tuple[Floats, Floats]:
    """The shortest solution, and a row for each direction that is `flat` times the steepest or less."""
    if matrix.shape[1] > WIDE and is_conditioned(products := on_matrix(gram, matrix), TRUSTED):
        return np.asarray(on_matrix(np.linalg.solve, products, target @ matrix)), np.empty((0, matrix.shape[1]))
    u, singular, vt = on_matrix(partial(np.linalg.svd, full_matrices=len(matrix) < matrix.shape[1]), matrix)
    rank = int((singular > flat * singular[0]).sum())
    return (target @ u[:, :rank] / singular[:rank]) @ vt[:rank], vt[rank:]
