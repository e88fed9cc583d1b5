"""The error of a design, and the width, in the sup norm at radius 1."""

from collections.abc import Callable

import numpy as np
from features import RESOLVED, Features
from precision import Array, like, narrow, root, solver, wide
from problem import Estimate, Problem, maximise, probes
from samples import Samples

MOST_WIDE_POINTS = 40


def design_error(problem: Problem, samples: Samples, care: int) -> Estimate:
    if samples.kind != "exact":
        return noisy_error(problem, samples, care)
    kernel, size = problem.kernel, len(samples.points)

    def power_function(points: Array) -> Callable[[Array], Array]:
        solve = solver(kernel.matrix(points, points))

        def at(unit: Array) -> Array:
            x = problem.place(like(points, unit))
            cross = kernel.matrix(points, x)
            return root(kernel.diagonal(x) - (solve(cross) * cross).sum(0))

        return at

    count = (200 if problem.dimension == 1 else 700) + 6 * size
    quick = power_function(narrow(samples.points))
    worst, value = maximise(quick, problem.dimension, count * care, 6 * care, 10 * care)
    if size > MOST_WIDE_POINTS:
        is_resolved = value**2 > RESOLVED * samples.gram.max()
        return Estimate(value * 0.9999, value * 1.0001) if is_resolved else Estimate()
    exact = power_function(samples.points)
    checked = float(exact(worst)[0])
    if abs(checked - value) > 1e-3 * checked:
        count = 4 * size + 10 * 3 ** min(problem.dimension, 3)
        checked = maximise(exact, problem.dimension, count * care, 2 * care, 5 * care)[
            1
        ]
    # The solver's ridge leaves an error of its own, which the weights magnify.
    is_resolved = checked**2 > 1e-60 * samples.gram.max(initial=0)
    return Estimate(checked * is_resolved, checked, is_wide=True)


def noisy_error(problem: Problem, samples: Samples, care: int) -> Estimate:
    if len(samples.points) > MOST_WIDE_POINTS:
        return Estimate()
    kernel, points = problem.kernel, narrow(samples.points)

    def at(unit: Array) -> Array:
        x = problem.place(unit)
        functionals = kernel.matrix(x, points), kernel.diagonal(x)
        weights = samples.weights(*functionals, steps=8 * care**2)
        return samples.error(samples.gram, *functionals, weights)

    count = 100 if problem.dimension == 1 else 250
    worst, _ = maximise(at, problem.dimension, count * care, 4 * care, 5 * care)
    x = problem.place(wide(worst))
    cross, own = kernel.matrix(x, samples.points), kernel.diagonal(x)
    weights = samples.weights(narrow(cross), narrow(own), steps=80 * care**2)
    terms = kernel.matrix(samples.points, samples.points), cross, own, weights
    return Estimate(
        float(samples.hidden(*terms)[0]), float(samples.error(*terms)[0]), True
    )


def width(problem: Problem, features: Features, count: int, care: int) -> Estimate:
    """From below, the eigenvalue tail of a measure; from above, the error of its top eigenvectors.

    The measure moves toward the points that its own subspace serves worst.
    """
    rank = min(features.rank, 3 * count + 24)
    rows, rest = features.rows[:, :rank], features.rest(rank)
    mass = np.full(len(rows), 1 / len(rows))
    best = (np.inf, np.eye(rank))
    for _ in range(25 * care):
        weighted = np.sqrt(mass)[:, None] * rows
        unseen = np.linalg.svd(weighted, full_matrices=False)[2][count:].T
        squares = rest + ((rows @ unseen) ** 2).sum(1) + 1e-300
        best = min(best, (squares.max(), unseen), key=lambda pair: pair[0])
        mass *= (squares / squares.max()) ** 0.7
        mass = np.maximum(mass / mass.sum(), 1e-12)
    weighted = np.sqrt(mass / mass.sum())[:, None] * features.rows
    tail = np.linalg.norm(np.linalg.svd(weighted, compute_uv=False)[count:])

    def distance(unit: Array) -> Array:
        rows, rest = features.at(unit, rank)
        return root(rest + ((rows @ best[1]) ** 2).sum(1))

    search = (60, 2, 3) if features.is_wide else (400, 4, 6)
    highest = maximise(distance, problem.dimension, *(size * care for size in search))[
        1
    ]
    return Estimate(float(tail), highest, features.is_wide)


def measure_nodes(dimension: int, care: int) -> Array:
    """Where the measures behind a width may put their mass."""
    return probes(dimension, (100 if dimension == 1 else 210) * care)
