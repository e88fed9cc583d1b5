"""Trials that the reference's grids cannot reach: many inputs, many samples, claims, and pairs of runs.

Each trial draws its case, runs the program, and returns what it measured and any faults.
"""

import json
import subprocess
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from expression import evaluate
from precision import Array
from problem import maximise, quadrature
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist
from tally import End, ends_of

Gram = Callable[[Array, Array], Array]

LUCK = 1.1
"""A smaller rise is a search's luck, which differs between processors. It is counted, and is no fault."""

RESOLVED = 1e-4
"""The least error that the climb tells from what its own nugget of 1e-13 leaves."""

LIMITS = [12, 100, 134, 250, 360, 720, 1000, 1024]
"""Counts near which one search hands over to another."""

PROFILES: dict[str, Callable[[Array], Array]] = {
    "gaussian(": lambda r: np.exp(-r * r / 2),
    "matern(1/2, ": lambda r: np.exp(-r),
    "matern(3/2, ": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern(5/2, ": lambda r: (1 + 5**0.5 * r + 5 * r * r / 3) * np.exp(-(5**0.5) * r),
}

ERRORS = {"e2(k)": "1/sqrt(4*k + 1)", "e1(k)": "1/(2*k + 1)"}
"""The closed forms of Brownian motion on the unit interval."""

SIDES = ["{c}/k", "{c}/sqrt(k)", "{c}/(k - {m})", "{c}*exp(-k/{m})", "{c}/log(k + {m})"]
SIDES += ["{c}*tanh({m}/k)", "{c}*sqrt({m} - k)", "{c}*(k - {m})^2/(k - {m})^2"]


@dataclass
class Trial:
    kind: str
    text: str
    figure: float | None = None
    """The upper end over the error that was seen, or the second upper end over the first."""
    faults: list[str] = field(default_factory=list)
    ends: list[End] = field(default_factory=list)


def run_in(folder: Path, program: Path, line: str) -> dict[str, Any]:
    words = [str(program.resolve()), *line.split(), "--json", "--threads", "1"]
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 1), f"exit code {done.returncode}: {done.stderr}"
    return json.loads(done.stdout)


def run(program: Path, spec: str, line: str) -> tuple[dict[str, Any], str]:
    """The first result, and the text of the file `out`, if the command writes one."""
    with TemporaryDirectory() as name:
        (Path(name) / "spec.rbf").write_text(spec)
        result, out = (
            run_in(Path(name), program, line)["results"][0],
            Path(name) / "out",
        )
        return result, out.read_text() if out.exists() else ""


def draw_kernel(random: Random, dimension: int) -> tuple[str, Gram]:
    """A kernel for the unit cube that is 1 at 0, with lengths of which a few matter most."""
    shortest, spread = 0.15 * dimension, random.choice([1.2, 4, 20])

    def radial() -> tuple[str, Gram]:
        name = random.choice(list(PROFILES))
        lengths = [
            round(shortest * 2 * spread ** random.random(), 2) for _ in range(dimension)
        ]
        return f"{name}{lengths})", lambda x, y: PROFILES[name](
            cdist(x / lengths, y / lengths)
        )

    text, gram = radial()
    if random.random() < 0.75:
        return text, gram
    other, second = radial()
    return (
        f"0.9*{text} + 0.1*{other}",
        lambda x, y: 0.9 * gram(x, y) + 0.1 * second(x, y),
    )


def largest_error(gram: Gram, points: Array, variance: float) -> float:
    """The highest posterior deviation that a random climb finds. The error is at least that."""
    factor = cholesky(
        gram(points, points) + (variance + 1e-13) * np.eye(len(points)), lower=True
    )
    random, dimension = np.random.default_rng(0), points.shape[1]
    probes = random.uniform(-0.6, 1.6, (1500, dimension)).clip(0, 1)
    for step in range(7):
        squares = 1 - (
            solve_triangular(factor, gram(points, probes), lower=True) ** 2
        ).sum(0)
        best = np.repeat(probes[np.argsort(-squares)[:20]], 20, axis=0)
        moves = random.normal(size=best.shape) * (
            random.random(best.shape) < 2 / dimension
        )
        probes = (best + moves * 0.7**step).clip(0, 1)
        probes[0] = best[0]
    return float(max(squares.max() - 1e-11, 0) ** 0.5)


