"""attached.py PREFIX [VM...]: what attaching costs on a large program of each VM.

The peers are perf record, rbspy, JFR and --cpu-prof, and bare_copier.c where the probe has to copy
the VM's own stack. These programs vary by more than sampling costs them, so a host's cost is
measured at a multiple of the rate, and divided by that.
"""
import contextlib
import os
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Callable, Iterator, NamedTuple, Sequence

from hosts import HERE, PROGRAMS, Stepper, build, cpu_nanoseconds, output, threads
from hotspot import compile_programs
from measure import HostFailure, Ratio, interleave, ratio, show
from probe import (HZ, await_sampler, cpu_shares, keep_busy, megabytes, perf_on, probe_on,
                   show_hosts_cost, started)
from ruby import newest_ruby
from shared_cpu import SHARED, others_kept_off, together

MULTIPLE, PEERS_MULTIPLE = 10, 4  # JFR samples at most once a millisecond.
SECONDS, LEAST_ROUNDS, STEP_LIMIT = 7, 3, 40
RBSPY = os.environ.get("JITTOP_BENCH_RBSPY") or shutil.which("rbspy")
BARE_COPIER = build("bare_copier", HERE / "bare_copier.c")


class Workload(NamedTuple):
    name: str
    vm: Sequence[str]
    program: Sequence[object]
    profiler: str = ""  # the VM's own
    options: Sequence[str] = ()  # that start it
    has_own_stack: bool = False

    def start(self, options: Sequence[str] = ()) -> Stepper:
        return Stepper(*self.vm, *options, *self.program, seconds=STEP_LIMIT)


def workloads() -> list[Workload]:
    jfr = ["-XX:StartFlightRecording=settings=none,+jdk.ExecutionSample#enabled=true,"
           "+jdk.ExecutionSample#period=1ms", "-XX:FlightRecorderOptions=stackdepth=1024",
           "-Xlog:jfr+startup=off"]
    return [
        Workload("LuaJIT, luacheck", ["luajit"], [PROGRAMS / "luacheck.lua"], has_own_stack=True),
        Workload("Ruby, RDoc", [newest_ruby(), "--yjit"], [PROGRAMS / "rdoc.rb"],
                 has_own_stack=True),
        Workload("JavaScriptCore, TypeScript", ["stdbuf", "-oL", "jsc"],
                 [PROGRAMS / "javascriptcore_typescript.js"]),
        Workload("HotSpot, javac", ["java", "-cp", compile_programs()], ["shop.Javac", 20], "JFR",
                 jfr),
        Workload("Node, TypeScript", ["node"], [PROGRAMS / "node_typescript.js"], "--cpu-prof",
                 ["--cpu-prof", "--cpu-prof-interval=1000"])]


def cost_at_the_default_rate(times: Ratio, multiple: int) -> str:
    mean, low, high = ((each - 1) / multiple for each in times)
    return f"{mean:.2%} (95%: {low:.1%} to {high:.1%})"


def rounds_of(work: Sequence[Callable[[], float]]) -> list[list[float]]:
    rounds, end = list[list[float]](), time.monotonic() + SECONDS
    while len(rounds) < LEAST_ROUNDS or time.monotonic() < end:
        rounds.append(together(work))
    return rounds


def step_with_copying(host: Stepper, probe: int) -> float:
    """The probe's other threads run in the host's place, so the host pays for them."""
    before = cpu_nanoseconds(*threads(probe)[1:])
    return host.step() + (cpu_nanoseconds(*threads(probe)[1:]) - before) / 1e9


def hosts_cost(work: Workload, alone: Stepper, ours: Stepper, theirs: Stepper) -> None:
    for host in alone, ours, theirs:
        output("taskset", "--all-tasks", "--cpu-list", "--pid", SHARED, host.pid)
    with (others_kept_off(), probe_on(ours.pid, MULTIPLE * HZ) as probe,
          perf_on(theirs.pid, MULTIPLE * HZ)):
        plain, *sampled = zip(*rounds_of(
            [alone.step, partial(step_with_copying, ours, probe), theirs.step]))
    show_hosts_cost(work.name, *((ratio(each, plain).mean - 1) / MULTIPLE for each in sampled))


