"""Count the runs that find a minimum, beside egobox's expected improvement: `optimisation.py BOUNDS [SEEDS [FIRST]]`.

Both start from the same Latin hypercube, and then choose one run at a time. A search is done once a run is within 1%
of the least value. Both know that runs have no noise. Ours chooses its kernel, and has `--radius suggested`.
The seeds start at 100, since the command's weights were tuned on the first few.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats.qmc import LatinHypercube

Array = NDArray[np.float64]


def branin(x: Array) -> Array:
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    return (
        (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
        + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a)
        + 10
    )


def hartmann(
    rates: list[list[float]], centres: list[list[int]]
) -> Callable[[Array], Array]:
    def function(x: Array) -> Array:
        squares = (np.array(rates) * (x[:, None] - np.array(centres) / 1e4) ** 2).sum(
            axis=2
        )
        return -np.exp(-squares) @ np.array([1, 1.2, 3, 3.2])

    return function


class Case(NamedTuple):
    name: str
    function: Callable[[Array], Array]
    inputs: int
    least: float
    most_runs: int

    def runs_needed(self, values: Array) -> int | None:
        near = np.flatnonzero(values <= self.least + 0.01 * abs(self.least))
        return int(near[0]) + 1 if len(near) else None


HARTMANN_3 = hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
HARTMANN_6 = hartmann(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
)
CASES = [
    Case("Branin", branin, 2, 0.397887, 60),
    Case("Hartmann 3", HARTMANN_3, 3, -3.86278, 60),
    Case("Hartmann 6", HARTMANN_6, 6, -3.32237, 100),
]


def ours(bounds: str, case: Case, x: Array) -> int | None:
    with tempfile.TemporaryDirectory() as folder:

        def run(line: str) -> str:
            # Effort goes into the proofs, and they do not steer the search.
            command = [bounds, *line.split(), "--effort", "0.1"]
            return subprocess.run(
                command, cwd=folder, check=True, capture_output=True, text=True
            ).stdout

        Path(folder, "domain.rbf").write_text(f"domain [0, 1]^{case.inputs}\nnoise 0\n")
        header = ",".join([*(f"x{i + 1}" for i in range(case.inputs)), "y"])
        while case.runs_needed(case.function(x)) is None and len(x) < case.most_runs:
            table = np.column_stack([x, case.function(x)])
            np.savetxt(
                Path(folder, "runs.csv"),
                table,
                delimiter=",",
                header=header,
                comments="",
            )
            run(
                "fit runs.csv --target y --spec domain.rbf --radius suggested --keep-rows -o model.json"
            )
            rows = run("design --model model.json --minimise y").splitlines()[1:]
            if not rows:
                break
            x = np.vstack([x, np.loadtxt(rows, delimiter=",")])
    return case.runs_needed(case.function(x))


def egobox(case: Case, x: Array, seed: int) -> int | None:
    from egobox import Egor, InfillStrategy

    search = Egor([[0.0, 1.0]] * case.inputs, infill_strategy=InfillStrategy.EI)
    while case.runs_needed(case.function(x)) is None and len(x) < case.most_runs:
        x = np.vstack([x, search.suggest(x, case.function(x)[:, None], seed=seed)])
    return case.runs_needed(case.function(x))


def main(bounds: str, seeds: range) -> None:
    print("| function | first runs | `design --minimise` | egobox |\n|---|---|---|---|")
    for case in CASES:
        starts = [
            LatinHypercube(case.inputs, seed=seed).random(2 * case.inputs + 2)
            for seed in seeds
        ]
        both = (
            [ours(bounds, case, x) for x in starts],
            [egobox(case, x, seed) for seed, x in zip(seeds, starts)],
        )
        cells = (
            ", ".join(str(count or f"over {case.most_runs}") for count in counts)
            for counts in both
        )
        print(f"| {case.name} | {len(starts[0])} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 100
    main(str(Path(sys.argv[1]).resolve()), range(first, first + count))
