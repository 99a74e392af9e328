"""What watching JavaScriptCore costs. Usage: javascriptcore.py PREFIX

Times are CPU time of the whole of `jittop run --batch`, the viewer's own included.
"""
import json
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Mapping, Sequence

from measure import cpu_seconds, interleave, ratio, show

HERE = Path(__file__).resolve().parent
TYPESCRIPT = ["jsc", str(HERE / "javascriptcore_typescript.js")]
STORM = ["jsc", str(HERE / "javascriptcore_storm.js")]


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


def typescript(jittop: str) -> None:
    show("JavaScriptCore, TypeScript: exits", f"{exits_counted(jittop, TYPESCRIPT):,}")
    times = measure(30, {"plain": TYPESCRIPT, "light": watched(jittop, TYPESCRIPT, "--light"),
                         "full": watched(jittop, TYPESCRIPT)})
    full = ratio(times["full"], times["plain"])
    show("JavaScriptCore, TypeScript: CPU with exits", full, "at most 1.15x", full.mean <= 1.15)
    show("JavaScriptCore, TypeScript: CPU with --light", ratio(times["light"], times["plain"]))

    # 2% is lost in the noise of such a run. But --light adds only a start and samples, which
    # cost the same in a VM that sleeps for as long.
    seconds = statistics.median(times["plain"])
    asleep = ["jsc", "-e", f"sleepSeconds({seconds})"]
    idle = measure(3, {"plain": asleep, "light": watched(jittop, asleep, "--light")})
    share = added(idle, "light") / seconds
    show("JavaScriptCore, TypeScript: --light's own work", f"{share:.2%} of the CPU",
         "at most 2%", share <= 0.02)


def storm(jittop: str) -> None:
    exits = exits_counted(jittop, STORM)
    times = measure(4, {"plain": STORM, "full": watched(jittop, STORM)})
    show("JavaScriptCore, exit storm: CPU", ratio(times["full"], times["plain"]))
    microseconds = added(times, "full") / exits * 1e6
    show("JavaScriptCore, exit storm: added to each exit", f"{microseconds:.1f} us")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for benchmark in typescript, storm:
        benchmark(str(Path(sys.argv[1]) / "bin" / "jittop"))
