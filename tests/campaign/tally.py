"""Which rules stand behind the ends, and how many ends have a Coq theorem for all of theirs."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[2] / "docs" / "rules.md"


@dataclass
class End:
    query: str
    side: str
    rules: frozenset[str]
    is_judged: bool = False
    """Whether the reference had a value to hold against it."""


def ends_of(certificate: dict[str, Any]) -> list[End]:
    """Each step that a result rests on directly, with all the rules behind it."""
    steps = certificate["steps"]
    behind: list[frozenset[str]] = []
    for step in steps:
        earlier = (behind[index] for index in step["premises"])
        behind.append(frozenset(step["rule"]).union(*earlier))
    return [
        End(result["claim"]["query"], steps[index]["claim"]["side"], behind[index])
        for result in certificate["results"]
        for index in result["steps"]
    ]


def theorems() -> dict[str, bool]:
    """Each rule of the manual's table, and whether its row names a Coq theorem."""
    rows = re.findall(r"^\| `(\w+)`:.*", TABLE.read_text(), re.MULTILINE)
    proved = re.findall(
        r"^\| `(\w+)`:[^|]*\|[^|]*\|[^|]*\| `", TABLE.read_text(), re.MULTILINE
    )
    return {rule: rule in proved for rule in rows}


def report(ends: list[End]) -> list[str]:
    """Prints the tallies, and returns the rules that gave no end."""
    has_theorem = theorems()
    given = Counter(rule for end in ends for rule in end.rules)
    judged = Counter(rule for end in ends if end.is_judged for rule in end.rules)
    missing = sorted(has_theorem.keys() - given.keys())
    print(
        f"\n{len(given)} of {len(has_theorem)} rules gave an end (ends, of which judged):",
        ", ".join(f"{rule} {given[rule]}/{judged[rule]}" for rule in sorted(given)),
    )
    print("no end from:", ", ".join(missing) or "none")
    real = [end for end in ends if end.rules - {"Trivial", "Order", "Transfer"}]
    covered = sum(all(has_theorem.get(rule) for rule in end.rules) for end in real)
    print(
        f"{covered} of {len(real)} ends that are not trivial",
        f"({covered / max(len(real), 1):.1%}) have a Coq theorem for each of their rules",
    )
    return missing
