"""Random kernels, each with its spelling in a spec and its value as docs/kernels.md defines it."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import comb, factorial, prod
from random import Random

import numpy as np
import profiles
from expression import evaluate
from flint import arb
from precision import Array, elementary, exp, floor, like, power, sqrt

Sides = list[tuple[Fraction, Fraction]]
Axes = list[Array]

RADIAL = ["gaussian", "matern", "exponential", "imq", "wendland", "formula"]
BASIC = [*RADIAL, "ou", "brownian", "bridge", "sobolev", "anchored", "korobov"]
BASIC += ["periodic"]
FAMILIES = [*BASIC, "multiple", "sum", "product", "tensor", "formula(x, y)"]

RADIAL_FORMULAS = [
    "1/(1 + r^2)",
    "exp(-r)",
    "(1 + r)*exp(-r)",
    "exp(-r*sqrt(r))",
    "2/cosh(r)",
    "1/(1 + r)^2",
    "3*exp(-r^2) + 1",
]
PAIR_FORMULAS = [
    "exp(x*y/4)",
    "exp(-abs(x - y))*(1 + x^2)*(1 + y^2)",
    "exp(-4*(x - y)^2)*cos(3*(x - y))",
    "min(exp(x), exp(y))",
    "1/(1 + 9*(x - y)^2) + x*y",
]


@dataclass
class Kernel:
    text: str
    value: Callable[[Axes, Axes], Array]
    definitions: tuple[str, ...] = ()
    """The `function` statements that `text` needs."""

    def matrix(self, x: Array, y: Array) -> Array:
        """K between the rows of x and those of y."""
        return self.value(
            [axis[:, None] for axis in x.T], [axis[None, :] for axis in y.T]
        )

    def diagonal(self, x: Array) -> Array:
        return self.value(list(x.T), list(x.T))


def decimal(value: float | Fraction, digits: int = 2) -> str:
    return f"{float(value):.{digits}g}"


def fits(family: str, sides: Sides) -> bool:
    """Whether the family is defined on the box, and the reference can evaluate it there."""
    lowest, highest = min(low for low, _ in sides), max(high for _, high in sides)
    is_small = -4 <= lowest and highest <= 4
    return {
        "brownian": lowest >= 0,
        "anchored": lowest >= 0,
        "bridge": lowest >= 0 and highest <= 1,
        "sobolev": is_small,
        "korobov": all(high - low <= 1.5 for low, high in sides),
        "tensor": len(sides) > 1,
        "formula(x, y)": len(sides) == 1 and is_small,
    }.get(family, True)


def draw(random: Random, family: str, sides: Sides) -> Kernel:
    if family in RADIAL or family == "ou":
        return with_lengths(random, family, sides)
    if family == "sobolev":
        s = Fraction(len(sides), 2) + Fraction(
            random.choice(["1/2", "4/5", "1", "3/2", "5/2"])
        )
        profile = profiles.sobolev(s, len(sides))
        return Kernel(
            f"sobolev(s = {s})",
            lambda x, y: profile(sqrt(sum((a - b) * (a - b) for a, b in zip(x, y)))),
        )
    if family == "periodic":
        return periodic(random, sides)
    if family == "formula(x, y)":
        body, name = random.choice(PAIR_FORMULAS), f"g{random.randrange(10**6)}"
        return Kernel(
            f"formula({name})",
            lambda x, y: evaluate(body, x=x[0], y=y[0]),
            (f"function {name}(x, y) = {body}",),
        )
    if family in BASIC:
        text, factor = one_axis(random, family)
        return Kernel(text, lambda x, y: prod(map(factor, x, y)))
    return combination(random, family, sides)


def periodic(random: Random, sides: Sides) -> Kernel:
    periods = [decimal((high - low) * random.uniform(0.6, 3)) for low, high in sides]
    length, sin = decimal(random.uniform(0.6, 2.5)), elementary("sin", np.sin)

    def value(x: Axes, y: Axes) -> Array:
        waves = [
            sin((a - b) * like(a, arb.pi()) / like(a, Fraction(period)))
            for a, b, period in zip(x, y, periods)
        ]
        square = sum(wave * wave for wave in waves)
        return exp(-2 * square / like(x[0], Fraction(length) ** 2))

    return Kernel(f"periodic([{', '.join(periods)}], {length})", value)


def with_lengths(
    random: Random,
    family: str,
    sides: Sides,
    share: float | None = None,
    nu: str | None = None,
) -> Kernel:
    """Each length is about `share` times its side. It and Matérn's `nu` are drawn unless they are given."""
    share = share or (
        10 ** random.uniform(-0.9, 0.3)
        * len(sides) ** 0.7
        * (2 if family == "wendland" else 1)
    )
    lengths = [
        decimal(share * (high - low) * random.uniform(0.7, 1.4)) for low, high in sides
    ]
    length = f"length = [{', '.join(lengths)}]"
    if len(sides) == 1 or random.random() < 0.5:
        lengths, length = [lengths[0]] * len(sides), f"length = {lengths[0]}"

    def gaps(x: Axes, y: Axes) -> Axes:
        return [(a - b) / like(a, Fraction(unit)) for a, b, unit in zip(x, y, lengths)]

    if family == "ou":
        return Kernel(f"ou({length})", lambda x, y: exp(-sum(map(abs, gaps(x, y)))) / 2)
    arguments, profile, definitions = radial(random, family, len(sides), nu)
    return Kernel(
        f"{family}({arguments}{length})",
        lambda x, y: profile(sqrt(sum(gap * gap for gap in gaps(x, y)))),
        definitions,
    )


