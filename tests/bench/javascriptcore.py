"""javascriptcore.py PREFIX: what `run` costs JavaScriptCore."""
import json
import subprocess
import sys
from typing import Sequence

from hosts import JITTOP, PROGRAMS
from measure import ratio, show
from shared_cpu import side_by_side

TYPESCRIPT = ["jsc", str(PROGRAMS / "javascriptcore_typescript.js")]
STORM = ["jsc", str(PROGRAMS / "javascriptcore_storm.js")]
PATTERNS = ["jsc", "-e", "for (let i = 0; i < 200000; i++) new RegExp('a+b' + i).test('ab1')"]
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


def worst_cases() -> None:
    for name, command in ("exit storm", STORM), ("new patterns", PATTERNS):
        times = side_by_side(5, command, {"run": [*RUN, "--"]})
        cost = ratio(times["run"], times["alone"])
        show(f"JavaScriptCore, {name}: CPU, run", cost, "at most 1.15x", cost.mean <= 1.15)


if __name__ == "__main__":
    typescript()
    worst_cases()
