"""What the reference can compute or find for one problem, in the problem's own units."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import mean_square
import numpy as np
import sup_norm
from features import Features
from mean_square import Operator
from precision import Array, narrow, wide
from problem import Estimate, Noise, Problem, integrated
from samples import Samples

MOST_POINTS = 640
MOST_OWN_POINTS = 30
NODES_PER_AXIS = {1: 120, 2: 16, 3: 6, 4: 4}
WIDE_NODES_PER_AXIS = {1: 44, 2: 11, 3: 5, 4: 3}


class Reference:
    """`care` multiplies the effort of every search and the nodes of every quadrature."""

    def __init__(self, problem: Problem, care: int) -> None:
        self.problem, self.care = problem, care
        self.operator = cache(lambda size, is_wide: Operator(problem, size, is_wide))
        self.width = cache(self.find_width)
        self.own_error = cache(self.find_own_error)
        self.errors: dict[tuple[bytes, int, bool], Estimate] = {}

    def in_units(self, estimate: Estimate) -> Estimate:
        problem = self.problem
        found = estimate.times(problem.radius * problem.norm_of_one)
        # The huge multiple that stands for a trend takes half of the 256 bits.
        if found.low < 1e-14 * problem.endless < np.inf:
            found = replace(found, low=0.0)
        # The search for a maximum stalls just short of a region's corners.
        return replace(found, high=found.high * 1.001) if problem.region else found

    def by_quadrature(
        self, value: Callable[[Operator], Estimate], samples: Samples | None = None
    ) -> Estimate:
        """A root mean square: in binary64 where that resolves it, or else in 256 bits."""
        dimension = self.problem.dimension

        def attempt(is_wide: bool) -> tuple[Estimate, bool]:
            nodes = (WIDE_NODES_PER_AXIS if is_wide else NODES_PER_AXIS)[dimension]
            per_axis = round(nodes * self.care ** (1.5 / dimension))
            found = integrated(lambda n: value(self.operator(n, is_wide)), per_axis)
            return found, is_wide or self.operator(per_axis, False).resolves(found.high)

        is_exact = samples is None or samples.kind == "exact"
        found, is_resolved = attempt(is_wide=False)
        if is_exact and not (
            is_resolved and (samples is None or samples.is_resolved())
        ):
            return attempt(is_wide=True)[0]
        return found if is_resolved else Estimate()

    def error(self, points: Array, is_noisy: bool, repeats: int = 1) -> Estimate:
        """The least worst-case error from samples at the points, which are in 256 bits."""
        if len(np.unique(narrow(points), axis=0)) > MOST_POINTS:
            return Estimate()
        is_noisy = is_noisy and self.problem.noise.kind != "exact"
        key = (narrow(points).tobytes(), repeats, is_noisy)
        if key not in self.errors:
            problem = self.problem if is_noisy else replace(self.problem, noise=Noise())
            samples = Samples.of(problem, points, repeats)
            if problem.norm == "sup":
                found = sup_norm.design_error(problem, samples, self.care)
            elif len(samples.points) <= mean_square.MODES:
                found = self.by_quadrature(lambda at: at.design_error(samples), samples)
            else:
                found = Estimate()
            self.errors[key] = self.in_units(found)
        return self.errors[key]

    @cached_property
    def nodes(self) -> Array:
        return sup_norm.measure_nodes(self.problem.dimension, self.care)

    @cached_property
    def features(self) -> Features:
        return Features(self.problem, self.nodes, len(self.nodes))

    def find_width(self, count: int) -> Estimate:
        if count > MOST_OWN_POINTS:
            return Estimate()
        if self.problem.norm != "sup":
            return self.in_units(self.by_quadrature(lambda at: at.width(count)))
        features = self.features
        if not features.resolves(count):
            features = Features(
                self.problem, wide(self.nodes), count + 6 * self.problem.dimension
            )
        return self.in_units(sup_norm.width(self.problem, features, count, self.care))

    def design(self, count: int, is_noisy: bool, given: Array) -> Array:
        """Good points after the given ones. Each in turn moves to where it removes most variance."""
        problem = self.problem
        x = np.vstack([narrow(given), problem.place(self.nodes)])
        gram = problem.kernel.matrix(x, x)
        ridge = (
            1e-13 * gram.max() + is_noisy * (problem.noise.level / problem.radius) ** 2
        )
        mass = np.ones(len(x))
        held, chosen = list(range(len(given))), list[int]()
        for _ in range(3 * count):
            chosen = chosen[1:] if len(chosen) == count else chosen
            rows = gram[held + chosen]
            system = rows[:, held + chosen] + ridge * np.eye(len(rows))
            left = gram - rows.T @ np.linalg.solve(system, rows)
            variance = np.maximum(left.diagonal(), 0) + ridge
            gains = (mass @ left**2 / variance)[len(given) :]
            chosen.append(len(given) + int(gains.argmax()))
        return np.vstack(
            [given, problem.place(wide(self.nodes[np.array(chosen, int) - len(given)]))]
        )

    def find_own_error(self, count: int, is_noisy: bool) -> Estimate:
        """The error of the reference's own design. Many noisy samples repeat a few points."""
        repeats_help = is_noisy and self.problem.noise.kind in ("l2", "sd")
        distinct = min(count, 16 if is_noisy else MOST_OWN_POINTS)
        if count > 4 * distinct and not is_noisy:
            return Estimate()
        points = self.design(
            distinct, is_noisy, wide(np.zeros((0, self.problem.dimension)))
        )
        return self.error(
            points, is_noisy, count // distinct if repeats_help and count else 1
        )
