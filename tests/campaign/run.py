"""The soundness campaign: answers seeded random specs, and tests each end against a reference."""

import argparse
import json
import os
import signal
import subprocess
import sys
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic, process_time

import specs
import tally
import wider
from oracles import Check, Json, Oracles
from reference import Reference

HUNG_SECONDS = 300

NUDGE = 1.03
"""The report counts the ends that would be violated if they moved inward by this factor."""


@dataclass
class Outcome:
    index: int
    text: str = ""
    traits: list[str] = field(default_factory=list)
    ends: list[tally.End] = field(default_factory=list)
    seconds: float = 0.0
    """Processor time of the program."""
    own_seconds: float = 0.0
    checks: list[Check] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def processor_seconds() -> float:
    """Of the programs that this process has run."""
    return os.times().children_user + os.times().children_system


def answer(options: argparse.Namespace, spec: specs.Spec) -> tuple[Json, Json]:
    """The program's output, and its certificate."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.rbf").write_text(spec.text())
        (folder / "points.csv").write_text(spec.points_file())
        line = "spec.rbf --json --threads 1 --certificate proof.json"
        line += f" --effort {spec.effort} --time-limit {options.time_limit}"
        run = subprocess.run(
            [options.program.resolve(), *line.split()],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=options.time_limit + HUNG_SECONDS,
        )
        assert run.returncode == 0, f"exit code {run.returncode}: {run.stderr}"
        # Decimals stay text, since a bound holds for them as they are written.
        output = json.loads(run.stdout, parse_float=str)
        return output, json.loads((folder / "proof.json").read_text())


def tightened(check: Check, factor: float) -> Check:
    return replace(
        check, claimed=check.claimed * (factor if check.side == "lower" else 1 / factor)
    )


def examine(options: argparse.Namespace, outcome: Outcome) -> None:
    """An alarm counts if it stays when the reference takes two and four times the care."""
    spec, reference = specs.draw(options.seed, outcome.index)
    problem = spec.problem
    points = spec.points_file() if spec.given else ""
    outcome.text = f"# --effort {spec.effort}\n{spec.text()}{points}"
    outcome.traits = [problem.norm, f"{problem.noise.kind} noise"]
    outcome.traits += [spec.family, f"{problem.dimension}-D", f"effort {spec.effort}"]
    start = processor_seconds()
    output, certificate = answer(options, spec)
    outcome.seconds = processor_seconds() - start
    outcome.ends, steps = tally.ends_of(certificate), certificate["steps"]
    outcome.traits += [f"({spec.kind})"] if spec.kind else []
    outcome.traits += [] if output["complete"] else ["stopped early"]
    for care in 2, 4, None:
        checks = Oracles(spec, reference, output["results"], steps).checks()
        outcome.checks = [tightened(check, options.tighten) for check in checks]
        alarms = [check for check in outcome.checks if check.is_violated]
        if not alarms or care is None or options.tighten != 1:
            break
        reference = Reference(problem, care)
    outcome.faults = [f"violated: {check}" for check in alarms]
    judged = {
        (own.query, own.side) for own in outcome.checks if own.slack < float("inf")
    }
    for end in outcome.ends:
        end.is_judged = (end.query, end.side) in judged


def outcome_of(options: argparse.Namespace, index: int) -> Outcome:
    outcome, start = Outcome(index), process_time()
    try:
        examine(options, outcome)
    except Exception:  # noqa: BLE001 - one failure must not hide the other specs
        outcome.faults = [traceback.format_exc()]
    outcome.own_seconds = process_time() - start
    return outcome


def report(outcomes: list[Outcome]) -> None:
    checks = [check for outcome in outcomes for check in outcome.checks]
    judged = [check for check in checks if check.slack < float("inf")]
    groups = defaultdict(list)
    for outcome in outcomes:
        for check in outcome.checks:
            if check.slack < float("inf"):
                for kind in check.kind, *(f"~{trait}" for trait in outcome.traits[:2]):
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
        f"processor seconds: {sum(outcome.seconds for outcome in outcomes):.0f} for the program,",
        f"{sum(outcome.own_seconds for outcome in outcomes):.0f} for the reference",
    )
    print(
        f"{len(outcomes)} specs, {len(judged)} ends checked",
        f"({sum(check.known.is_wide for check in judged)} in 256 bits),",
        f"{len(checks) - len(judged)} trivial or out of the reference's reach,",
        f"{sum(check.is_violated for check in checks)} violated",
    )


def work(options: argparse.Namespace, job: tuple[str, int]) -> Outcome | wider.Trial:
    kind, index = job
    if kind == "spec":
        return outcome_of(options, index)
    trial = wider.trial(options.program, options.seed, index)
    return replace(trial, text=f"# trial {index}\n{trial.text}")


def jobs(options: argparse.Namespace) -> list[tuple[str, int]]:
    """The specs, with the trials spread evenly among them, so that a run that is stopped has had both."""
    trials = options.count // 6 if options.wider is None else options.wider
    counts = {"spec": options.count, "trial": trials}
    places = [(i / n, kind, i) for kind, n in counts.items() for i in range(n)]
    return [(kind, options.first + i) for _, kind, i in sorted(places)]


def show(done: Outcome | wider.Trial, is_verbose: bool) -> None:
    if isinstance(done, wider.Trial):
        print(f"# {done.kind}: {done.figure}\n{done.text}", *done.faults, sep="\n")
    else:
        times = f"{done.seconds:.2f} s, and {done.own_seconds:.2f} s for the reference"
        shown = done.checks if is_verbose else []
        lines = [f"slack {check.slack:.6g}: {check}" for check in shown]
        print(f"# spec {done.index}: {times}")
        print(done.text + "\n".join([*lines, *done.faults]) + "\n")
    sys.stdout.flush()


def leave_interrupts() -> None:
    """A worker leaves Ctrl-C to the main process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def stop(*_: object) -> None:
    """Interrupts the run once. A second signal must not cut the report short."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def run_all(options: argparse.Namespace) -> tuple[list[Outcome | wider.Trial], bool]:
    """What was done, and whether that is all. Ctrl-C, SIGTERM and `--minutes` stop it."""
    finished: list[Outcome | wider.Trial] = []
    deadline, todo = monotonic() + 60 * options.minutes, jobs(options)
    with Pool(options.jobs, leave_interrupts) as pool, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        for done in pool.imap_unordered(partial(work, options), todo):
            finished.append(done)
            if done.faults or options.verbose:
                show(done, options.verbose)
            if len(finished) % 250 == 0:
                print(f"# {len(finished)} of {len(todo)} done", file=sys.stderr)
            if monotonic() > deadline:
                break
    return finished, len(finished) == len(todo)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument(
        "--wider",
        type=int,
        help="the trials of wider.py; by default a sixth of the specs",
    )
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
    parser.add_argument(
        "--time-limit",
        type=float,
        default=4,
        help="seconds for each spec; the brackets that it has by then must hold too",
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=float("inf"),
        help="stop after this long, and report what is done",
    )
    parser.add_argument(
        "--every-rule", action="store_true", help="fail unless every rule gives an end"
    )
    options = parser.parse_args()
    finished, is_whole = run_all(options)
    report([done for done in finished if isinstance(done, Outcome)])
    wider.report([done for done in finished if isinstance(done, wider.Trial)])
    missing = tally.report([end for done in finished for end in done.ends])
    faults = sum(bool(done.faults) for done in finished)
    print(
        f"{faults} specs or trials with a fault"
        + ("" if is_whole else "; stopped early")
    )
    return int(bool(faults or not is_whole or options.every_rule and missing))


if __name__ == "__main__":
    sys.exit(main())
