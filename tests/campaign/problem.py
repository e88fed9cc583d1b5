"""A problem as the reference sees it, and the searches and integrals over its box."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import prod

import numpy as np
from kernels import Kernel, Sides
from precision import Array, like, narrow
from scipy.special import roots_legendre
from structure import Region


@dataclass(frozen=True)
class Estimate:
    """What the reference knows of a value: it is at least `low` and at most `high`."""

    low: float = 0.0
    high: float = np.inf
    is_wide: bool = False
    """Whether it was evaluated in 256 bits."""

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.low * factor, self.high * factor, self.is_wide)


@dataclass
class Noise:
    kind: str = "exact"
    """`exact`, `bounded`, `l2`, `sd` or `covariance`."""
    level: float = 0.0
    covariance: Array = None


@dataclass
class Problem:
    sides: Sides
    kernel: Kernel
    radius: float
    norm: str
    noise: Noise = field(default_factory=Noise)
    endless: float = np.inf
    """Under a trend, an error that only samples which leave a polynomial unseen can reach."""
    categories: int = 0
    """How many the last axis has. Its side then runs over their indices."""
    region: Region | None = None

    @property
    def is_plain(self) -> bool:
        return self.endless == np.inf and not self.categories and not self.region

    @property
    def dimension(self) -> int:
        return len(self.sides)

    @property
    def norm_of_one(self) -> float:
        """The norm of the constant 1. The reference computes L2 as this times rms."""
        volume = prod(high - low for low, high in self.sides)
        return float(volume) ** 0.5 if self.norm == "L2" else 1.0

    def place(self, unit: Array) -> Array:
        """Points of the unit cube in the domain, in their own precision."""
        low, high = like(unit, self.sides).T
        x = low + (self.region.nearest(unit) if self.region else unit) * (high - low)
        if self.categories:
            x[:, -1] = like(unit, narrow(x[:, -1]).round())
        return x

    def holds(self, points: Array) -> bool:
        low, high = narrow(self.sides).T
        unit = (narrow(points) - low) / (high - low)
        is_in_box = bool(((0 <= unit) & (unit <= 1)).all())
        return is_in_box and (not self.region or self.region.holds(unit))


def tensor_grid(axis: Array, dimension: int) -> Array:
    return np.array(list(product(axis, repeat=dimension)))


@cache
def probes(dimension: int, count: int) -> Array:
    """About `count` points of the unit cube, with its corners, and denser near its boundary."""
    if dimension <= 3:
        even = np.linspace(0, 1, round(count ** (1 / dimension)))
        return tensor_grid((even + np.sin(even * np.pi / 2) ** 2) / 2, dimension)
    scattered = np.random.default_rng(0).uniform(-0.25, 1.25, (count, dimension))
    corners, middle = tensor_grid([0.0, 1.0], dimension), np.full(dimension, 0.5)
    return np.vstack([corners, middle, scattered.clip(0, 1)])


@cache
def quadrature(dimension: int, per_axis: int) -> tuple[Array, Array]:
    """Gauss and Legendre's nodes in the unit cube, and their weights, which sum to 1."""
    nodes, weights = roots_legendre(per_axis)
    return tensor_grid((nodes + 1) / 2, dimension), tensor_grid(
        weights / 2, dimension
    ).prod(1)


def integrated(value: Callable[[int], Estimate], per_axis: int) -> Estimate:
    """A value that rests on a quadrature, widened by twice its change from a coarser one."""
    fine, coarse = value(per_axis), value(per_axis * 3 // 4)
    margin = 2 * max(abs(fine.low - coarse.low), abs(fine.high - coarse.high))
    return Estimate(max(fine.low - margin, 0), fine.high + margin, fine.is_wide)


def maximise(
    function: Callable[[Array], Array],
    dimension: int,
    count: int,
    starts: int,
    rounds: int,
) -> tuple[Array, float]:
    """The highest point of the unit cube that a pattern search finds from the best probes."""
    points = probes(dimension, count)
    values = function(points)
    step = min(2 / count ** (1 / dimension), 0.5)
    chosen = []
    for _ in range(starts):
        chosen.append(points[values.argmax()])
        values = np.where(abs(points - chosen[-1]).max(1) < step, -np.inf, values)
    best = np.array(chosen)
    moves = np.vstack(
        [np.zeros(dimension), *(np.eye(dimension) * t / 2 for t in (-2, -1, 1, 2))]
    )
    for _ in range(rounds):
        trials = (best[:, None] + step * moves).clip(0, 1)
        values = function(trials.reshape(-1, dimension)).reshape(starts, -1)
        best = trials[np.arange(starts), values.argmax(1)]
        step *= 0.3 if dimension == 1 else 0.6
    return best[values.max(1).argmax()][None], float(values.max())
