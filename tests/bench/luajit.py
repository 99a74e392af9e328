"""luajit.py PREFIX: what watching LuaJIT costs: attached, beside jit.p and perf, and under run."""
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Callable, ContextManager

from hosts import FOLDER, HERE, JITTOP, running
from measure import cpu_seconds, interleave, ratio, show
from probe import cpu_shares, perf_on, probe_on, show_cost, started

HOST = HERE / "luajit_host.lua"
PROGRAMS = HERE.parent / "e2e" / "luajit"
PENLIGHT = sorted(map(str, Path("/usr/share/lua/5.1/pl").glob("*.lua")))
ROOMY = ["-Omaxmcode=65536", "-Omaxtrace=65000"]
EXITS = 2_000_000
# The targets are for the adapter alone.
MODES = {"run --cpu=0": 1.10, "run --cpu=0 --light": 1.05, "run": None, "run --light": None}


def luacheck(rounds: int, *options: str) -> list[str]:
    return ["luajit", *options, str(PROGRAMS / "lint.lua"), str(rounds), *PENLIGHT]


def slowdown() -> None:
    """All three take a sample every 4 ms. Two processes differ by more than that costs, so one is
    sampled and left alone in turn; only jit.p needs its own."""
    with (running("luajit", HOST) as host,
          running("luajit", f"-jp=li4,{FOLDER}/profile", HOST) as profiled):
        def under(sampler: Callable[[int], ContextManager[object]]) -> float:
            with sampler(host.pid):
                host.ask()
                return host.ask()

        times = interleave(100, {
            "alone": partial(under, nullcontext), "the probe": partial(under, probe_on),
            "perf": partial(under, perf_on), "jit.p": profiled.ask})
    cost = ratio(times["the probe"], times["alone"])
    show("LuaJIT's time, under the probe", cost, "at most 1.01x", cost.mean <= 1.01)
    for peer in "perf", "jit.p":
        show(f"LuaJIT's time, under {peer}", ratio(times[peer], times["alone"]))


def attached(what: str, *options: str) -> None:
    with (started(*luacheck(1000, *options)) as vm, probe_on(vm.pid) as probe,
          perf_on(vm.pid) as perf):
        time.sleep(3)
        show_cost(what, probe, perf, cpu_shares(vm.pid, [probe, perf], lambda: time.sleep(5)))


def compare(rounds: int, command: list[str]) -> dict[str, list[float]]:
    """CPU seconds. Those of a watched run include the agent's threads and jittop itself."""
    watched = {mode: [JITTOP, *mode.split(), "--batch", "--", *command] for mode in MODES}
    trial = subprocess.run(watched["run"], capture_output=True, text=True, check=False)
    if trial.returncode != 0 or "root trace" not in trial.stderr:
        sys.exit(f"jittop did not watch {' '.join(command)}:\n{trial.stderr}")
    return interleave(rounds, {name: partial(cpu_seconds, words)
                               for name, words in {"alone": command, **watched}.items()})


def under_run() -> None:
    seconds = compare(25, luacheck(1))
    for mode, limit in MODES.items():
        cost = ratio(seconds[mode], seconds["alone"])
        show(f"LuaJIT on luacheck: CPU, {mode}", cost, f"at most {limit:.2f}x" if limit else "",
             cost.mean <= limit if limit else None)

    seconds = compare(5, ["luajit", str(PROGRAMS / "storm.lua"), str(EXITS)])
    alone, watched = (statistics.median(seconds[mode]) * 1e9 / EXITS
                      for mode in ("run --cpu=0 --light", "run --cpu=0"))
    show("LuaJIT, one exit", f"{watched:.0f} ns counted, {alone:.0f} ns not")


if __name__ == "__main__":
    slowdown()
    attached("luacheck", *ROOMY)
    attached("luacheck, flushing")
    under_run()
