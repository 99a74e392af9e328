"""node.py PREFIX: what `run` costs Node, beside V8's own log of deoptimisations."""
import json
import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Sequence

from hosts import FOLDER, JITTOP, PROGRAMS, output
from measure import TIME_LIMIT, interleave, ratio, show
from shared_cpu import side_by_side

TYPESCRIPT = ["sh", "-c", 'exec node $V8_OPTIONS "$0"', str(PROGRAMS / "node_typescript.js")]
# With a compiler on another thread, the number of exits would differ from run to run.
STORM = ["node", "--allow-natives-syntax", "--no-concurrent-recompilation",
         str(PROGRAMS / "node_storm.js")]
RUN = [JITTOP, "run", "--batch"]
# The adapter learns of deoptimisations from this log, so it cannot cost less.
LOG = ["--log-deopt", "--no-logfile-per-isolate", f"--logfile={FOLDER}/v8.log"]


def typescript() -> None:
    times = side_by_side(3, TYPESCRIPT, {"run": [*RUN, "--"],
                                         "logged": ["env", f"V8_OPTIONS={' '.join(LOG)}"]})
    cost = ratio(times["run"], times["alone"])
    show("Node, TypeScript: CPU, run", cost, "at most 1.05x", cost.mean <= 1.05)
    show("Node, TypeScript: CPU, V8's --log-deopt", ratio(times["logged"], times["alone"]))


def check_adapter() -> None:
    """Without the adapter in Node, every figure would look good."""
    trial = subprocess.run([*RUN, "--format=json", "--", *STORM, "exits"], stdin=subprocess.DEVNULL,
                           capture_output=True, check=True, timeout=TIME_LIMIT)
    if not json.loads(trial.stderr)["tables"].get("timers"):
        sys.exit("the adapter was not loaded into Node")


def storms() -> None:
    for kind in "exits", "functions", "evaluation":
        times = side_by_side(4, [*STORM, kind], {"run": [*RUN, "--"]})
        cost = ratio(times["run"], times["alone"])
        show(f"Node, a storm of {kind}: CPU, run", cost, "at most 1.15x", cost.mean <= 1.15)


def seconds_to_start(variables: Sequence[str], options: Sequence[str]) -> float:
    began = time.perf_counter()
    subprocess.run(["env", "--unset=NODE_EXTRA_CA_CERTS", *variables, "node", *options, "-e", "0"],
                   capture_output=True, check=True, timeout=TIME_LIMIT)
    return time.perf_counter() - began


def start() -> None:
    variables = output(JITTOP, "env", "--format", "plain").splitlines()
    times = interleave(40, {"alone": partial(seconds_to_start, [], []),
                            "watched": partial(seconds_to_start, variables, []),
                            "logged": partial(seconds_to_start, [], LOG)})
    ours, logs = (1000 * statistics.median(a - b for a, b in zip(times[name], times["alone"]))
                  for name in ("watched", "logged"))
    show(f"Node: added to a start of {1000 * statistics.median(times['alone']):.0f} ms",
         f"{ours:.1f} ms; --log-deopt {logs:.1f}", "at most 10 ms", ours <= 10)


if __name__ == "__main__":
    check_adapter()
    start()
    storms()
    typescript()
