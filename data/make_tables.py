"""Write the built-in tables: `python data/make_tables.py [FOLDER]`."""

import csv
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris

Columns = Mapping[str, ArrayLike]


def rents(rows: int = 500, seed: int = 42) -> Columns:
    """Made-up flats. RandomState is used because NumPy promises never to change its stream."""
    random = np.random.RandomState(seed)
    rooms = random.choice([1, 2, 3, 4, 5], rows, p=[0.22, 0.36, 0.27, 0.11, 0.04])
    area = np.maximum(18, 18 + 17 * rooms + random.normal(0, 7, rows)).round(1)
    metro = np.minimum(0.1 + random.gamma(2, 1.1, rows), 9).round(1)
    furnished = random.binomial(1, 0.55, rows)
    rent = 180 + 55 * rooms + 7.5 * area - 28 * metro + 90 * furnished + random.normal(0, 60, rows)
    return {"xonalar": rooms, "maydon_m2": area, "metro_km": metro, "mebel": furnished, "narx_usd": rent.round()}


def wave(rows: int = 40, seed: int = 3) -> Columns:
    random = np.random.RandomState(seed)
    x = np.linspace(-1, 1, rows).round(3)
    return {"x": x, "y": (np.sin(3 * x) + random.normal(0, 0.3, rows)).round(3)}


def moons(rows: int = 500, seed: int = 42) -> Columns:
    random = np.random.RandomState(seed)
    classes, angle = np.arange(rows) % 2, random.uniform(0, np.pi, rows)
    arc = np.array([np.cos(angle), np.sin(angle)])
    x, y = np.where(classes == 0, arc, [[1], [0.5]] - arc) + random.normal(0, 0.15, (2, rows))
    return {"x1": x.round(3), "x2": y.round(3), "class": classes}


def spiral(rows: int = 400, seed: int = 42) -> Columns:
    random = np.random.RandomState(seed)
    classes, radius = np.arange(rows) % 2, np.sqrt(random.uniform(0.01, 1, rows))
    angle = 2.5 * np.pi * radius + np.pi * classes
    x, y = radius * np.array([np.cos(angle), np.sin(angle)]) + random.normal(0, 0.04, (2, rows))
    return {"x1": x.round(3), "x2": y.round(3), "class": classes}


def irises() -> Columns:
    iris = load_iris()
    names = [name.removesuffix(" (cm)").replace(" ", "_") for name in iris.feature_names]
    return {**dict(zip(names, iris.data.T, strict=True)), "species": iris.target_names[iris.target]}


def tables() -> dict[str, Columns]:
    public = {"diabetes.csv": load_diabetes(scaled=False), "breast_cancer.csv": load_breast_cancer()}
    return {
        "uy_ijara.csv": rents(),
        "wave.csv": wave(),
        "moons.csv": moons(),
        "spiral.csv": spiral(),
        "iris.csv": irises(),
        "line.csv": {"x": [1, 2, 3], "y": [1, 2, 3]},
        "far_start.csv": {"x": [1, 2, 3, 4], "y": [1, 3, 5, 7]},
        **{
            file: {**dict(zip(bunch.feature_names, bunch.data.T, strict=True)), "target": bunch.target}
            for file, bunch in public.items()
        },
    }


def write(folder: Path) -> None:
    for name, columns in tables().items():
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows([str(value).removesuffix(".0") for value in row] for row in rows)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