def radial(
    random: Random, family: str, dimension: int, stated: str | None
) -> tuple[str, Callable[[Array], Array], tuple[str, ...]]:
    """The arguments before the length, the function of r, and the statements that they need."""
    if family == "matern":
        orders = [
            "1/2",
            "3/2",
            "3/2",
            "5/2",
            "5/2",
            "7/2",
            "1",
            "2",
            "0.4",
            "1.3",
            "6.2",
        ]
        nu = Fraction(stated or random.choice(orders))
        return f"nu = {nu}, ", profiles.matern(nu), ()
    if family == "wendland":
        order = random.randrange(4)
        return f"order = {order}, ", lambda r: wendland(order, dimension, r), ()
    if family == "formula":
        body, name = random.choice(RADIAL_FORMULAS), f"g{random.randrange(10**6)}"
        return (
            f"{name}, ",
            lambda r: evaluate(body, r=r),
            (f"function {name}(r) = {body}",),
        )
    simple = {
        "gaussian": lambda r: exp(-r * r / 2),
        "exponential": lambda r: exp(-r),
        "imq": lambda r: 1 / sqrt(1 + r * r),
    }
    return "", simple[family], ()


def wendland(order: int, dimension: int, r: Array) -> Array:
    m = dimension // 2 + order + 1
    coefficients = [
        [1],
        [1, m + 1],
        [3, 3 * (m + 2), (m + 1) * (m + 3)],
        [15, 15 * (m + 3), 6 * m * m + 36 * m + 45, (m + 1) * (m + 3) * (m + 5)],
    ][order]
    polynomial = (
        sum(c * power(r, j) for j, c in enumerate(coefficients)) / coefficients[0]
    )
    return power((1 - r + abs(1 - r)) / 2, m + order) * polynomial


def one_axis(
    random: Random, family: str
) -> tuple[str, Callable[[Array, Array], Array]]:
    """The spelling of a product over the axes, and its factor."""
    if family == "brownian":
        return family, np.minimum
    if family == "bridge":
        return family, lambda x, y: np.minimum(x, y) - x * y
    if family == "anchored":
        s = random.randint(1, 4)

        def integral(x: Array, y: Array) -> Array:
            least, gap = np.minimum(x, y), abs(x - y)
            terms = (
                comb(s - 1, j) * power(gap, s - 1 - j) * power(least, s + j) / (s + j)
                for j in range(s)
            )
            return sum(terms) / factorial(s - 1) ** 2

        return f"anchored(s = {s})", integral
    alpha = Fraction(random.choice(["1", "2", "3", "3/2", "0.9", "2.2"]))
    profile = profiles.korobov(alpha)
    return f"korobov(alpha = {alpha})", lambda x, y: profile(
        abs(x - y - floor(x - y + 0.5))
    )


def tensor(parts: list[Kernel]) -> Kernel:
    return Kernel(
        f"tensor({', '.join(factor.text for factor in parts)})",
        lambda x, y: prod(factor.value([a], [b]) for factor, a, b in zip(parts, x, y)),
        sum((factor.definitions for factor in parts), ()),
    )


def combination(random: Random, family: str, sides: Sides) -> Kernel:
    def part(box: Sides) -> Kernel:
        return draw(
            random, random.choice([name for name in BASIC if fits(name, box)]), box
        )

    if family == "tensor":
        return tensor([part([side]) for side in sides])
    first, weight = part(sides), decimal(10 ** random.uniform(-1.5, 1.5))
    scaled = Kernel(
        f"{weight} * {first.text}",
        lambda x, y: first.value(x, y) * like(x[0], Fraction(weight)),
        first.definitions,
    )
    if family == "multiple":
        return scaled
    second = part(sides)
    sign, join = ("+", np.add) if family == "sum" else ("*", np.multiply)
    return Kernel(
        f"{scaled.text} {sign} {second.text}",
        lambda x, y: join(scaled.value(x, y), second.value(x, y)),
        first.definitions + second.definitions,
    )
