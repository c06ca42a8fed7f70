"""The built-in examples: tables, and surfaces given by a formula."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from gdtui.errors import InputError


@dataclass(frozen=True)
class Example:
    about: str
    setup: Mapping[str, object]  # keywords for Descent
    file: str | None = None  # None for a surface
    target: str | None = None
    features: tuple[str, ...] | None = None  # None for all the other columns


_ONE_WEIGHT = {"bias": False, "cost": "half-mse"}

EXAMPLES: dict[str, Example] = {
    "rent": Example(
        "rent of 500 flats from their area (synthetic)", {"alpha": 0.0002}, "uy_ijara.csv", "narx_usd", ("maydon_m2",)
    ),
    "rent4": Example(
        "the same rents from four features, scaled (synthetic)",
        {"alpha": 0.1, "scale": True},
        "uy_ijara.csv",
        "narx_usd",
    ),
    "line": Example(
        "one weight and three points on y = x", {"alpha": 0.1, **_ONE_WEIGHT, "start_w": (5.0,)}, "line.csv", "y"
    ),
    "far-start": Example(
        "one weight that starts far from the bottom",
        {"alpha": 0.01, **_ONE_WEIGHT, "start_w": (-251.10627,)},
        "far_start.csv",
        "y",
    ),
    "diabetes": Example("progression of diabetes in 442 patients, in raw units", {}, "diabetes.csv", "target"),
    "cancer": Example(
        "benign (1) or malignant (0), for 569 breast tumours",
        {"cost": "logistic", "scale": True},
        "breast_cancer.csv",
        "target",
        ("mean radius", "mean texture"),
    ),
    "iris": Example(
        "the species of 150 irises, from four measurements", {"cost": "softmax", "scale": True}, "iris.csv", "species"
    ),
    "wave": Example(
        "40 noisy points on a curve, which are easy to overfit (synthetic)", {"scale": True}, "wave.csv", "y"
    ),
    "moons": Example(
        "two interlocking classes, and a small network (synthetic)",
        {"cost": "logistic", "layers": (8, 8)},
        "moons.csv",
        "class",
    ),
    "spiral": Example(
        "two spiral arms, and a network with Adam (synthetic)",
        {"cost": "logistic", "layers": (16, 16), "optimizer": "adam"},
        "spiral.csv",
        "class",
    ),
    "double-well": Example(
        "two minima: the start decides which is reached",
        {"formula": "w**4 - 3*w**2 + w", "alpha": 0.02, "start_w": (2.0,)},
    ),
    "himmelblau": Example(
        "a surface with four equally low minima",
        {"formula": "(w**2 + b - 11)**2 + (w + b**2 - 7)**2", "alpha": 0.01, "start_w": (0.0,), "start_b": 0.0},
    ),
    "rosenbrock": Example(
        "a narrow, curved valley",
        {"formula": "(1 - w)**2 + 100*(b - w**2)**2", "alpha": 0.001, "start_w": (-1.2,), "start_b": 1.0},
    ),
    "saddle": Example(
        "a flat point that is not a minimum",
        {"formula": "w**2 + b**4/4 - b**2/2", "alpha": 0.1, "start_w": (1.5,), "start_b": 0.0},
    ),
    "xor": Example("a tiny neural network that learns XOR", {"program": "xor.py", "alpha": 0.1}),
}


def example_path(name: str) -> str:
    if (file := EXAMPLES[name].file) is None:
        raise InputError(f"'{name}' is a cost without data, and has no table")
    return data_path(file)


def data_path(file: str) -> str:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    installed = os.path.join(package, "data", file)
    return installed if os.path.exists(installed) else os.path.join(os.path.dirname(package), "data", file)
