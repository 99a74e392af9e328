"""javascriptcore.py PREFIX: what `run` costs JavaScriptCore."""
import json
import statistics
import subprocess
import sys
from typing import Sequence

from hosts import JITTOP, PROGRAMS
from measure import ratio, show
from shared_cpu import side_by_side

TYPESCRIPT = ["jsc", str(PROGRAMS / "javascriptcore_typescript.js")]
STORM = ["jsc", str(PROGRAMS / "javascriptcore_storm.js")]
RUN = [JITTOP, "run", "--batch", "--format=json"]


def exits_counted(command: Sequence[str]) -> int:
    """Also shows that the workload runs and that the adapter is in it."""
    report = subprocess.run([*RUN, "--", *command], stdin=subprocess.DEVNULL, capture_output=True,
                            check=True).stderr
    count: int = sum(row["count"] for row in json.loads(report)["tables"]["exits"])
    if not count:
        sys.exit(f"{command[-1]}: no exit was counted")
    return count


def typescript() -> None:
    show("JavaScriptCore, TypeScript: exits", f"{exits_counted(TYPESCRIPT):,}")
    times = side_by_side(10, TYPESCRIPT, {"run": [*RUN, "--"], "adapter": [*RUN, "--cpu=0", "--"]})
    cost = ratio(times["adapter"], times["alone"])
    show("JavaScriptCore, TypeScript: CPU, run --cpu=0", cost, "at most 1.15x", cost.mean <= 1.15)
    show("JavaScriptCore, TypeScript: CPU, run", ratio(times["run"], times["alone"]))


def storm() -> None:
    exits = exits_counted(STORM)
    times = side_by_side(3, STORM, {"run": [*RUN, "--"]})
    show("JavaScriptCore, exit storm: CPU", ratio(times["run"], times["alone"]))
    added = statistics.median(a - b for a, b in zip(times["run"], times["alone"]))
    show("JavaScriptCore, exit storm: added to each exit", f"{added / exits * 1e6:.1f} us")


if __name__ == "__main__":
    typescript()
    storm()