def probes_cost(work: Workload, host: Stepper) -> None:
    with probe_on(host.pid) as probe, perf_on(host.pid) as perf:
        for when, pause in ("at first", SECONDS / 2), ("later", 2 * SECONDS):
            keep_busy(host, pause)
            ours, perfs = cpu_shares(host.pid, [probe, perf], partial(keep_busy, host, SECONDS))
            show(f"{work.name}: the probe's CPU {when}, to the host's",
                 f"{ours:.2%}; perf {perfs:.2%}", "at most 1.5%", ours <= 0.015)
        show(f"{work.name}: the probe's peak size",
             f"{megabytes(probe):.1f} MB; perf {megabytes(perf):.1f}", "under 64 MB",
             megabytes(probe) < 64)


@contextlib.contextmanager
def bare_copier_on(pid: int, hz: int = HZ) -> Iterator[int]:
    with started(BARE_COPIER, pid, hz) as copier:
        yield await_sampler(copier.pid)


def least_cost(work: Workload, ours: Stepper, theirs: Stepper) -> None:
    """A copier would warm the caches for another, so each has a host, and those take turns."""
    with (probe_on(ours.pid) as probe, bare_copier_on(theirs.pid) as bare):
        keep_busy(ours, SECONDS / 2)
        shares = interleave(4 * LEAST_ROUNDS, {
            "ours": lambda: cpu_shares(ours.pid, [probe], ours.step)[0],
            "bare": lambda: cpu_shares(theirs.pid, [bare], theirs.step)[0]})
    show(f"{work.name}: a bare copier's CPU, to the host's",
         f"{statistics.mean(shares['bare']):.2%}; the probe takes "
         f"{ratio(shares['ours'], shares['bare'])}")


@contextlib.contextmanager
def several(*starts: Callable[[], Stepper]) -> Iterator[list[Stepper]]:
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(starts)) as pool:
        hosts = [pool.submit(start) for start in starts]
        yield [stack.enter_context(host.result()) for host in hosts]


def own_profiler(work: Workload) -> None:
    """It samples by the wall clock, so the hosts take turns instead of sharing a CPU."""
    with several(work.start, partial(work.start, work.options)) as (alone, theirs):
        times = interleave(LEAST_ROUNDS, {"alone": alone.step, "theirs": theirs.step})
    show(f"{work.name}: the host and {work.profiler} together pay",
         cost_at_the_default_rate(ratio(times["theirs"], times["alone"]), PEERS_MULTIPLE))


def rbspys_cost() -> None:
    """It reads only the system's Ruby."""
    if not RBSPY:
        show("Ruby, RDoc: rbspy's CPU", "needs rbspy on the PATH")
        return
    with (Stepper("ruby", PROGRAMS / "rdoc.rb") as host, probe_on(host.pid) as probe,
          started(RBSPY, "record", "--silent", "--nonblocking", f"--rate={HZ}", f"--pid={host.pid}",
                  "--file=/dev/null", "--raw-file=/dev/null") as rbspy):
        host.step()
        ours, theirs = cpu_shares(host.pid, [probe, rbspy.pid], partial(keep_busy, host, 3))
    show("The system's Ruby, RDoc: the probe's CPU, to the host's",
         f"{ours:.2%}; rbspy {theirs:.2%}")


def measure(work: Workload) -> None:
    with several(*[work.start] * 3) as (alone, ours, theirs):
        hosts_cost(work, alone, ours, theirs)
        for host in alone, ours, theirs:
            output("taskset", "--all-tasks", "--cpu-list", "--pid", f"0-{os.cpu_count()}", host.pid)
        probes_cost(work, alone)
        if work.has_own_stack:
            least_cost(work, ours, theirs)
    if work.profiler:
        own_profiler(work)
    if work.name.startswith("Ruby"):
        rbspys_cost()


if __name__ == "__main__":
    for workload in workloads():
        if workload.name.lower().startswith(tuple(sys.argv[2:]) or ""):
            try:
                measure(workload)
            except HostFailure as failure:  # Debian's LuaJIT miscompiles luacheck now and then.
                show(f"{workload.name}: {failure}", "", "", False)
