"""What makes a problem more than a kernel on a box: a trend, a spline, categories or a region."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement
from math import prod
from random import Random

import numpy as np
from flint import arb
from kernels import Axes, Kernel, Sides
from precision import Array, elementary, is_wide, like, narrow, power, sqrt

TRENDS = ["constant", "linear", "quadratic"]
SPLINES = {"linear": 1, "thinplate": 2, "cubic": 3, "quintic": 5}
CATEGORICAL = ["gaussian", "matern", "exponential", "imq", "ou"]

log = elementary("log", np.log)


def corners(sides: Sides) -> Array:
    return narrow(sides).T


def size_of(kernel: Kernel, sides: Sides) -> float:
    """About the largest value of the kernel on the box."""
    low, high = corners(sides)
    line = low + np.linspace(0, 1, 7)[:, None] * (high - low)
    return float(abs(kernel.matrix(line, line)).max())


def freed(kernel: Kernel, sides: Sides, degree: int, is_noisy: bool) -> Kernel:
    """The kernel plus a huge multiple of the polynomials' own, which makes them nearly free.

    With exact samples the multiple is 10³⁰ in 256 bits. Weights against noise come from binary64, so
    there both precisions have the same one.
    """
    size = size_of(kernel, sides)
    monomials = [
        axes
        for order in range(degree + 1)
        for axes in combinations_with_replacement(range(len(sides)), order)
    ]

    def centred(x: Axes) -> Axes:
        return [
            (a - like(a, (low + high) / 2)) / like(a, (high - low) / 2)
            for a, (low, high) in zip(x, sides)
        ]

    def value(x: Axes, y: Axes) -> Array:
        products = [a * b for a, b in zip(centred(x), centred(y))]
        free = sum(prod(products[axis] for axis in axes) for axes in monomials)
        weight = size * (1e30 if is_wide(x[0]) and not is_noisy else 1e6)
        return kernel.value(x, y) + like(x[0], weight) * free

    return replace(kernel, value=value)


def spline(random: Random, sides: Sides) -> tuple[Kernel, int]:
    """A spline as docs/kernels.md defines it, and the degree of its trend."""
    d = len(sides)
    order = d // 2 + random.choice([1, 1, 2])
    text, beta, degree = f"polyharmonic({order})", 2 * order - d, order - 1
    if random.random() < 0.5:
        text, beta = random.choice(list(SPLINES.items()))
        degree = beta // 2
    m, pi = arb(beta + d) / 2, arb.pi()
    factor = (-1) ** (beta // 2 + 1) / (
        4**m * pi ** (arb(d) / 2) * m.gamma() * (1 + arb(beta) / 2).gamma()
    )
    diagonal = sum((high - low) ** 2 for low, high in sides)

    def value(x: Axes, y: Axes) -> Array:
        square = sum((a - b) * (a - b) for a, b in zip(x, y))
        square = abs(square) + like(x[0], diagonal / 10**200)
        if beta % 2:
            return like(x[0], factor * pi) * power(sqrt(square), beta)
        logarithm = log(square / like(x[0], diagonal))
        return like(x[0], factor) * power(square, beta // 2) * logarithm

    return Kernel(text, value), degree


def on_categories(kernel: Kernel) -> Kernel:
    """A stationary kernel whose last axis holds indices, of which any two are 1 apart."""

    def value(x: Axes, y: Axes) -> Array:
        apart = like(x[0], (abs(narrow(x[-1] - y[-1])) > 0.5) * 1.0)
        return kernel.value([*x[:-1], apart], [*y[:-1], 0 * apart])

    return replace(kernel, value=value)


@dataclass
class Region:
    """A part of the unit cube that holds the segment from `centre` to each of its points."""

    condition: str
    centre: float
    """The same on each axis."""
    gauge: Callable[[Array], Array]
    """For offsets from the centre, as rows. It is 1 on the boundary, and grows in proportion."""

    def nearest(self, unit: Array, room: float = 1e-12) -> Array:
        """Points outside move toward the centre, until they are just inside."""
        excess = self.gauge(narrow(unit) - self.centre) * (1 + room)
        centre = like(unit, self.centre)
        return centre + (unit - centre) / like(unit, np.maximum(excess, 1)[:, None])

    def holds(self, unit: Array) -> bool:
        return bool((self.gauge(unit - self.centre) <= 1 + 1e-9).all())


def region(random: Random, sides: Sides) -> Region:
    """An ellipsoid, a simplex, or the box without one corner."""
    d = len(sides)
    shares = [
        f"(x{axis + 1} - ({low}))/({high - low})"
        for axis, (low, high) in enumerate(sides)
    ]
    shape = random.randrange(3)
    if shape == 0:
        return Region(
            " + ".join(f"(2*{share} - 1)^2" for share in shares) + " <= 1",
            0.5,
            lambda offsets: 2 * np.linalg.norm(offsets, axis=1),
        )
    if shape == 1:
        return Region(
            " + ".join(shares) + " <= 1",
            0.5 / d,
            lambda offsets: 2 * offsets.sum(1),
        )
    cut = Fraction(random.randint(4, 7), 10)
    return Region(
        f"min({shares[0]}, {shares[1]}) <= {cut}",
        0.25,
        lambda offsets: offsets[:, :2].min(1) / (float(cut) - 0.25),
    )
