"""Draws a random spec: a problem, and a few small queries about it."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import comb
from random import Random

import kernels
import numpy as np
import structure
from aims import AIMS, Aim
from kernels import Sides, decimal
from precision import Array, narrow, wide
from problem import Noise, Problem
from reference import Reference

NORMS = ["sup", "sup", "sup", "L2", "rms"]
NOISES = ["exact"] * 7 + ["bounded", "l2", "sd", "covariance"]
STRUCTURES = ["trend", "spline", "categories", "region"]
WITH_FORMULAS = ["gaussian", "matern", "sobolev", "exponential", "spline"]
WITH_FORMULAS += ["brownian", "bridge", "anchored", "korobov"]
AXES = ["x", "y"]
TARGETS = [
    "sin({c}*{t})",
    "1/(1 + {c}*{t}^2)",
    "abs({t} - 1/{c})",
    "exp(-{c}*{t})*cos(7*{t})",
    "atan({c}*({t} - 0.4))",
    "max({t}^2, 1/{c})",
]
ACTIVATIONS = ["exp(cos(t))", "1/(2 + sin(t))", "cos(t)"]


@dataclass
class Query:
    """`kind` is a query's name, after `known ` for a known function. A count may be a symbol."""

    kind: str
    neurons: int | str | None = None
    samples: int | str | None = None
    error: str | None = None
    is_given: bool = False

    def text(self, is_periodic: bool) -> str:
        samples = '"points.csv"' if self.is_given else self.samples
        fixed = "" if samples is None else f", samples = {samples}"
        activation = ", activation = phi" if is_periodic else ""
        return {
            "e1": f"e1({self.neurons})",
            "e2": f"e2({samples})",
            "width": f"width({samples})",
            "e": f"e({self.neurons}, {samples})",
            "n": f"n({self.error}{fixed})",
            "k": f"k({self.error}{fixed.replace('samples', 'given')})",
            "plan": f"plan({self.error}, cost = neurons + 3*samples)",
            "known e1": f"e1(f, {self.neurons}{activation})",
            "known n": f"n(f, {self.error}{activation})",
        }[self.kind]


@dataclass
class Spec:
    family: str
    problem: Problem
    statements: list[str]
    effort: str = "1"
    kind: str = ""
    """Its structure, or `aimed`, or nothing."""
    queries: list[Query] = field(default_factory=list)
    given: list[list[str]] = field(default_factory=list)
    mean: str = "0"
    target: str = ""
    activation: str = ""
    numbers: list[tuple[int, str]] = field(default_factory=list)
    """Values for the symbols k and eps."""

    def text(self) -> str:
        queries = [query.text(bool(self.activation)) for query in self.queries]
        return "\n".join([*self.statements, *queries, ""])

    def points_file(self) -> str:
        header = [f"x{axis + 1}" for axis in range(self.problem.dimension)]
        name = "c{}".format if self.problem.categories else str
        rows = [[*row[:-1], name(row[-1])] for row in self.given]
        return "".join(",".join(row) + "\n" for row in [header, *rows])

    def given_points(self) -> Array:
        return wide(self.given).reshape(-1, self.problem.dimension)


