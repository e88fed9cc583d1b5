"""Compares `bounds` on long tables with each peer that can be imported. It generates its own data.

    many_rows.py BOUNDS [--parts exact,uneven,noisy,growth] [--rows N,...] [--no-peers] [--gpboost-rows N]
    many_rows.py BOUNDS --tables NAME.csv... [--kernel KERNEL]

A table of your own has its inputs on the unit cube and its target last, with true values in NAME.test.csv.

It needs NumPy. The peers are SciPy, scikit-learn, ferreus_rbf and gpboost. Our times are those of whole
commands, which read and write files. A peer's are those of its calls on arrays.
"""

import argparse
import csv
import importlib
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Field = Callable[[Array], Array]
Peer = Callable[[Array, Array], Field]

TESTED = 20_000
MEMORY_CAP = 2 << 30
FRIEDMAN_NOISE = 1.0


def waves(inputs: int, most: float, seed: int) -> Field:
    """A rough landscape of 400 waves, from 1 to `most` across the cube."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(inputs, 400))
    rates = 2 * np.pi * most ** random.random(400)
    vectors = rates * directions / np.linalg.norm(directions, axis=0)
    phases = random.uniform(0, 2 * np.pi, 400)

    def field(x: Array) -> Array:
        parts = np.array_split(x, 1 + len(x) // 4000)
        return np.concatenate(
            [np.cos(part @ vectors + phases) @ rates**-1.3 for part in parts]
        )

    return field


def friedman(x: Array) -> Array:
    wave = 10 * np.sin(np.pi * x[:, 0] * x[:, 1])
    return np.asarray(wave + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4])


def kinks(x: Array) -> Array:
    return np.asarray(
        np.abs(x[:, 0] - x[:, 1]) + np.maximum(x[:, 2], x[:, 3]) + x[:, 4] * x[:, 5]
    )


@dataclass
class Case:
    name: str
    x: Array
    y: Array
    new: Array
    truth: Array
    is_noisy: bool = False
    kernel: str | None = None


def sampled(
    name: str, x: Array, field: Field, noise: float = 0.0, kernel: str | None = None
) -> Case:
    random = np.random.default_rng(0)
    y = field(x) + noise * random.normal(size=len(x))
    new = random.uniform(0.03, 0.97, (TESTED, x.shape[1]))
    return Case(name, x, y, new, field(new), noise > 0, kernel)


def from_file(path: Path, kernel: str | None) -> Case:
    rows, tested = (
        np.loadtxt(name, delimiter=",", skiprows=1, ndmin=2)
        for name in (path, path.with_suffix(".test.csv"))
    )
    x, y, new = rows[:, :-1].copy(), rows[:, -1].copy(), tested[:, :-1].copy()
    return Case(path.stem, x, y, new, tested[:, -1], kernel=kernel)


@dataclass
class Cost:
    seconds: float
    processor: float
    megabytes: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:.2f} ({self.processor:.2f})"


def module(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def peers(case: Case, gpboost_rows: int) -> Iterator[tuple[str, Peer]]:
    rows, inputs = case.x.shape
    if not case.is_noisy and (scipy := module("scipy.interpolate")):
        yield (
            "SciPy, 30 neighbours",
            lambda x, y: scipy.RBFInterpolator(x, y, neighbors=30),
        )
    if not case.is_noisy and inputs <= 3 and (ferreus := module("ferreus_rbf")):
        config = importlib.import_module("ferreus_rbf.interpolant_config")
        settings = config.InterpolantSettings(config.RBFKernelType.ThinPlateSpline)
        yield (
            "ferreus_rbf",
            lambda x, y: ferreus.RBFInterpolator(x, y[:, None], settings).evaluate,
        )
    if case.is_noisy and (trees := module("sklearn.ensemble")):
        boosted = trees.HistGradientBoostingRegressor(
            max_iter=1000, early_stopping=True
        )
        yield "boosted trees", lambda x, y: boosted.fit(x, y).predict
    if rows <= gpboost_rows and (gpboost := module("gpboost")):

        def vecchia(x: Array, y: Array) -> Field:
            model = gpboost.GPModel(
                gp_coords=x,
                cov_function="matern",
                cov_fct_shape=2.5,
                gp_approx="vecchia",
                num_neighbors=20,
            )
            model.fit(y=y - y.mean())
            return lambda new: model.predict(gp_coords_pred=new)["mu"] + y.mean()

        yield "GPBoost", vecchia


def write(path: Path, names: list[str], table: Array) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(names)
        for part in np.array_split(table, 1 + len(table) // 50_000):
            rows.writerows(part.tolist())


def run(command: list[str], folder: Path) -> tuple[Cost, str]:
    """Runs a command under the cap on memory."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, text=True
    ) as child:
        resource.prlimit(child.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    seconds = time.perf_counter() - start
    return Cost(
        seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    ), output


def timed(work: Callable[..., object], *arguments: Array) -> tuple[Cost, object]:
    start, processor = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return Cost(time.perf_counter() - start, time.process_time() - processor), result


def compare(program: str, case: Case, rivals: Iterable[tuple[str, Peer]]) -> None:
    rows, inputs = case.x.shape
    y, new, truth = case.y, case.new, case.truth
    names = [f"x{i + 1}" for i in range(inputs)]

    def line(
        who: str, values: object, fit: Cost, predict: Cost, note: str = ""
    ) -> None:
        error = np.sqrt(np.mean((np.ravel(np.asarray(values)) - truth) ** 2))
        memory = f"{fit.megabytes:.0f}" if fit.megabytes else ""
        cells = [
            case.name,
            f"{rows:,}",
            who,
            f"{error:.3g}",
            fit,
            memory,
            predict,
            note,
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder / "rows.csv", [*names, "y"], np.column_stack([case.x, y]))
        write(folder / "new.csv", names, new)
        ways: list[tuple[str, list[str]]] = [("bounds, no spec", [])]
        if case.kernel:
            (folder / "spec.rbf").write_text(
                f"domain [0, 1]^{inputs}\nkernel {case.kernel}\n"
            )
            ways.append(("bounds, kernel stated", ["--spec", "spec.rbf"]))
            ways.append(
                ("bounds, with bands", ["--spec", "spec.rbf", "--radius", "10000"])
            )
        for who, options in ways:
            command = [
                program,
                "fit",
                "rows.csv",
                "--target",
                "y",
                "--json",
                "-o",
                "model.json",
            ]
            fit, report = run(command + options, folder)
            predict, table = run([program, "predict", "model.json", "new.csv"], folder)
            values = [float(row["y"]) for row in csv.DictReader(table.splitlines())]
            neurons = json.loads(report)["targets"]["y"]["neurons"]
            line(who, values, fit, predict, f"{neurons:,} neurons")
    for who, peer in rivals:
        fit, field = timed(peer, case.x, y)
        assert callable(field)
        predict, found = timed(field, new)
        line(who, found, fit, predict)


def cases(part: str, sizes: list[int]) -> Iterator[Case]:
    random = np.random.default_rng(1)
    plane, solid, kernel = (
        waves(2, 40, 2),
        waves(3, 8, 3),
        "matern(nu = 9/2, length = 0.06)",
    )
    if part == "exact":
        for rows in sizes or [4900, 5100, 20_000, 200_000]:
            yield sampled("landscape", random.random((rows, 2)), plane, kernel=kernel)
    elif part == "growth":
        for rows in sizes or [100_000, 1_000_000]:
            yield sampled("landscape", random.random((rows, 2)), plane, kernel=kernel)
            yield sampled("solid", random.random((rows, 3)), solid)
    elif part == "uneven":
        for rows in sizes or [4900, 10_000, 40_000, 160_000]:
            field, centres = waves(2, 5, 4), random.uniform(0.02, 0.98, (200, 2))
            lines = (random.integers(0, 25, rows) + 0.5) / 25
            yield sampled(
                "tracks", np.column_stack([random.random(rows), lines]), field
            )
            spots = centres[random.integers(0, 200, rows)] + 0.005 * random.normal(
                size=(rows, 2)
            )
            yield sampled("clusters", spots, field)
            x, holes = random.random((2 * rows, 2)), centres[:8]
            x = x[np.linalg.norm(x[:, None] - holes, axis=2).min(axis=1) > 0.06]
            yield sampled("holes", x[:rows], waves(2, 15, 24))
    elif part == "noisy":
        for rows in sizes or [10_000, 100_000]:
            yield sampled(
                "landscape, noise 0.02", random.random((rows, 2)), plane, 0.02
            )
            yield sampled(
                "waves in 4, noise 0.1", random.random((rows, 4)), waves(4, 4, 5), 0.1
            )
            yield sampled(
                "waves in 8, noise 0.1", random.random((rows, 8)), waves(8, 1.5, 6), 0.1
            )
            yield sampled("kinks in 6, noise 0.1", random.random((rows, 6)), kinks, 0.1)
            yield sampled(
                "Friedman in 10", random.random((rows, 10)), friedman, FRIEDMAN_NOISE
            )
    else:
        raise SystemExit(f"there is no part {part!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--parts", default="exact,uneven,noisy,growth")
    parser.add_argument("--rows", default="", help="sizes in place of each part's own")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--gpboost-rows", type=int, default=20_000, help="the most")
    parser.add_argument("--tables", type=Path, nargs="*", default=[])
    parser.add_argument("--kernel", help="one to state for those tables")
    arguments = parser.parse_args()
    sizes = [int(size) for size in arguments.rows.split(",") if size]
    print(
        f"Seconds are wall times, with the processor's in brackets. A generated table has {TESTED:,} rows to predict.\n"
    )
    print("| table | rows | program | error | fit, s | MB | predict, s | |")
    print("|---" * 8 + "|")
    most = arguments.gpboost_rows
    for path in arguments.tables:
        case = from_file(path, arguments.kernel)
        compare(
            arguments.program, case, [] if arguments.no_peers else peers(case, most)
        )
    for part in [] if arguments.tables else arguments.parts.split(","):
        is_alone = arguments.no_peers or part == "growth"
        for case in cases(part, sizes):
            compare(arguments.program, case, [] if is_alone else peers(case, most))


if __name__ == "__main__":
    main()
