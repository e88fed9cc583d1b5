"""Test functions of the unit cube, which take a point in each row."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

Array = NDArray[np.float64]


def wing_weight(unit: Array) -> Array:
    """The weight of a light aircraft's wing, after Forrester, Sóbester and Keane (2008)."""
    ranges: list[tuple[float, float]] = [
        (150, 200),
        (220, 300),
        (6, 10),
        (-10, 10),
        (16, 45),
    ]
    ranges += [(0.5, 1), (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08)]
    x = qmc.scale(unit, *np.transpose(ranges)).T
    cosine = np.cos(np.radians(x[3]))
    factors = [x[0], x[1], x[2] / cosine**2, x[4], x[5], 100 * x[6] / cosine]
    powers = [0.758, 0.0035, 0.6, 0.006, 0.04, -0.3]
    product = np.prod([f**p for f, p in zip(factors, powers, strict=True)], axis=0)
    return np.asarray(0.036 * product * (x[7] * x[8]) ** 0.49 + x[0] * x[9])


def borehole(unit: Array) -> Array:
    """The flow of water through a borehole, after Harper and Gupta (1983)."""
    least = [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855]
    most = [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045]
    x = qmc.scale(unit, least, most).T
    spread = np.log(x[1] / x[0])
    resistance = spread / x[2] + spread / x[4] + 2 * x[6] / (x[0] ** 2 * x[7])
    return np.asarray(2 * np.pi * (x[3] - x[5]) / resistance)


def friedman(unit: Array) -> Array:
    """Friedman's (1991), in which five inputs matter."""
    x = unit.T
    wave = 10 * np.sin(np.pi * x[0] * x[1])
    return np.asarray(wave + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4])
