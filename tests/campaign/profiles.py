"""The kernels that are special functions of a distance: Matérn's, Sobolev's and Korobov's."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, arb_poly, ctx
from precision import BITS, Array, is_wide, narrow, to_arb, wide

# Two of the series have poles that cancel at some orders. Moving the order by NUDGE avoids them,
# and SERIES_BITS pay for the cancellation.
NUDGE = Fraction(1, 2**BITS)
SERIES_BITS = 3 * BITS

PIECES_PER_OCTAVE = 4
OCTAVES = 64
NODES = np.polynomial.chebyshev.chebpts1(12)


class Profile:
    """A function of r ≥ 0. Binary64 reads it from polynomial pieces, fitted when first needed."""

    def __init__(self, at_zero: arb, beyond: Callable[[arb], arb]) -> None:
        self.at_zero = at_zero
        self.exact = np.frompyfunc(
            lambda r: beyond(r.mid()).mid() if r.mid() > 0 else at_zero, 1, 1
        )
        self.table = np.full((len(NODES), 2 * OCTAVES * PIECES_PER_OCTAVE), np.nan)

    def __call__(self, r: Array) -> Array:
        if is_wide(r):
            return self.exact(r)
        is_zero = r < 2.0**-OCTAVES
        mantissa, exponent = np.frexp(np.where(is_zero, 0.25, r))
        place = (2 * mantissa - 1) * PIECES_PER_OCTAVE
        part = place.astype(int)
        piece = (exponent + OCTAVES) * PIECES_PER_OCTAVE + part
        for missing in np.unique(piece[np.isnan(self.table[0][piece])]):
            self.fit(int(missing))
        local = 2 * (place - part) - 1
        total = np.zeros_like(local)
        for coefficients in self.table:
            total *= local
            total += coefficients[piece]
        return np.where(is_zero, float(self.at_zero), total)

    def fit(self, piece: int) -> None:
        octave, part = divmod(piece, PIECES_PER_OCTAVE)
        mantissas = (1 + (part + (wide(NODES) + 1) / 2) / PIECES_PER_OCTAVE) / 2
        values = narrow(self.exact(mantissas * 2.0 ** (octave - OCTAVES)))
        self.table[:, piece] = np.linalg.solve(np.vander(NODES), values)


@cache
def matern(nu: Fraction) -> Profile:
    order = to_arb(nu)
    factor, stretch = 2 ** (1 - order) / order.gamma(), (2 * order).sqrt()

    def value(r: arb) -> arb:
        s = (stretch * r).mid()
        with ctx.workprec(BITS + 3 * int(min(float(s), BITS))):
            return factor * s**order * s.bessel_k(order)

    return Profile(arb(1), value)


@cache
def sobolev(smoothness: Fraction, dimension: int) -> Profile:
    """The inverse transform of 1/(1 + |ω|^(2s)) for r ≤ 20, by the residues of its Mellin transform.

    One series integrates the Bessel function's powers against the density. The other transforms
    the terms of |ω|^(-2s) - |ω|^(-4s) + ...
    """
    terms = 130
    with ctx.workprec(SERIES_BITS):
        s, half, pi = to_arb(smoothness + NUDGE), arb(dimension) / 2, arb.pi()
        even = arb_poly(
            [
                (-1) ** m
                * pi
                / (s * ((half + m) / s).sin_pi())
                / ((4 * pi) ** half * arb(4) ** m * arb.fac_ui(m) * (half + m).gamma())
                for m in range(terms)
            ]
        )
        powers = [s * (j + 1) for j in range(int(terms / smoothness) + 1)]
        singular = arb_poly(
            [
                (-1) ** j * (half - t).gamma() / (4**t * pi**half * t.gamma())
                for j, t in enumerate(powers)
            ]
        )

    def value(r: arb) -> arb:
        with ctx.workprec(SERIES_BITS):
            power = r ** (2 * s)
            return even(r * r) + singular(power) * power / r**dimension

    return Profile(even[0], value)


@cache
def korobov(alpha: Fraction) -> Profile:
    """1 + 2 Σ cos(2πhr)/h^(2α) for r ≤ 1/2, by the polylogarithm's expansion about r = 0."""
    with ctx.workprec(SERIES_BITS):
        s, pi = to_arb(2 * alpha + NUDGE), arb.pi()
        even = arb_poly(
            [
                (-1) ** m * (s - 2 * m).zeta() / arb.fac_ui(2 * m)
                for m in range(BITS // 2)
            ]
        )
        singular = pi / (2 * s.gamma() * (s / 2).cos_pi())

    def value(r: arb) -> arb:
        with ctx.workprec(SERIES_BITS):
            angle = 2 * pi * r
            return 1 + 2 * (even(angle * angle) + singular * angle ** (s - 1))

    return Profile(1 + 2 * even[0], value)
