"""Turns each end of each result into a comparison with the reference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import networks
import numpy as np
from expression import evaluate
from precision import Array, like, wide
from problem import Estimate
from reference import Reference
from specs import AXES, Query, Spec

Json = dict[str, Any]

ROUNDING = 1e-9
"""The share that is allowed for the reference's own rounding, and for that of listed designs."""

# These rules bound the width, so their ends must stay below the error of any subspace too.
WIDTH_RULES = {
    "a formula for the spectrum",
    "disjoint bumps",
    "eigenvalue tail",
    "eigenvalue tail of a product measure",
    "operator eigenvalue",
    "spectral density",
    "spectral tail",
}

SYNONYMS = {"anchored(s = 1)": "brownian", "sobolev(s = 1)": "ou(length = 1)"}


@dataclass(frozen=True)
class Check:
    """An end that claims that some error is at least, or at most, `claimed`."""

    kind: str
    side: str
    query: str
    rule: str
    claimed: float
    known: Estimate

    @property
    def slack(self) -> float:
        """The factor by which the end could move inward unnoticed. Below 1 it is violated."""
        if self.side == "lower":
            return self.known.high / self.claimed if self.claimed > 0 else np.inf
        return self.claimed / self.known.low if self.known.low > 0 else np.inf

    @property
    def is_violated(self) -> bool:
        return not self.slack >= 1 - ROUNDING


def least(estimates: list[Estimate]) -> Estimate:
    return min(estimates, key=lambda estimate: estimate.high, default=Estimate())