def design(program: Path, random: Random) -> Trial:
    """The points of a design have the error that is proved for them, and none is repeated."""
    is_large = random.random() < 0.3
    dimension = random.randint(2, 8) if is_large else random.randint(4, 20)
    count = random.randint(1001, 2500) if is_large else random.randint(8, 300)
    kernel, gram = draw_kernel(random, dimension)
    noise = "" if is_large else random.choice(["", "", "", " sd", " l2", " "])
    level = random.choice([0.001, 0.01, 0.05]) if noise else 0
    spec = f"domain [0, 1]^{dimension}\nkernel {kernel}\nradius 1\n"
    spec += f"noise {level}{noise}\n" * bool(noise)
    line = f"design spec.rbf --points {count} -o out --effort 0.1"
    result, table = run(program, spec, line)
    points = np.loadtxt(table.splitlines(), delimiter=",", skiprows=1)
    # Every kind of noise is at least as bad as Gaussian noise of its level.
    seen, upper = largest_error(gram, points, level**2), float(result["upper"])
    kind = "past 1,000 samples" if is_large else "4 to 20 inputs"
    trial = Trial(kind, f"# {line}\n{spec}", upper / seen if seen > RESOLVED else None)
    # Crowded points magnify the nugget. It is then what the climb sees, and a larger one shows that.
    if (
        seen > max(upper, RESOLVED)
        and largest_error(gram, points, level**2 + 1e-13) < 1.01 * seen
    ):
        trial.faults.append(f"violated: the error is at least {seen}, above {upper}")
    if noise in ("", " sd") and seen > RESOLVED and float(result["lower"]) > 1.1 * seen:
        trial.faults.append(f"violated: the lower end is above {seen}")
    if len(points) != count or not noise and len(np.unique(points, axis=0)) < count:
        trial.faults.append("points are missing or repeated")
    return trial


def claim(program: Path, random: Random) -> Trial:
    """A claim that is proved for every count has values on both sides, and holds, at many counts."""
    query, start = random.choice(list(ERRORS)), random.choice([0, 1, 1, 2, 5, 40])
    side = random.choice(SIDES).format(
        c=random.choice(["0.1", "0.5", "1", "3"]), m=random.randint(1, 9)
    )
    sign = random.choice(["<=", ">="])
    spec = "domain [0, 1]\nkernel brownian\nradius 1\nsymbol k\n"
    spec += f"assert {query} {sign} {side} for k >= {start}\n"
    verdict = run(program, spec, "spec.rbf")[0]["verdict"]
    trial = Trial(f"claims, {verdict}", spec)
    k = np.concatenate([np.arange(start, 2000.0), 2 ** np.arange(11, 200.0)])
    with np.errstate(all="ignore"):
        error, other = evaluate(ERRORS[query], k=k), evaluate(side, k=k)
        excess = (error - other) * (1 if sign == "<=" else -1) / error
    if verdict == "proved" and not (np.isfinite(other) & (excess < 1e-12)).all():
        trial.faults.append("violated: the claim fails, or has no value, at some count")
    if verdict == "refuted" and (np.isfinite(other) & (excess < -1e-12)).all():
        trial.faults.append("violated: the claim holds at every count that was tried")
    return trial


