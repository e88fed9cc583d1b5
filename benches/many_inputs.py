"""Measures brackets and designs for 4 to 20 inputs.

    many_inputs.py BOUNDS [random] [hypercubes] [wing] [--seed N] [--count N] [--verbose]

`random` gives the median ratio of the ends for random specs. `hypercubes` gives that ratio for given Latin
hypercubes. `wing` runs three batches of 50 on the weight of a wing, and compares the test error with that of
as many Sobol points and of a maximin Latin hypercube.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from functions import wing_weight
from numpy.typing import NDArray
from program import bracket, row, run, table
from scipy.spatial.distance import pdist
from scipy.stats import qmc

Array = NDArray[np.float64]

FAMILIES = ["gaussian(", "matern(3/2, ", "matern(5/2, ", "matern(5/2, ", "matern(7/2, "]


def random_spec(random: np.random.Generator, inputs: int) -> str:
    """Lengths as a fit finds them: about the domain's size on a few axes, and up to 30 times that."""
    spread = random.choice([1, 4, 30])
    shortest = np.sqrt(inputs) * random.uniform(0.3, 0.8) / spread**0.3
    lengths = [float(f"{x:.2g}") for x in shortest * spread ** random.random(inputs)]
    norm = random.choice(["sup", "sup", "rms"])
    noise = random.choice(["", "", "", "", "noise 0.01 sd; ", "noise 0.003; "])
    count = int(30 * 30 ** random.random())
    kernel = f"{random.choice(FAMILIES)}{lengths})"
    return f"domain [0, 1]^{inputs}; kernel {kernel}; radius 1; norm {norm}; {noise}e2({count})"


def random_specs(options: argparse.Namespace) -> None:
    table("inputs", "specs", "median ratio", "largest ratio", "median seconds", "most")
    for fewest, most in [(4, 6), (8, 20)]:
        random, ratios, times = np.random.default_rng([options.seed, most]), [], []
        for _ in range(options.count):
            spec = random_spec(random, int(random.integers(fewest, most + 1)))
            lower, upper, done = bracket(options.program, spec)
            ratios.append(upper / lower if lower > 0 else np.inf)
            times.append(done.seconds)
            if options.verbose:
                print(f"{ratios[-1]:.2f} {upper:.3g} {done.processor:.1f} s: {spec}")
        figures = [np.median(ratios), max(ratios), np.median(times), max(times)]
        row(f"{fewest} to {most}", options.count, *(f"{x:.3g}" for x in figures))


def write(path: Path, points: Array, values: Array | None = None) -> Path:
    names = [f"x{i + 1}" for i in range(points.shape[1])]
    if values is not None:
        names, points = [*names, "y"], np.column_stack([points, values])
    np.savetxt(path, points, "%.12g", ",", header=",".join(names), comments="")
    return path


def hypercubes(options: argparse.Namespace) -> None:
    table("kernel", "inputs", "points", "at least", "at most", "ratio", "seconds")
    growing = [float(f"{2 * 1.2**i:.3g}") for i in range(20)]
    rows: list[tuple[str, list[float], int]] = [
        ("matern(5/2, ", [1, 20, 50, 3, 30, 3, 3, 6], 80),
        ("matern(5/2, ", [1, 20, 50, 3, 30, 3, 3, 6], 400),
        ("matern(9/2, ", [11, 95, 7, 7, 25, 17, 4, 4, 10, 69], 150),
        ("matern(3/2, ", [0.8, 1.5, 2, 10, 10, 20, 20, 40, 40, 50, 60, 90], 300),
        ("gaussian(", [2] * 10, 200),
        ("gaussian(", growing, 500),
        ("matern(5/2, ", growing, 200),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for family, lengths, count in rows:
            points = qmc.LatinHypercube(len(lengths), rng=options.seed).random(count)
            file = write(Path(folder, "points.csv"), points)
            spec = f'domain [0, 1]^{len(lengths)}; kernel {family}{lengths}); radius 1; e2("{file}")'
            lower, upper, done = bracket(options.program, spec)
            figures = (f"{x:.3g}" for x in (lower, upper, upper / lower, done.seconds))
            row(f"`{family}…)`", len(lengths), count, *figures)


def in_batches(
    program: str, folder: Path, norm: str, function: Callable[[Array], Array]
) -> Array:
    """Three batches of 50. The first rests on a guess, and each later one on a fit to the runs so far."""
    spec, runs, new = (folder / name for name in ("spec.rbf", "runs.csv", "new.csv"))
    box = f"domain [0, 1]^10\nnorm {norm}\n"
    (folder / "box.rbf").write_text(box)
    spec.write_text(f"{box}kernel matern(5/2, 3)\nradius 1\n")
    points = np.empty((0, 10))
    for batch in range(3):
        if batch:
            write(runs, points, function(points))
            fit = ["--target", "y", "--spec", folder / "box.rbf", "--save-spec", spec]
            run(program, "fit", runs, *fit, "--radius", "suggested")
        new.unlink(missing_ok=True)
        given = ["--given", runs] if batch else []
        run(program, "design", spec, "--points", 50, *given, "-o", new)
        points = np.vstack([points, np.loadtxt(new, delimiter=",", skiprows=1)])
    return points


def test_errors(program: str, folder: Path, points: Array) -> tuple[float, float]:
    """The root mean square at random points, and the largest error there and at the corners."""
    corners = (np.arange(1024)[:, None] >> np.arange(10)) & 1
    probes = np.vstack([np.random.default_rng(1).random((4000, 10)), corners])
    runs = write(folder / "all.csv", points, wing_weight(points))
    model, out = folder / "model.json", folder / "predicted.csv"
    run(program, "fit", runs, "--target", "y", "-o", model)
    new = write(folder / "probes.csv", probes)
    subprocess.run(
        [program, "predict", model, new, "-o", out], check=True, capture_output=True
    )
    errors = np.genfromtxt(out, delimiter=",", names=True)["y"] - wing_weight(probes)
    return float(np.sqrt(np.mean(errors[:4000] ** 2))), float(np.abs(errors).max())


def wing(options: argparse.Namespace) -> None:
    table("150 points", "root mean square error", "largest error")
    with tempfile.TemporaryDirectory() as name:
        folder, cubes = Path(name), qmc.LatinHypercube(10, rng=options.seed)
        designs = {
            "Sobol": qmc.Sobol(10, rng=options.seed).random(256)[:150],
            "maximin Latin hypercube": max(
                (cubes.random(150) for _ in range(2000)), key=lambda x: pdist(x).min()
            ),
        }
        for norm in ("rms", "sup"):
            points = in_batches(options.program, folder, norm, wing_weight)
            designs[f"three batches, `norm {norm}`"] = points
        for label, points in designs.items():
            errors = test_errors(options.program, folder, points)
            row(label, *(f"{error:.3g}" for error in errors))


def main() -> None:
    parts = {"random": random_specs, "hypercubes": hypercubes, "wing": wing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
