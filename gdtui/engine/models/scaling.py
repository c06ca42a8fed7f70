"""Standard scaling of a table's features, and what it does to the parameters of a line."""

from dataclasses import dataclass

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.data import Data
from gdtui.engine.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled feature is (x - shift) / scale."""

    parameters: Parameters
    shift: Floats
    scale: Floats

    @classmethod
    def none(cls, parameters: Parameters) -> "Scaling":
        return cls(parameters, np.zeros(parameters.weights), np.ones(parameters.weights))

    @classmethod
    def standard(cls, data: Data, parameters: Parameters) -> "Scaling":
        """StandardScaler's. Without a bias, a shift would change the model."""
        mean, std = data.mean[:-1], data.std[:-1]
        shift = mean if parameters.has_bias else np.zeros(data.width)
        return cls(parameters, shift, np.where(std > 2 * np.spacing(abs(mean)), std, 1.0))

    def applied(self, rows: Floats) -> Floats:
        """A scaled copy of some of `Data.table`."""
        scaled: Floats = rows - np.append(self.shift, (0, 0))
        scaled /= np.append(self.scale, (1, 1))
        return scaled

    def trimmed(self, rows: Floats) -> Floats:
        """Without the column of ones, if there is no bias to multiply it."""
        return rows if self.parameters.has_bias else np.ascontiguousarray(np.delete(rows, -2, axis=1))

    def compressed(self, data: Data) -> Floats:
        return self.trimmed(data.compressed(self.shift, self.scale))

    def original_features(self, rows: Floats) -> Floats:
        return self.parameters.weights_of(rows) * self.scale + self.shift

    def to_original(self, thetas: Floats) -> Floats:
        with np.errstate(all="ignore"):
            w = self.parameters.weights_of(thetas) / self.scale
            return self.parameters.join(w, self.parameters.bias_of(thetas) - w @ self.shift)

    def from_original(self, w: Floats, b: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.parameters.join(w * self.scale, b + w @ self.shift)
