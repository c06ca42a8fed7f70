"""Which stretch of one parameter shows the cost along it well."""

from gdtui.engine.descent import Descent


def span(descent: Descent, j: int) -> tuple[float, float]:
    """The middle and the half-width of a range for parameter `j`."""
    model, theta = descent.model, descent.theta
    middle = model.bottom_along(theta, j)
    if middle is None and model.table:  # only the weights of its own layer have its size
        block = model.parameters.block_at(j)
        return 0.0, 2 * max(float(abs(block.of(theta)).max()), model.unit(j))
    if middle is None:
        start = next(descent.timeline.checkpoints(0)).records.theta[0]
        return 0.0, 1.25 * max(float(abs(theta).max()), float(abs(start).max()), 1.0)
    return middle, 1.25 * abs(float(theta[j]) - middle) or model.unit(j)
