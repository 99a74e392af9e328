"""What watching JavaScriptCore costs. Usage: javascriptcore.py PREFIX

Under `run`, times are the CPU time of the whole command, the viewer's and the probe's included.
"""
import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Mapping, Sequence

from measure import cpu_seconds, interleave, ratio, show

HERE = Path(__file__).resolve().parent
TYPESCRIPT = ["jsc", str(HERE / "javascriptcore_typescript.js")]
STORM = ["jsc", str(HERE / "javascriptcore_storm.js")]
# The profiler and perf sample as often as the probe does.
SAMPLE = ["--sample", "--sampleCCode=0", "--sampleInterval=4000"]
PERF = ["perf", "record", "--quiet", "--event=cpu-clock:u", "--freq=251", "--call-graph=dwarf",
        "--no-buildid", "--no-bpf-event", "--output=-", "--pid"]


def watched(jittop: str, command: Sequence[str], *flags: str) -> list[str]:
    return [jittop, "run", "--batch", "--format", "json", *flags, "--", *command]


def exits_counted(jittop: str, command: Sequence[str]) -> int:
    """Also shows that the workload runs and that the adapter is in it."""
    report = subprocess.run(watched(jittop, command), capture_output=True, check=True).stderr
    count: int = sum(row["count"] for row in json.loads(report)["tables"]["exits"])
    if not count:
        sys.exit(f"{command[-1]}: no exit was counted")
    return count


def measure(rounds: int, commands: Mapping[str, Sequence[str]]) -> dict[str, list[float]]:
    return interleave(rounds, {name: partial(cpu_seconds, command)
                               for name, command in commands.items()})


def added(times: Mapping[str, Sequence[float]], case: str) -> float:
    return statistics.median(a - b for a, b in zip(times[case], times["plain"]))


def finish(process: "subprocess.Popen[bytes]") -> float:
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return float(usage.ru_utime + usage.ru_stime)


def beside(watcher: Sequence[str], shares: list[float]) -> float:
    """The CPU time of TypeScript alone. The watcher's, as a share of that, is added to `shares`."""
    quiet = subprocess.DEVNULL
    host = subprocess.Popen(TYPESCRIPT, stdout=quiet)
    time.sleep(0.05)  # It has loaded JavaScriptCore by then.
    sampler = subprocess.Popen([*watcher, str(host.pid)], stdin=quiet, stdout=quiet, stderr=quiet)
    seconds = finish(host)
    shares.append(finish(sampler) / seconds)
    if sampler.returncode:
        sys.exit(f"{watcher[0]} failed")
    return seconds


def typescript(jittop: str) -> None:
    show("JavaScriptCore, TypeScript: exits", f"{exits_counted(jittop, TYPESCRIPT):,}")
    ours: list[float] = []
    perfs: list[float] = []
    commands = {"plain": TYPESCRIPT, "run": watched(jittop, TYPESCRIPT),
                "run --cpu 0": watched(jittop, TYPESCRIPT, "--cpu", "0"),
                "jsc --sample": [*TYPESCRIPT, *SAMPLE]}
    times = interleave(12, {
        **{name: partial(cpu_seconds, command) for name, command in commands.items()},
        "attached": partial(beside, [jittop, "record", "--output=/dev/null"], ours),
        "perf record": partial(beside, PERF, perfs)})
    limits = {"attached": 1.01, "run --cpu 0": 1.15}
    for name in "attached", "perf record", "jsc --sample", "run --cpu 0", "run":
        cost, limit = ratio(times[name], times["plain"]), limits.get(name)
        show(f"JavaScriptCore, TypeScript: CPU, {name}", cost,
             f"at most {limit}x" if limit else "", cost.mean <= limit if limit else None)
    show("JavaScriptCore, TypeScript: jittop's CPU, attached",
         f"{statistics.median(ours):.2%}; perf {statistics.median(perfs):.2%}")


def storm(jittop: str) -> None:
    exits = exits_counted(jittop, STORM)
    times = measure(3, {"plain": STORM, "full": watched(jittop, STORM)})
    show("JavaScriptCore, exit storm: CPU", ratio(times["full"], times["plain"]))
    microseconds = added(times, "full") / exits * 1e6
    show("JavaScriptCore, exit storm: added to each exit", f"{microseconds:.1f} us")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for benchmark in typescript, storm:
        benchmark(str(Path(sys.argv[1]) / "bin" / "jittop"))