def pair(program: Path, random: Random) -> Trial:
    """A second run with more samples, or with more effort, has no higher upper end."""
    dimension = random.choice([1, 2, 2, 2, 3, 3, 5, 9])
    spec = f"domain [0, 1]^{dimension}\nkernel {draw_kernel(random, dimension)[0]}\nradius 1\n"
    spec += random.choice(["", "", "", "norm L2\n", "noise 0.01 sd\n", "noise 0.003\n"])
    if random.random() < 0.25:
        count = random.randint(3, 25)
        kind, most, runs = "more effort", 1.0, [(count, 1.0), (count, 2.0)]
    else:
        effort = random.choice([1.0, 1 / 64]) if dimension <= 3 else 1 / 64
        near = (
            random.choice(LIMITS)
            * effort ** (1 / 3)
            * random.choice([1, 1, random.random()])
        )
        count = int(near) if effort < 1 or near < 140 else random.randint(3, 140)
        more = count + random.choice([1, 1, 1 + count // 10])
        kind, most, runs = "more samples", LUCK, [(count, effort), (more, effort)]
    first, second = (
        float(
            run(program, f"{spec}e2({count})", f"spec.rbf --effort {effort}")[0][
                "upper"
            ]
        )
        for count, effort in runs
    )
    trial = Trial(kind, f"# count and effort: {runs}\n{spec}", second / first)
    if second > most * first:
        trial.faults.append(f"the upper end rises from {first} to {second}")
    return trial


def figures(program: Path, random: Random) -> Trial:
    """A function within the radius has its maximum, its minimum and its average in the brackets of its model."""
    dimension, count = random.choice([1, 1, 2]), random.randint(3, 20)
    kernel, gram = draw_kernel(random, dimension)
    numbers = np.random.default_rng(random.randrange(10**9))
    centres, weights = numbers.random((6, dimension)), numbers.normal(size=6)
    weights /= (weights @ gram(centres, centres) @ weights) ** 0.5

    def function(x: Array) -> Array:
        return gram(x, centres) @ weights

    level, points = (
        random.choice([1e-6, 1e-3, 0.03]),
        numbers.random((count, dimension)),
    )
    values = function(points) + 0.999 * level * numbers.choice([-1, 1], count)
    header = ",".join([*(f"x{axis + 1}" for axis in range(dimension)), "y"])
    prior = f"domain [0, 1]^{dimension}\nkernel {kernel}\nradius 1.001\nnoise {level}\n"
    with TemporaryDirectory() as name:
        folder = Path(name)
        table = np.column_stack([points, values])
        np.savetxt(folder / "runs.csv", table, "%.15f", ",", header=header, comments="")
        (folder / "prior.rbf").write_text(prior)
        (folder / "spec.rbf").write_text(
            'model "model.json"\nmaximum(y)\nminimum(y)\naverage(y)\n'
        )
        fit = "fit runs.csv --target y --spec prior.rbf -o model.json --effort 0.1"
        run_in(folder, program, fit)
        line = "spec.rbf --certificate proof.json --effort 0.1"
        results = run_in(folder, program, line)["results"]
        ends = ends_of(json.loads((folder / "proof.json").read_text()))
    nodes, mass = quadrature(dimension, 2000 if dimension == 1 else 200)
    truths = [
        maximise(function, dimension, 4000, 8, 30)[1],
        -maximise(lambda x: -function(x), dimension, 4000, 8, 30)[1],
        mass @ function(nodes),
    ]
    trial = Trial("figures of a model", f"# {count} samples\n{prior}")
    trial.ends = [replace(end, is_judged=True) for end in ends]
    for result, truth in zip(results, truths, strict=True):
        if not float(result["lower"]) - 1e-6 <= truth <= float(result["upper"]) + 1e-6:
            trial.faults.append(f"violated: {result['query']} is {truth}")
    return trial


TRIALS = [claim, design, claim, figures, claim, pair, claim, claim]
"""A design or a pair costs as much as ten specs."""


def trial(program: Path, seed: int, index: int) -> Trial:
    kind = TRIALS[index % len(TRIALS)]
    try:
        return kind(program, Random(f"wider {seed} {index}"))
    except Exception:  # noqa: BLE001 - one failure must not hide the other trials
        return Trial(kind.__name__, "", faults=[traceback.format_exc()])


def report(trials: list[Trial]) -> None:
    print("\n| trial | runs | median figure | above 1 | largest | faults |")
    print("|---|---|---|---|---|---|")
    for kind in sorted({trial.kind for trial in trials}):
        own = [trial for trial in trials if trial.kind == kind]
        figures = np.array([trial.figure for trial in own if trial.figure is not None])
        cells = (
            f"{np.median(figures):.4g} | {(figures > 1).sum()} | {figures.max():.4g}"
            if len(figures)
            else "| |"
        )
        print(
            f"| {kind} | {len(own)} | {cells} | {sum(bool(trial.faults) for trial in own)} |"
        )
