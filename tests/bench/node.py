"""What watching Node costs, beside V8's own profilers. Usage: node.py PREFIX

Times are the CPU time of the Node process, as it tells it when it exits.
"""
import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Sequence

from measure import cpu_seconds, interleave, ratio, show

TYPESCRIPT = str(Path(__file__).resolve().parents[1] / "e2e" / "node" / "typescript.js")
PRINT_CPU = ("process.on('exit', () => { const { user, system } = process.cpuUsage(); "
             "console.log((user + system) / 1e6); })")
COMPILE = ["-e", f"{PRINT_CPU}; require({json.dumps(TYPESCRIPT)})"]


def last_number(command: Sequence[str], folder: str) -> float:
    output = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                            check=True).stdout
    return float(output.split()[-1])


def attached(jittop: str, folder: str, own_shares: list[float]) -> float:
    recording = f"{folder}/recording"
    with subprocess.Popen(["node", *COMPILE], cwd=folder, stdout=subprocess.PIPE) as node:
        assert node.stdout
        node.stdout.readline()
        own = cpu_seconds([jittop, "record", "--force", "--output", recording, str(node.pid)])
        seconds = float(node.stdout.read())
    report = json.loads(subprocess.check_output([jittop, "report", "--format=json", recording]))
    if not any("function" in row for row in report["tables"]["jittop.cpu"]):
        sys.exit("the probe named no function")
    own_shares.append(own / seconds)
    return seconds


def typescript(jittop: str, folder: str) -> None:
    commands = {"plain": ["node"], "run": [jittop, "run", "--batch", "--", "node"],
                "--cpu-prof": ["node", "--cpu-prof"], "--prof": ["node", "--prof"]}
    cases = {name: partial(last_number, [*command, *COMPILE], folder)
             for name, command in commands.items()}
    own_shares: list[float] = []
    times = interleave(15, {**cases, "attached": partial(attached, jittop, folder, own_shares)})
    for name, limit in ("attached", 1.01), ("run", 1.05):
        cost = ratio(times[name], times["plain"])
        show(f"Node, TypeScript: CPU, {name}", cost, f"at most {limit}x", cost.mean <= limit)
    for name in "--cpu-prof", "--prof":
        show(f"Node, TypeScript: CPU with {name}", ratio(times[name], times["plain"]))
    show("Node, TypeScript: the CPU of the probe and viewer",
         f"{statistics.median(own_shares):.1%} of Node's")


def seconds_to_start(variables: Sequence[str]) -> float:
    began = time.perf_counter()
    subprocess.run(["env", *variables, "node", "-e", "0"], check=True)
    return time.perf_counter() - began


def start(jittop: str) -> None:
    variables = subprocess.check_output([jittop, "env", "--format", "plain"], text=True)
    times = interleave(40, {"plain": partial(seconds_to_start, []),
                            "watched": partial(seconds_to_start, variables.splitlines())})
    added = 1000 * statistics.median(a - b for a, b in zip(times["watched"], times["plain"]))
    show("Node: added to the start", f"{added:.1f} ms", "at most 10 ms", added <= 10)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = str(Path(sys.argv[1]).resolve() / "bin" / "jittop")
    with tempfile.TemporaryDirectory() as scratch:
        typescript(program, scratch)
    start(program)
