"""Time the Python estimator beside scikit-learn's Gaussian process, with the wheel installed: `estimator.py`.

Both have the same kernel and noise, so they give the same predictions. Our band is proved, and theirs is a deviation.
"""

import time
from collections.abc import Callable

import numpy as np
import rbf_bounds as rb
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

ROWS, POINTS, REPEATS = 4000, 20_000, 3


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """The least time on the clock, and on the processors."""
    times = []
    for _ in range(REPEATS):
        clock, processor = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - clock, time.process_time() - processor))
    return min(clock for clock, _ in times), min(processor for _, processor in times)


def main() -> None:
    random = np.random.default_rng(0)
    x, new = random.random((ROWS, 3)), random.random((POINTS, 3))
    y = (
        np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1])
        + x[:, 2]
        + 0.01 * random.normal(size=ROWS)
    )
    prior = "domain [0, 1]^3\nkernel matern(5/2, 0.5)\n"
    ours, theirs = (
        rb.Regressor(prior + "noise 0.01 sd"),
        GaussianProcessRegressor(kernels.Matern(0.5, nu=2.5)),
    )
    theirs.set_params(alpha=1e-4, optimizer=None)
    banded = rb.Regressor(prior + "noise 0.7 l2", radius=10, effort=1 / 64).fit(x, y)
    few = new[: POINTS // 4]
    smaller = rb.Regressor(prior + "noise 0.35 l2", radius=10, effort=1 / 64).fit(
        x[:1000], y[:1000]
    )
    their_smaller = clone(theirs).fit(x[:1000], y[:1000])
    jobs: list[tuple[str, Callable[[], object], Callable[[], object]]] = [
        (f"fit {ROWS:,} rows", lambda: ours.fit(x, y), lambda: theirs.fit(x, y)),
        (
            "the same, and our report",
            lambda: ours.fit(x, y).report_,
            lambda: theirs.fit(x, y),
        ),
        (f"predict {POINTS:,}", lambda: ours.predict(new), lambda: theirs.predict(new)),
        (
            f"band at {len(few):,}",
            lambda: banded.predict_band(few),
            lambda: theirs.predict(few, return_std=True),
        ),
        (
            f"band at {POINTS:,}, from 1,000 rows",
            lambda: smaller.predict_band(new),
            lambda: their_smaller.predict(new, return_std=True),
        ),
    ]
    print(
        "| work | ours | scikit-learn | lead | lead in processor time |\n|---|---|---|---|---|"
    )
    for name, own, other in jobs:
        (clock, processor), (their_clock, their_processor) = (
            seconds(own),
            seconds(other),
        )
        leads = f"{their_clock / clock:.1f}× | {their_processor / processor:.1f}×"
        print(f"| {name} | {clock:.3g} s | {their_clock:.3g} s | {leads} |", flush=True)
    np.testing.assert_allclose(ours.predict(few), theirs.predict(few), atol=1e-7)


if __name__ == "__main__":
    main()