def draw(seed: int, index: int) -> tuple[Spec, Reference]:
    """The spec, and the reference that scaled its noise and its errors.

    Families, norms and noises cycle with coprime periods, so 990 specs in a row have every triple.
    One spec in 13 takes an aim in place of them, and one in 7 has more structure.
    """
    random = Random(f"{seed} {index}")
    if index % 13 == 12:
        return aimed(random, AIMS[index // 13 % len(AIMS)])
    family = kernels.FAMILIES[index % len(kernels.FAMILIES)]
    norm, noise = NORMS[index % len(NORMS)], NOISES[index % len(NOISES)]
    kind = random.choice(STRUCTURES) if index % 7 == 6 else ""
    if kind == "categories":
        family = random.choice(structure.CATEGORICAL)
    is_cut = kind in ("categories", "region")
    if is_cut and family == "formula(x, y)":
        family = "formula"
    # The reference has no quadrature for categories or regions.
    norm = "sup" if is_cut else norm
    many = [5, 6, 8] if norm == "sup" else [4]
    odds = [0 if is_cut else 60, 31, 6, 0 if kind else 3]
    while True:
        dimension = random.choices([1, 2, 3, random.choice(many)], odds)[0]
        sides = draw_box(random, dimension)
        if kernels.fits(family, sides):
            break
    categories = random.randint(2, 4) if kind == "categories" else 0
    if categories:
        sides[-1] = (Fraction(0), Fraction(categories - 1))
    problem = Problem(sides, kernels.draw(random, family, sides), 1, norm)
    degree = random.choice([0, 1, 1, 2]) if kind == "trend" else None
    trend = [] if degree is None else [f"trend {structure.TRENDS[degree]}"]
    if kind == "spline":
        family = kind
        problem.kernel, degree = structure.spline(random, sides)
    elif categories:
        problem.kernel = structure.on_categories(problem.kernel)
        problem.categories = categories
    elif kind == "region":
        problem.region = structure.region(random, sides)
    size = problem.kernel.diagonal(problem.place(np.full((1, dimension), 0.6)))[0]
    size = structure.size_of(problem.kernel, sides) if kind == "spline" else size
    radius, statements = state(random, problem, degree, noise != "exact")
    statements += trend
    effort = random.choices(
        ["1", "0.25", "0.03"], [4, 1, 1] if norm == "sup" else [2, 2, 2]
    )[0]
    spec = Spec(family, problem, statements, effort, kind)
    reference = Reference(problem, care=1)
    count = random.randint(1, 7 if noise != "exact" or dimension > 1 else 12)
    count += 0 if degree is None else comb(degree + dimension, degree) - 1
    if noise != "exact":
        error = reference.own_error(count, False).high / problem.norm_of_one
        # Near the error of exact samples, where both matter, and not below what binary64 sees.
        level = min(error, problem.endless / 10) * 10 ** random.uniform(-1.5, 0.5)
        level = max(level, 1e-3 * problem.radius * size**0.5)
        add_noise(random, spec, noise, level, count)
    topics = [
        samples,
        given_points,
        neurons,
        counts,
        known_function,
        formulas,
        many_samples,
    ]
    weights = [5, 4, 4, 4, 0.0, 0.0, 0.0]
    if noise == "exact":
        has_formulas = family in WITH_FORMULAS or (dimension == 1 and family == "ou")
        weights[4:] = [
            4 * (dimension <= 2 and kind in ("", "region")),
            8 * (has_formulas and not is_cut),
            1.5 * (norm == "sup"),
        ]
    random.choices(topics, weights)[0](random, spec, reference, count)
    if spec.numbers and random.random() < 0.5:
        statements.append("symbol a")
        radius = "a"
    statements.append(f"radius {radius}")
    return spec, reference


def state(
    random: Random, problem: Problem, degree: int | None, is_noisy: bool
) -> tuple[str, list[str]]:
    """Draws a radius, and frees the polynomials of this degree. Returns the radius, and the other statements."""
    radius = random.choice(
        ["1", decimal(10 ** random.uniform(-3, 4)), f"{random.randint(2, 20)}"]
    )
    problem.radius, kernel = float(radius), problem.kernel
    if degree is not None:
        scale = structure.size_of(kernel, problem.sides) ** 0.5 * problem.norm_of_one
        problem.endless = 30 * problem.radius * scale
        problem.kernel = structure.freed(kernel, problem.sides, degree, is_noisy)
    sides = [f"[{low}, {high}]" for low, high in problem.sides]
    if problem.categories:
        sides[-1] = f"{{{', '.join(f'c{i}' for i in range(problem.categories))}}}"
    return radius, [
        "domain " + " x ".join(sides),
        *([f"where {problem.region.condition}"] if problem.region else []),
        *kernel.definitions,
        f"kernel {kernel.text}",
        f"norm {problem.norm}",
        f"digits {random.choice([4, 6, 8])}",
    ]


def aimed(random: Random, aim: Aim) -> tuple[Spec, Reference]:
    if aim.share is None:
        sides = [(Fraction(0), Fraction(1))] * aim.dimension
        parts = [kernels.draw(random, name, sides) for name in aim.family.split()]
        kernel = kernels.tensor(parts) if len(parts) > 1 else parts[0]
    else:
        sides = draw_box(random, 1) * aim.dimension
        kernel = kernels.with_lengths(random, aim.family, sides, aim.share, aim.nu)
    problem = Problem(sides, kernel, 1, aim.norm)
    problem.region = structure.region(random, sides) if aim.is_region else None
    radius, statements = state(random, problem, aim.trend, False)
    statements.append(f"radius {radius}")
    if aim.trend is not None:
        statements.append(f"trend {structure.TRENDS[aim.trend]}")
    spec = Spec(aim.family, problem, statements, aim.effort, "aimed")
    reference, count = Reference(problem, care=1), random.randint(*aim.counts)
    if aim.noise != "exact":
        add_noise(random, spec, aim.noise, aim.level * problem.radius, count)
    match aim.query:
        case "formulas":
            formulas(random, spec, reference, count)
        case "known":
            known_function(random, spec, reference, count)
        case "given" | "more":
            scatter(random, spec, count)
            spec.queries = [Query("e2", is_given=True)]
            if aim.query == "more":
                spec.queries.append(more_points(random, spec, reference, 4))
        case "e1":
            spec.queries = [Query("e1", neurons=count)]
        case kind:
            spec.queries = [Query(kind, neurons=3, samples=count)]
    return spec, reference


def draw_box(random: Random, dimension: int) -> Sides:
    if random.random() < 0.35:
        return [(Fraction(0), Fraction(1))] * dimension
    scale = Fraction(random.choice(["0.01", "0.4", "0.4", "1", "1", "1", "30"]))
    starts = random.choice([[0], [0, 0, 1, 3], [-10, -3, 0, 7], [0, 2000]])
    lows = [scale * random.choice(starts) / 10 for _ in range(dimension)]
    return [(low, low + scale * random.randint(6, 22) / 10) for low in lows]


def add_noise(random: Random, spec: Spec, kind: str, level: float, count: int) -> None:
    problem, text = spec.problem, decimal(level)
    problem.noise = Noise(kind, float(text))
    words = {"bounded": "", "covariance": " l2"}.get(kind, f" {kind}")
    if kind == "covariance":
        size = count + 8
        root = np.array(
            [[random.randint(-2, 2) for _ in range(3)] for _ in range(size)]
        )
        variances = [random.randint(1, 12) / 4 for _ in range(size)]
        is_diagonal = random.random() < 0.3
        problem.noise.covariance = np.diag(variances) + (
            0 if is_diagonal else root @ root.T / 8
        )
        words += f" covariance = {variances if is_diagonal else problem.noise.covariance.tolist()}"
    spec.statements.append(f"noise {text}{words}")


def near(random: Random, error: float) -> str:
    """An error to ask for, close enough to this one that a false bound would change a count."""
    error = error if np.isfinite(error) else 0.1
    return decimal(error * random.uniform(0.95, 1.06), 3)


def samples(random: Random, spec: Spec, _: Reference, count: int) -> None:
    spec.queries = [Query("e2", samples=count), Query("width", samples=count)]
    if random.random() < 0.3:
        spec.queries.append(Query("e2", samples=random.randrange(count)))


def scatter(random: Random, spec: Spec, count: int) -> None:
    """Gives the spec points, with some on the boundary, some close together and some repeated."""
    problem, parts = spec.problem, 1000 if count < 100 else 10**5
    shares = [
        [random.randint(-parts // 10, parts + parts // 10) for _ in problem.sides]
        for _ in range(count)
    ]
    if random.random() < 0.4:
        shares.append([share + random.choice([0, 1]) for share in shares[0]])
    unit = np.clip(shares, 0, parts) / parts
    unit = problem.region.nearest(unit, 1e-3) if problem.region else unit
    spec.given = [
        [decimal(x, 12) for x in point] for point in narrow(problem.place(wide(unit)))
    ]


def more_points(random: Random, spec: Spec, reference: Reference, most: int) -> Query:
    more = reference.design(random.randint(1, most), True, spec.given_points())
    error = min(reference.error(more, True).high, spec.problem.endless)
    return Query("k", error=near(random, error), is_given=True)


def given_points(random: Random, spec: Spec, reference: Reference, count: int) -> None:
    scatter(random, spec, count)
    spec.queries = [Query("e2", is_given=True)]
    if random.random() < 0.4:
        spec.queries.append(
            Query("e", neurons=random.randint(1, count + 1), is_given=True)
        )
    elif random.random() < 0.5:
        spec.queries.append(more_points(random, spec, reference, 2))


def neurons(random: Random, spec: Spec, _: Reference, count: int) -> None:
    few = min(random.randint(1, count), 6)
    spec.queries = [Query("e1", neurons=few), Query("e", neurons=few, samples=count)]


def counts(random: Random, spec: Spec, reference: Reference, count: int) -> None:
    count = min(count, 6 if spec.problem.is_plain else 12)
    kind = random.choice(["k", "k", "k", "n", "n", "plan"])
    fixed = count + 1 if kind == "n" and random.random() < 0.5 else None
    error = reference.own_error(count, kind != "n" or fixed is not None).high
    if spec.problem.noise.kind == "exact" and random.random() < 0.6:
        error = reference.width(count).high
    spec.queries = [Query(kind, samples=fixed, error=near(random, error))]


def known_function(random: Random, spec: Spec, _: Reference, count: int) -> None:
    sides = spec.problem.sides
    factors = [
        random.choice(TARGETS).format(
            c=random.randint(2, 9), t=f"(({axis} - ({low}))/({high - low}))"
        )
        for axis, (low, high) in zip(AXES, sides)
    ]
    spec.target, spec.mean = " * ".join(factors), random.choice(["0", "0", "0.3"])
    spec.statements += [
        f"function f({', '.join(AXES[: len(sides)])}) = {spec.target}",
        f"mean {spec.mean}",
    ]
    if random.random() < 0.15:
        spec.activation = random.choice(ACTIVATIONS)
        spec.statements.append(f"function phi(t) = {spec.activation}")
    spec.queries = [Query("known e1", neurons=count % 5)]
    if len(sides) == 1 and not spec.activation and random.random() < 0.25:
        error = decimal(random.uniform(0.1, 0.4) * spec.problem.norm_of_one)
        spec.queries = [Query("known n", error=error)]


def formulas(random: Random, spec: Spec, reference: Reference, count: int) -> None:
    """Queries with symbols. The same count as a number gives the reference a good design."""
    spec.statements.append("symbol k, eps")
    spec.queries = [
        Query("e2", samples=count),
        Query(random.choice(["e2", "width"]), samples="k"),
        Query("e1", neurons="k"),
        Query(random.choice(["k", "n"]), error="eps"),
    ]
    larger = random.randint(13, 28)
    spec.numbers = [(k, near(random, reference.width(k).high)) for k in (count, larger)]


def many_samples(random: Random, spec: Spec, _: Reference, count: int) -> None:
    """Errors that need more than 53 bits, or enough samples for lattices, pieces and grids."""
    is_few = random.random() < 0.5
    count = random.randint(14, 28) if is_few else random.randint(101, 260)
    spec.effort = "0.25" if is_few else "0.02"
    spec.queries = [Query("e2", samples=count)]
