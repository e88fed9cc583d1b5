"""Times whole `bounds` commands beside a script that estimates the same brackets without proof.

    against_estimate.py BOUNDS ESTIMATE_SCRIPT

The script takes a kernel, a length, a dimension and a count, and prints JSON with `lower`, `upper` and
`seconds`. Its time leaves out Python's start, and is the better of one thread and all.
"""

import json
import os
import subprocess
import sys
import time

ROWS = [
    ("gaussian", "0.2", 2, 100),
    ("1/2", "0.5", 2, 50),
    ("5/2", "0.3", 2, 100),
    ("gaussian", "0.5", 3, 60),
    ("5/2", "0.5", 3, 100),
    ("3/2", "0.25", 2, 73),
    ("gaussian", "0.9", 3, 90),
    ("1/2", "0.4", 3, 80),
]


def proved(program: str, spec: str) -> tuple[float, float, float]:
    """The bracket, and the least seconds of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        output = subprocess.check_output(
            [program, "-", "--json"], input=spec, text=True
        )
        times.append(time.perf_counter() - start)
    result = json.loads(output)["results"][0]
    return float(result["lower"]), float(result["upper"]), min(times)


def estimated(script: str, arguments: list[str]) -> tuple[float, float, float]:
    """The estimate, and its seconds with the thread count that suits it."""
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("OPENBLAS_")
    }
    runs = [
        json.loads(
            subprocess.check_output(
                [sys.executable, script, *arguments], env=clean | threads
            )
        )
        for threads in ({"OPENBLAS_NUM_THREADS": "1"}, {})
    ]
    return runs[0]["lower"], runs[0]["upper"], min(run["seconds"] for run in runs)


def main() -> None:
    program, script = sys.argv[1:]
    print("| kernel | d | k | proved | seconds | estimated | seconds | lead |")
    print("|---|---|---|---|---|---|---|---|")
    for name, length, dimension, count in ROWS:
        family = "gaussian(" if name == "gaussian" else f"matern(nu = {name}, "
        kernel = f"{family}length = {length})"
        spec = f"domain [0, 1]^{dimension}\nkernel {kernel}\nradius 1\ne2({count})\n"
        ours = proved(program, spec)
        theirs = estimated(script, [name, length, str(dimension), str(count)])
        if ours[0] > theirs[1] or theirs[0] > ours[1]:
            sys.exit(
                f"{kernel}: the bracket {ours[:2]} excludes the estimate {theirs[:2]}"
            )
        cells = [
            f"{lower:.4g} to {upper:.4g} | {seconds:.2f}"
            for lower, upper, seconds in (ours, theirs)
        ]
        print(
            f"| `{kernel}` | {dimension} | {count} | {' | '.join(cells)} | {theirs[2] / ours[2]:.1f}× |"
        )


if __name__ == "__main__":
    main()
