"""Compares `bounds fit` with no spec against the kriging of scikit-learn, egobox and libKriging.

    no_spec.py BOUNDS [DATA_FOLDER] [--only NAMES]

The folder has topo.csv, mcycle.csv, meuse.csv, chinchilla.csv, concrete.csv and co2.csv. A fifth of their rows is
held out; sets of up to 250 rows take each fifth in turn. Generated sets follow, each drawn three times and tested at
1,000 new points. Every peer has a length for each axis. Our time is the whole command's, and a peer's is its call's.
"""

import argparse
import csv
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from egobox import Gpx
from functions import Array, borehole, friedman, wing_weight
from program import execute, row, run, table
from pylibkriging import Kriging
from sklearn.gaussian_process import (
    GaussianProcessRegressor,
    kernels,
)

MEASURED = {
    "topo": ["x", "y", "z"],
    "mcycle": ["times", "accel"],
    "meuse": ["x", "y", "zinc"],
    "chinchilla": ["Model Size", "Training FLOP", "loss"],
    "concrete": [],
    "co2": ["date", "co2"],
}

# Rows, inputs, the noise's deviation, and a function of the unit cube.
GENERATED: dict[str, tuple[int, int, float, Callable[[Array], Array]]] = {
    "smooth": (120, 2, 0, lambda x: np.sin(5 * x[:, 0]) * np.cos(3 * x[:, 1])),
    "saturated": (300, 2, 0, lambda x: np.tanh(3 - 2 * x[:, 0] - 3.5 * x[:, 1])),
    "kink": (200, 2, 0, lambda x: np.abs(x[:, 0] - 0.4) + x[:, 1] ** 2),
    "borehole-80": (80, 8, 0, borehole),
    "borehole-400": (400, 8, 0, borehole),
    "wing": (150, 10, 0, wing_weight),
    "hump": (150, 2, 0.02, lambda x: np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1])),
    "step": (200, 1, 0.05, lambda x: np.sign(x[:, 0] - 0.3) + x[:, 0]),
    "ripple": (500, 1, 0.05, lambda x: 4 * x[:, 0] ** 2 + np.sin(150 * x[:, 0]) / 5),
    "friedman": (500, 10, 1, friedman),
    "wide": (
        400,
        30,
        0.1,
        lambda x: np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + x.mean(axis=1),
    ),
}

# The peers but scikit-learn are left out past this many rows, where they take minutes.
MOST_ROWS = 500

# The rows to fit and those that are held out, with the readings in the last column.
Split = tuple[Array, Array]

# From new inputs to the predictions, and the deviations of a reading.
Predictor = Callable[[Array], Any]


def sets(folder: Path | None) -> Iterator[tuple[str, list[Split]]]:
    for name, columns in MEASURED.items():
        if folder is None:
            break
        with (folder / f"{name}.csv").open(newline="") as file:
            cells = [
                [own[key] for key in columns or own] for own in csv.DictReader(file)
            ]
        rows = np.array([own for own in cells if all(own)], dtype=float)
        order = np.random.default_rng(0).permutation(len(rows))
        held = [order[fifth::5] for fifth in range(5 if len(rows) <= 250 else 1)]
        yield name, [(np.delete(rows, own, axis=0), rows[own]) for own in held]
    for name, (count, dimension, deviation, function) in GENERATED.items():
        random = np.random.default_rng(7)
        draws = [random.random((count + 1000, dimension)) for _ in range(3)]
        tables = [
            np.c_[x, function(x) + deviation * random.normal(size=len(x))]
            for x in draws
        ]
        yield name, [(rows[:count], rows[count:]) for rows in tables]


@dataclass
class Record:
    """One program's errors and intervals at the held-out rows, and the seconds of its fits."""

    errors: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    widths: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    def add(
        self, readings: Array, predicted: Array, lower: Array, upper: Array
    ) -> None:
        self.errors.extend(predicted - readings)
        self.hits.extend((lower <= readings) & (readings <= upper))
        self.widths.extend(upper - lower)

    def error(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.errors))))

    def seconds(self) -> float:
        return float(np.mean(self.times))


