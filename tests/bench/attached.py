"""attached.py PREFIX [VM...]: what attaching costs on a large program of each VM.

The peers are perf record and the VM's own profiler.
"""
import contextlib
import math
import os
import subprocess
import sys
import time
from functools import partial
from typing import Callable, ContextManager, Mapping, NamedTuple, Sequence

from hosts import FOLDER, PROGRAMS, Stepper
from hotspot import JFR, compile_programs
from measure import cpu_seconds, interleave, ratio, show
from probe import HZ, cpu_shares, perf_on, probe_on, show_cost
from ruby import newest_ruby
from shared_cpu import PIN, others_kept_off, together

Sampler = Callable[[int], ContextManager[object]]
ROUNDS, SECONDS, STARTING_SECONDS = 16, 10, 0.2
ROOMY = ["-Omaxmcode=65536", "-Omaxtrace=65000"]
# A JVM that sees one CPU would choose another collector.
JAVA = ["java", "-XX:+UseG1GC"]
# Ruby comes with no profiler. Its profilers take a backtrace at each signal, as this does.
BACKTRACES = f"""
trap(:PROF) {{ caller_locations(1, 1) }}
pid = $$
fork do
  sleep(1.0 / {HZ}) while Process.ppid == pid && Process.kill(:PROF, pid)
  exit!
end
at_exit {{ trap(:PROF, 'IGNORE') }}
"""


class Workload(NamedTuple):
    name: str
    vm: Sequence[str]
    program: Sequence[str]
    profilers: Mapping[str, Sequence[str]]  # the VM's options for each
    lines: int = 0  # of input, which bring a run to a few seconds

    def whole_run(self, options: Sequence[str] = ()) -> list[str]:
        script = f'yes again | head -{self.lines} >$$ && exec "$@" <$$'
        return ["sh", "-c", script, "sh", *self.vm, *options, *self.program]


def workloads() -> list[Workload]:
    backtraces = FOLDER / "backtraces.rb"
    backtraces.write_text(BACKTRACES)
    luacheck = [str(PROGRAMS / "luacheck.lua")]
    return [
        Workload("LuaJIT, luacheck", ["luajit", *ROOMY], luacheck,
                 {"jit.p": ["-jp=li4,profile"]}, 2),
        Workload("LuaJIT, luacheck, flushing", ["luajit"], luacheck, {}, 2),
        Workload("Ruby, RDoc", [newest_ruby(), "--yjit"], [str(PROGRAMS / "rdoc.rb")],
                 {"backtraces": ["-r", str(backtraces)]}),
        Workload("JavaScriptCore, TypeScript", ["stdbuf", "-oL", "jsc"],
                 [str(PROGRAMS / "javascriptcore_typescript.js")],
                 {"--sample": ["--sample", "--sampleCCode=0", "--sampleInterval=4000"]}),
        Workload("HotSpot, javac", [*JAVA, "-cp", compile_programs()], ["shop.Javac", "20"],
                 {"JFR": JFR}, 4),
        Workload("Node, TypeScript", ["node"], [str(PROGRAMS / "node_typescript.js")],
                 {"--cpu-prof": ["--cpu-prof"], "--prof": ["--prof"]})]


def sampled_seconds(work: Workload, sampler: Sampler) -> float:
    """The CPU time of a whole run, of which the sampler misses only the start of the VM."""
    with subprocess.Popen([*PIN, *work.whole_run()], stdout=subprocess.DEVNULL) as host:
        time.sleep(STARTING_SECONDS)
        with sampler(host.pid):
            _, host.returncode, usage = os.wait4(host.pid, 0)
    return math.nan if host.returncode else float(usage.ru_utime + usage.ru_stime)


def slowdown(work: Workload) -> None:
    """Some programs vary by more than the cost. It stands out at ten times the rate."""
    samplers: list[Sampler] = [contextlib.nullcontext, probe_on, perf_on,
                               partial(probe_on, hz=10 * HZ)]
    with others_kept_off():
        rounds = [together([partial(sampled_seconds, work, sampler) for sampler in samplers])
                  for _ in range(ROUNDS)]
    # Debian's LuaJIT miscompiles luacheck now and then, watched or not.
    whole = [each for each in rounds if not math.isnan(sum(each))]
    if len(whole) < ROUNDS:
        show(f"{work.name}: rounds left out, as a run failed", ROUNDS - len(whole))
    alone, ours, perfs, tenfold = zip(*whole)
    cost = ratio(ours, alone)
    show(f"{work.name}: CPU under the probe", cost, "at most 1.01x", cost.mean <= 1.01)
    show(f"{work.name}: CPU under perf", ratio(perfs, alone))
    show(f"{work.name}: CPU under the probe at {10 * HZ} Hz", ratio(tenfold, alone))


def own_profilers(work: Workload) -> None:
    """These sample by the wall clock, so sharing a CPU would be unfair to them. They take turns."""
    cases: dict[str, Sequence[str]] = {"alone": [], **work.profilers}
    times = interleave(ROUNDS // 2, {name: partial(cpu_seconds, work.whole_run(options))
                                     for name, options in cases.items()})
    for name in work.profilers:
        show(f"{work.name}: CPU under {name}", ratio(times[name], times["alone"]))


def probes_cost(work: Workload) -> None:
    with Stepper(*work.vm, *work.program) as host:
        def keep_busy() -> None:
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                host.step()

        with probe_on(host.pid) as probe, perf_on(host.pid) as perf:
            first, _ = cpu_shares(host.pid, [probe, perf], keep_busy)
            show(f"{work.name}: the probe's CPU, first {SECONDS} s", f"{first:.2%}")
            show_cost(work.name, probe, perf, cpu_shares(host.pid, [probe, perf], keep_busy))


if __name__ == "__main__":
    os.chdir(FOLDER)  # The profilers write their files here.
    for workload in workloads():
        if workload.name.lower().startswith(tuple(sys.argv[2:]) or ""):
            probes_cost(workload)
            slowdown(workload)
            if workload.profilers:
                own_profilers(workload)
