"""The soundness campaign: answers seeded random specs, and tests each end against a reference."""

import argparse
import json
import os
import subprocess
import sys
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import specs
from oracles import Check, Oracles
from reference import Reference

SECONDS = 10
"""The program is told to stop after this long. The brackets that it prints then must hold too."""

NUDGE = 1.03
"""The report counts the ends that would be violated if they moved inward by this factor."""


@dataclass
class Outcome:
    index: int
    text: str
    traits: list[str]
    seconds: float = 0.0
    """Processor time of the program."""
    own_seconds: float = 0.0
    checks: list[Check] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def processor_seconds() -> float:
    """Of the programs that this process has run."""
    return os.times().children_user + os.times().children_system


def answer(program: Path, spec: specs.Spec) -> tuple[list[dict], list[dict]]:
    """The program's results, and the steps of its certificate."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.rbf").write_text(spec.text())
        (folder / "points.csv").write_text(spec.points_file())
        options = f"--json --threads 1 --effort {spec.effort} --certificate proof.json"
        options += f" --time-limit {SECONDS}"
        run = subprocess.run(
            [program, "spec.rbf", *options.split()],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=20 * SECONDS,
        )
        assert run.returncode == 0, f"exit code {run.returncode}: {run.stderr}"
        # Decimals stay text, since a bound holds for them as they are written.
        results = json.loads(run.stdout, parse_float=str)["results"]
        return results, json.loads((folder / "proof.json").read_text())["steps"]


def tightened(check: Check, factor: float) -> Check:
    return replace(
        check, claimed=check.claimed * (factor if check.side == "lower" else 1 / factor)
    )


def examine(options: argparse.Namespace, index: int) -> Outcome:
    """Runs one spec. An alarm counts if it stays when the reference takes two and four times the care."""
    own_start = process_time()
    spec, reference = specs.draw(options.seed, index)
    problem = spec.problem
    text = f"# --effort {spec.effort}\n{spec.text()}" + spec.points_file() * bool(
        spec.given
    )
    traits = [
        spec.family,
        problem.norm,
        f"{problem.noise.kind} noise",
        f"{problem.dimension}-D",
    ]
    outcome = Outcome(index, text, traits)
    try:
        start = processor_seconds()
        results, steps = answer(options.program.resolve(), spec)
        outcome.seconds = processor_seconds() - start
        for care in 2, 4, None:
            checks = Oracles(spec, reference, results, steps).checks()
            outcome.checks = [tightened(check, options.tighten) for check in checks]
            alarms = [check for check in outcome.checks if check.is_violated]
            if not alarms or care is None or options.tighten != 1:
                break
            reference = Reference(problem, care)
        outcome.faults = [f"violated: {check}" for check in alarms]
    except Exception:  # noqa: BLE001 - one failure must not hide the other specs
        outcome.faults = [traceback.format_exc()]
    outcome.own_seconds = process_time() - own_start
    return outcome


def report(outcomes: list[Outcome]) -> None:
    checks = [check for outcome in outcomes for check in outcome.checks]
    judged = [check for check in checks if check.slack < float("inf")]
    groups = defaultdict(list)
    for outcome in outcomes:
        for check in outcome.checks:
            if check.slack < float("inf"):
                for kind in check.kind, *(f"~{trait}" for trait in outcome.traits[1:3]):
                    groups[kind, check.side].append(check)
    print(
        f"| kind | end | checked | median slack | caught if {NUDGE - 1:.0%} tighter |"
    )
    print("|---|---|---|---|---|")
    for (kind, side), group in sorted(groups.items()):
        slack = median(check.slack for check in group)
        caught = sum(tightened(check, NUDGE).is_violated for check in group)
        print(
            f"| {kind.replace('~', 'all, ')} | {side} | {len(group)} | {slack:.4g} | {caught} |"
        )
    traits = Counter(trait for outcome in outcomes for trait in outcome.traits)
    print(
        "\nspecs:",
        ", ".join(f"{trait} {count}" for trait, count in sorted(traits.items())),
    )
    print(
        f"{len(outcomes)} specs, {len(judged)} ends checked",
        f"({sum(check.known.is_wide for check in judged)} in 256 bits),",
        f"{len(checks) - len(judged)} trivial or out of the reference's reach,",
        f"{sum(check.is_violated for check in checks)} violated",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--first", type=int, default=0, help="the number of the first spec"
    )
    parser.add_argument("--jobs", type=int, help="how many specs run at once")
    parser.add_argument(
        "--verbose", action="store_true", help="print every spec and check"
    )
    parser.add_argument(
        "--tighten",
        type=float,
        default=1,
        help="move every end inward by this factor, to see that false bounds are caught",
    )
    options = parser.parse_args()
    outcomes = []
    with Pool(options.jobs) as pool:
        indices = range(options.first, options.first + options.count)
        for outcome in pool.imap(partial(examine, options), indices):
            outcomes.append(outcome)
            if outcome.faults or options.verbose:
                times = f"{outcome.seconds:.2f} s, and {outcome.own_seconds:.2f} s for the reference"
                print(f"# spec {outcome.index}: {times}")
                shown = outcome.checks if options.verbose else []
                lines = [f"slack {check.slack:.6g}: {check}" for check in shown]
                print(
                    outcome.text + "\n".join([*lines, *outcome.faults]) + "\n",
                    flush=True,
                )
    report(outcomes)
    return int(any(outcome.faults for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
