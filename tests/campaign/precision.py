"""Arrays of binary64, or of 256-bit Arb numbers, under one set of operations.

An array's type is its precision: `float` for binary64 and `object` for Arb.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

BITS = 256
ctx.prec = BITS

Array = Any
"""A NumPy array or a scalar, in either precision."""


def to_arb(value: Any) -> arb:
    """The nearest 256-bit number to a fraction, a decimal string or a number."""
    if isinstance(value, Fraction):
        return (arb(value.numerator) / value.denominator).mid()
    return arb(value).mid()


def wide(values: Any) -> Array:
    """The values in 256 bits."""
    return np.frompyfunc(to_arb, 1, 1)(np.asarray(values, dtype=object))


def narrow(values: Array) -> Array:
    """The values in binary64."""
    return np.asarray(values, dtype=float)


def is_wide(values: Array) -> bool:
    return np.asarray(values).dtype == object


def like(model: Array, values: Any) -> Array:
    """The values in the precision of `model`."""
    return wide(values) if is_wide(model) else narrow(values)


def elementary(name: str, quick: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """The function that is `quick` in binary64, and Arb's method `name` in 256 bits."""
    slow = np.frompyfunc(lambda value: getattr(to_arb(value), name)(), 1, 1)
    return lambda values: slow(values) if is_wide(values) else quick(values)


exp = elementary("exp", np.exp)
floor = elementary("floor", np.floor)
sqrt = elementary("sqrt", np.sqrt)


def power(base: Array, exponent: Array) -> Array:
    """Arb has no power of a ball around 0, so this takes the midpoint's."""
    return (wide(base) if is_wide(base) else base) ** exponent


def solver(gram: Array) -> Callable[[Array], Array]:
    """Solves systems with a Gram matrix. A ridge near the rounding error admits singular ones."""
    size = len(gram)
    if size == 0:
        return lambda right: right
    scale = max(narrow(gram.diagonal()).max(), 1e-100)
    if is_wide(gram):
        ridged = arb_mat((gram + wide(np.eye(size) * scale * 1e-66)).tolist())
        return lambda right: np.array(
            ridged.solve(arb_mat(right.tolist()), algorithm="approx").tolist()
        )
    return lambda right: np.linalg.solve(gram + np.eye(size) * scale * 1e-14, right)


def root(square: Array) -> Array:
    """The square root in binary64 of what only rounding can make negative."""
    return np.sqrt(np.maximum(narrow(square), 0))