class Oracles:
    def __init__(
        self, spec: Spec, reference: Reference, results: list[Json], steps: list[Json]
    ):
        self.spec, self.problem, self.reference = spec, spec.problem, reference
        self.results, self.steps = results, steps
        self.no_points = wide(np.zeros((0, self.problem.dimension)))

    def checks(self) -> Iterator[Check]:
        for query, result in zip(self.spec.queries, self.results, strict=True):
            is_formula = "k" in (query.neurons, query.samples) or query.error == "eps"
            kind = (
                "formula"
                if is_formula
                else query.kind + ", given points" * query.is_given
            )
            for count, error in self.spec.numbers if is_formula else [(0, "1")]:
                values = wide([self.problem.radius, count, Fraction(error)])
                names = dict(zip(["a", "k", "eps"], values))
                if not evaluate(result.get("valid_for", "0 < 1"), **names):
                    continue
                ends = [
                    float(evaluate(result[end], **names)) for end in ("lower", "upper")
                ]
                assert ends[0] <= ends[1], f"the ends of {result['query']} cross"
                numeric = replace(
                    query,
                    neurons=count if query.neurons == "k" else query.neurons,
                    samples=count if query.samples == "k" else query.samples,
                    error=error if query.error == "eps" else query.error,
                )
                for side, claimed, known in self.comparisons(numeric, result, *ends):
                    yield Check(
                        kind,
                        side,
                        result["query"],
                        result[f"{side}_by"],
                        claimed,
                        known,
                    )

    def comparisons(
        self, query: Query, result: Json, lower: float, upper: float
    ) -> Iterator[tuple[str, float, Estimate]]:
        """A count's ends are claims on the error with one fewer than the lower, and with the upper."""
        if query.error is None:
            lower = self.problem.endless if lower == np.inf else lower
            yield "lower", lower, self.attained(query, result)
            yield "upper", upper, self.unavoidable(query, result)
            return
        error = float(query.error)
        if query.kind == "plan":
            # The pair of k neurons and k samples costs 4k.
            if lower > 0:
                cheaper = int(min(np.ceil(lower / 4) - 1, 12))
                yield "lower", error, self.attained(Query("e", cheaper, cheaper), {})
            if "samples" in result:
                neurons, samples = result["neurons"], result["samples"]
                assert neurons + 3 * samples <= upper, (
                    "a plan costs more than its upper end"
                )
                yield (
                    "upper",
                    error,
                    self.unavoidable(Query("e", neurons, samples), result),
                )
            return
        if lower > 0:
            fewer = self.error_query(query, int(lower) - 1 if lower < np.inf else 12)
            yield "lower", error, self.attained(fewer, result)
        if upper < np.inf:
            yield (
                "upper",
                error,
                self.unavoidable(self.error_query(query, int(upper)), result),
            )

    def error_query(self, query: Query, count: int) -> Query:
        """The error whose inverse the query is. With given points, `samples` counts the new ones."""
        if query.kind == "k":
            return Query("e2", samples=count, is_given=query.is_given)
        if query.kind == "known n":
            return Query("known e1", neurons=count)
        return Query("e1" if query.samples is None else "e", count, query.samples)

    def design(self, result: Json) -> Array:
        points = wide(result["design"]).reshape(-1, self.problem.dimension)
        assert self.problem.holds(points), "a point is outside"
        return points

    def unavoidable(self, query: Query, result: Json) -> Estimate:
        """For an upper end: the error of what it lists, or else one that nothing beats."""
        reference, rule = self.reference, result["upper_by"]
        if query.kind == "known e1":
            network = result.get("network", {"terms": 0})
            assert network["terms"] <= query.neurons, "too many neurons are listed"
            return self.network_error(network)
        if query.is_given and query.samples is None:
            return reference.error(self.spec.given_points(), True)
        if query.kind == "e1" and (exact := self.exact_e1(query)):
            return exact
        count = int((query.neurons if query.kind == "e1" else query.samples) or 0)
        if "merged pair" in rule:
            return self.pairs_error(count) if query.kind == "e1" else Estimate()
        count += query.is_given * len(self.spec.given)
        if "design" in result:
            points = self.design(result)
            assert len(points) <= count, "too many points are listed"
        elif rule.startswith(("the kernel's peak", "the trivial bound")):
            points = self.no_points
        elif (
            query.kind == "e1"
            and re.search("greedy|closed form", rule)
            and self.problem.norm == "sup"
        ):
            # Neurons that adapt to the function may beat the width.
            return Estimate()
        else:
            return reference.width(count)
        # Greedy neurons divide the error of m exact samples by √(n - m + 1).
        added = re.search(r"then (\d+) greedy$", rule) if query.kind == "e1" else None
        error = reference.error(points, query.kind in ("e2", "e"))
        return error.times((count - len(points) + 1) ** -0.5 if added else 1)

    def pairs_error(self, neurons: int) -> Estimate:
        """Values and gradients are nearly the samples at d + 1 close points."""
        witnesses = [step["rule"].get("Pairs") for step in self.steps]
        witnesses = [own for own in witnesses if own and int(own["neurons"]) == neurons]
        if not witnesses:
            return Estimate()
        centres, d = np.array(witnesses[0]["points"]["rows"]), self.problem.dimension
        steps = np.vstack([np.zeros(d), 1e-7 * np.eye(d)])
        unit = (centres[:, None] + steps).reshape(-1, d)
        error = self.reference.error(self.problem.place(wide(unit)), False)
        return error.times((neurons - 2 * len(centres) + 1) ** -0.5)

    def attained(self, query: Query, result: Json) -> Estimate:
        """For a lower end: the least error that the reference can reach."""
        neurons, samples = int(query.neurons or 0), int(query.samples or 0)
        if query.kind == "known e1":
            return self.best_for_target(neurons, result)
        if query.kind == "e1":
            return self.exact_e1(query) or self.best_neurons(neurons, result)
        if query.kind == "width":
            return least(
                [self.reference.width(samples), self.best_samples(samples, False, {})]
            )
        if query.is_given:
            points = self.reference.design(
                min(samples, 20), True, self.spec.given_points()
            )
            informed = self.reference.error(points, True)
            if query.kind == "e2" or "worst point" in result["lower_by"]:
                return informed
        else:
            informed = self.best_samples(samples, True, result)
        # A lower end on e(n, k) is one on e1(n) or on e2(k).
        if query.kind == "e":
            fitted = self.attained(Query("e1", neurons), result)
            return max(informed, fitted, key=lambda estimate: estimate.high)
        return informed

    def best_samples(self, count: int, is_noisy: bool, result: Json) -> Estimate:
        """The best of the listed designs, the reference's own, and for a width rule its subspace."""
        reference = self.reference
        listed = [self.design(other) for other in self.results if "design" in other]
        fitting = sorted(
            (points for points in listed if len(points) <= count), key=len
        )[-1:]
        found = [reference.error(points, is_noisy) for points in fitting]
        if result.get("lower_by") in WIDTH_RULES:
            found.append(reference.width(count))
        elif not fitting or len(fitting[0]) < count or found[0].high == np.inf:
            found.append(reference.own_error(count, is_noisy))
        return least(found)

    def exact_e1(self, query: Query) -> Estimate | None:
        """The closed forms of docs/rules/closed-forms.md, where they apply."""
        problem, n = self.problem, int(query.neurons or 0)
        (low, high), text, factor = problem.sides[0], problem.kernel.text, 1.0
        if multiple := re.fullmatch(r"([-+.\de]+) \* (.*)", text):
            factor, text = float(multiple[1]), multiple[2]
        text = SYNONYMS.get(text, text).replace("matern(nu = 1/2, ", "exponential(")
        markov = re.fullmatch(r"(exponential|ou)\(length = ([^)]*)\)", text)
        if (
            problem.dimension > 1
            or problem.norm != "sup"
            or n == 0
            or not problem.is_plain
        ):
            return None
        if text == "brownian" and low == 0:
            formula = f"sqrt({high})/(2*n + 1)"
        elif text == "bridge" and (low, high) == (0, 1):
            formula = "1/(2*n + 2)"
        elif markov:
            formula = f"1/sqrt(1 + n*coth({(high - low) / Fraction(markov[2])}/(2*n)))"
            factor /= 2 if markov[1] == "ou" else 1
        else:
            return None
        value = float(evaluate(formula, n=wide(n))) * problem.radius * factor**0.5
        return Estimate(value, value, is_wide=True)

    def best_neurons(self, count: int, result: Json) -> Estimate:
        """The best network for the function that the lower end names, or else the best design."""
        rule = result.get("lower_by", "")
        names = {"alternation": "Alternation", "lobes": "Lobes"}
        name = next((name for word, name in names.items() if word in rule), "")
        # In a region, the witness is for a box inside it.
        for step in [] if self.problem.region else self.steps:
            witness = step["rule"].get(name)
            if not witness or step["claim"]["quantity"] != f"e1({count})":
                continue
            line = witness.get("line", [None])
            if len(line) < self.problem.dimension or (name == "Lobes") == (
                self.problem.norm == "sup"
            ):
                continue
            places = np.concatenate([witness["parameters"], np.linspace(0, 1, 120)])
            points = np.array(
                [[t if fixed is None else fixed for fixed in line] for t in places]
            )
            target = networks.alternating(
                self.problem, points[: len(witness["parameters"])]
            )
            error = networks.least_error(
                self.problem, target, count, points, self.reference.care
            )
            return Estimate(high=error)
        return self.best_samples(count, False, {})

    def target(self, x: Array) -> Array:
        return evaluate(
            f"{self.spec.target} - {self.spec.mean}", **dict(zip(AXES, x.T))
        )

    def network_error(self, network: Json) -> Estimate:
        spec, dimension = self.spec, self.problem.dimension

        def residual(x: Array) -> Array:
            def numbers(key: str) -> Array:
                return like(x, network[key])

            if network["terms"] == 0:
                return self.target(x)
            if spec.activation:
                angles = x @ numbers("frequencies").reshape(-1, dimension).T - numbers(
                    "shifts"
                )
                neurons = evaluate(spec.activation, t=angles)
            else:
                neurons = self.problem.kernel.matrix(
                    x, numbers("centres").reshape(-1, dimension)
                )
            return self.target(x) - neurons @ numbers("weights")

        return networks.norm(self.problem, residual, self.reference.care)

    def best_for_target(self, count: int, result: Json) -> Estimate:
        found = []
        if "network" in result and result["network"]["terms"] <= count:
            found.append(self.network_error(result["network"]))
        if self.problem.dimension == 1 and not self.spec.activation:
            # The nodes miss a little of the error between them.
            care = self.reference.care
            line = np.linspace(0, 1, 200 * care**2)[:, None]
            error = networks.least_error(
                self.problem, self.target, min(count, 8), line, care
            )
            found.append(Estimate(high=error * (1 + 0.02 / care)))
        return least(found)
