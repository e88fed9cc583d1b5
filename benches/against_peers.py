"""Times our workloads beside a script that runs the same ones on other libraries, and prints each lead.

    against_peers.py PEERS_SCRIPT

Both print JSON lines with `name` and `seconds`. A peer's name is the workload's, a slash, and the library.
Each peer counts with the better of one thread and all.
"""

import json
import os
import subprocess
import sys

# Workloads that go by another name among the peers, with the parts whose times add up.
PARTS = {"precise/200": ["arb/200/build", "arb/200/solve"]}
PATTERNS = ["fit/*", "predict/*", "band/*", "greedy/*", "mlp/*", *PARTS["precise/200"]]


def seconds(command: list[str], environment: dict[str, str]) -> dict[str, float]:
    """The seconds of each workload that a command reports."""
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    return {row["name"]: row["seconds"] for row in map(json.loads, lines)}


def lead(ours: float, peers: dict[str, float]) -> str:
    """Two cells of the table: the fastest of some peers, and our lead over it."""
    if not peers:
        return " | "
    name = min(peers, key=lambda peer: peers[peer])
    return f"{name} {peers[name] * 1e3:.3g} | {peers[name] / ours:.1f}×"


def main() -> None:
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("OPENBLAS_")
    }
    ours = seconds(
        ["cargo", "bench", "--quiet", "--bench", "network", "--bench", "perceptron"],
        clean,
    )
    one, every = (
        seconds([sys.executable, sys.argv[1], *PATTERNS], clean | threads)
        for threads in ({"OPENBLAS_NUM_THREADS": "1"}, {})
    )
    best = {name: min(one[name], every[name]) for name in one}
    print("| work | ours, ms | fastest library, ms | lead | tuned NumPy, ms | lead |")
    print("|---|---|---|---|---|---|")
    for work, time in ours.items():
        peers = {
            name.removeprefix(f"{work}/"): best[name]
            for name in best
            if name.startswith(f"{work}/")
        }
        if work in PARTS:
            peers = {"Arb": sum(best[part] for part in PARTS[work])}
        tuned = {
            name: peers.pop(name) for name in list(peers) if name.startswith("numpy")
        }
        print(
            f"| {work} | {time * 1e3:.3g} | {lead(time, peers)} | {lead(time, tuned)} |"
        )


if __name__ == "__main__":
    main()