def scikit(smoothness: float, x: Array, y: Array) -> Predictor:
    shape = (
        kernels.RBF if np.isinf(smoothness) else partial(kernels.Matern, nu=smoothness)
    )
    kernel = 1.0 * shape(np.ones(x.shape[1])) + kernels.WhiteKernel(0.1, (1e-10, 10))
    return partial(
        GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y).predict,
        return_std=True,
    )


def egobox(x: Array, y: Array) -> Predictor:
    model = Gpx.builder(seed=0).fit(x, y)
    return lambda new: (model.predict(new), np.sqrt(model.predict_var(new)))


def libkriging(x: Array, y: Array) -> Predictor:
    model = Kriging(y, x, "gauss")
    return lambda new: model.predict(new, True, False, False)[:2]


PEERS: dict[str, Callable[[Array, Array], Predictor]] = {
    "scikit-learn": partial(scikit, np.inf),
    "scikit-learn, Matérn": partial(scikit, 2.5),
    "egobox": egobox,
    "libKriging": libkriging,
}


def peer(name: str, splits: list[Split]) -> Record | None:
    """There is none if it fails, as those with no noise do on repeats."""
    record = Record()
    for fitted, held in splits:
        mean, scale = fitted[:, :-1].mean(axis=0), fitted[:, :-1].std(axis=0)
        x, new = ((rows[:, :-1] - mean) / scale for rows in (fitted, held))
        start = time.perf_counter()
        try:
            predict = PEERS[name](x, fitted[:, -1].copy())
        except (RuntimeError, ValueError):
            return None
        record.times.append(time.perf_counter() - start)
        values, deviations = map(np.ravel, predict(new))
        record.add(
            held[:, -1], values, values - 1.96 * deviations, values + 1.96 * deviations
        )
    return record if np.isfinite(record.error()) else None


def ours(program: str, splits: list[Split], folder: Path) -> tuple[Record, float]:
    """Also the seconds of the last fit with `--radius suggested`."""
    record = Record()
    data, points, model = (
        folder / name for name in ("data.csv", "new.csv", "model.json")
    )
    fit = ["fit", data, "--target", "y", "-o", model]
    for fitted, held in splits:
        names = [f"x{axis}" for axis in range(1, fitted.shape[1])]
        for path, rows, header in [
            (data, fitted, [*names, "y"]),
            (points, held[:, :-1], names),
        ]:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([header, *rows.tolist()])
        record.times.append(run(program, *fit).seconds)
        found = list(
            csv.DictReader(
                execute(program, "predict", model, points).output.decode().splitlines()
            )
        )
        columns = ("y", "y_reading_lower", "y_reading_upper")
        record.add(
            held[:, -1],
            *(np.array([float(own[key]) for own in found]) for key in columns),
        )
    return record, run(program, *fit, "--radius", "suggested").seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", help="the sets to run, separated by commas")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    table(
        "set",
        "error",
        "best peer's",
        "covered",
        "width",
        "seconds",
        "quickest peer as accurate",
        "lead",
        "with a radius",
    )
    for name, splits in sets(arguments.folder):
        if arguments.only and name not in arguments.only.split(","):
            continue
        with tempfile.TemporaryDirectory() as folder:
            own, with_radius = ours(arguments.program, splits, Path(folder))
        tried = [
            key for key in PEERS if len(splits[0][0]) <= MOST_ROWS or "scikit" in key
        ]
        peers = {key: found for key in tried if (found := peer(key, splits))}
        widths = [
            np.mean(it.widths) for it in peers.values() if np.mean(it.hits) >= 0.92
        ]
        rivals = [
            (it.seconds(), key)
            for key, it in peers.items()
            if it.error() <= 1.1 * own.error()
        ]
        seconds, quickest = min(rivals, default=(0, ""))
        row(
            name,
            f"{own.error():.4g}",
            f"{min(it.error() for it in peers.values()):.4g}",
            f"{np.mean(own.hits):.1%}",
            f"{np.mean(own.widths) / min(widths):.2f}" if widths else "",
            f"{own.seconds():.3f}",
            f"{quickest}: {seconds:.3f}" if rivals else "none",
            f"{seconds / own.seconds():.1f}×" if rivals else "",
            f"{with_radius:.2f}",
        )


if __name__ == "__main__":
    main()
