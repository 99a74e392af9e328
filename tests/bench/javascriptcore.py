"""javascriptcore.py PREFIX: what `run` costs JavaScriptCore, and how right its stacks are."""
import json
import subprocess
import sys
from collections import Counter
from typing import Iterable

from hosts import JITTOP, PROGRAMS
from measure import TIME_LIMIT, ratio, show
from shared_cpu import side_by_side

TYPESCRIPT = ["jsc", str(PROGRAMS / "javascriptcore_typescript.js")]
STORM = ["jsc", str(PROGRAMS / "javascriptcore_storm.js")]
PATTERNS = ["jsc", "-e", "for (let i = 0; i < 200000; i++) new RegExp('a+b' + i).test('ab1')"]
SHORT = ["jsc", "-e", "load('/usr/share/nodejs/typescript/lib/typescript.js');"
                      "ts.transpile('let count: number = 1')"]
RUN = [JITTOP, "run", "--batch", "--format=json"]


def typescript() -> None:
    times = side_by_side(5, TYPESCRIPT, {"run": [*RUN, "--"], "adapter": [*RUN, "--cpu=0", "--"]})
    cost = ratio(times["run"], times["alone"])
    show("JavaScriptCore, TypeScript: CPU, run", cost, "at most 1.15x", cost.mean <= 1.15)
    show("JavaScriptCore, TypeScript: CPU, run --cpu=0", ratio(times["adapter"], times["alone"]))


def large_functions(stacks: Iterable[tuple[Iterable[str], int]]) -> dict[str, float]:
    """The share of each function with its callees, from stacks of names with their weights."""
    sums, whole = Counter[str](), 0
    for names, weight in stacks:
        sums.update(dict.fromkeys(names, weight))
        whole += weight
    return {name: weight / whole for name, weight in sums.items() if name}


def agreement() -> None:
    """Both watch one run. The VM's profiler goes by the wall clock, so it needs a quiet machine."""
    traces = ("print(JSON.stringify(samplingProfilerStackTraces().traces.map("
              "trace => trace.frames.map(frame => frame.name))))")
    result = subprocess.run(
        [*RUN, "--cpu=997", "--", "jsc", "-e", "startSamplingProfiler()", *TYPESCRIPT[1:], "-e",
         traces], stdin=subprocess.DEVNULL, capture_output=True, check=True,
        timeout=TIME_LIMIT)
    theirs = large_functions((trace, 1) for trace in json.loads(result.stdout.splitlines()[-1])
                             if trace)
    report = json.loads(result.stderr)
    if not report["tables"].get("compilations"):
        sys.exit("the adapter was not loaded into JavaScriptCore")
    names = [frame["function"].split("#")[0].split(".")[-1] for frame in report["frames"]]
    program = [row for row in report["stacks"] if row["frames"] or row.get("truncated")]
    ours = large_functions(({names[index] for index in row["frames"]}, row["nanoseconds"])
                           for row in program if row["frames"]
                           and report["frames"][row["frames"][-1]].get("file") != "[Command Line]")
    large = [name for name in theirs if theirs[name] >= 0.1 and name.isidentifier()]
    worst = max(large, key=lambda name: abs(theirs[name] - ours.get(name, 0)))
    gap = 100 * abs(theirs[worst] - ours.get(worst, 0))
    show(f"JavaScriptCore, TypeScript: {len(large)} large functions against its profiler",
         f"{gap:.1f} points at worst ({worst})", "at most 5", gap <= 5)
    whole = large_functions(([str(not row.get("truncated"))], row["nanoseconds"])
                            for row in program)["True"]
    show("JavaScriptCore, TypeScript: stacks that reach the root", f"{whole:.1%}", "at least 95%",
         whole >= 0.95)


def worst_cases() -> None:
    for name, command in ("short script", SHORT), ("exit storm", STORM), ("new patterns", PATTERNS):
        times = side_by_side(4, command, {"run": [*RUN, "--"]})
        cost = ratio(times["run"], times["alone"])
        show(f"JavaScriptCore, {name}: CPU, run", cost, "at most 1.15x", cost.mean <= 1.15)


if __name__ == "__main__":
    worst_cases()
    agreement()
    typescript()
