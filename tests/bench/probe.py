"""probe.py PREFIX: what the probe costs its host and the machine, beside perf record."""
import contextlib
import os
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

from hosts import FOLDER, HERE, JITTOP, PROGRAMS, Stepper, build, field, process_seconds, running
from measure import TIME_LIMIT, interleave, ratio, show, time_limit
from viewer import screen

HOST = build("probe_host", HERE / "probe_host.c")
VMS = HERE.parent / "fuzz" / "readers" / "hosts"
HZ, SECONDS = 251, 6
SETTLING_SECONDS = 8  # At first the probe looks at waiting threads more often.
IDLE_NODE = "console.log(); process.stdin.resume()"
# perf takes what the probe does, but leaves the unwinding and the names for later.
PERF = ["perf", "record", "--quiet", "--event=cpu-clock", "--call-graph=dwarf",
        "--no-buildid", "--no-bpf-event", f"--output={FOLDER}/perf.data"]
SHORT_VMS = ["sh", "-c", "for i in $(seq 400); do luajit -e 'for i = 1, 1e4 do end'; done"]


@contextlib.contextmanager
def started(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def warm_vm(script: str) -> Iterator[int]:
    with started(VMS / script) as vm:
        with time_limit(vm):
            assert vm.stdout and vm.stdout.readline(), f"{script} did not start"
        yield vm.pid


def has_events(pid: int) -> bool:
    with contextlib.suppress(OSError):
        files = Path(f"/proc/{pid}/fd").iterdir()
        return any("perf_event" in str(file.readlink()) for file in files)
    return False


def await_sampler(root: int) -> int:
    """The pid of this process or of its child, whichever opens perf events."""
    for _ in range(1000):
        children = Path(f"/proc/{root}/task/{root}/children").read_text().split()
        for pid in filter(has_events, [root, *map(int, children)]):
            return pid
        time.sleep(0.01)
    raise SystemExit("nothing is sampling; see docs/probe.md")


@contextlib.contextmanager
def probe_on(pid: int, hz: int = HZ, *options: str, output: object = "/dev/null") -> Iterator[int]:
    with started(JITTOP, "record", f"--cpu={hz}", f"--output={output}", *options, pid) as viewer:
        yield await_sampler(viewer.pid)


@contextlib.contextmanager
def perf_on(pid: int, hz: int = HZ) -> Iterator[int]:
    with started(*PERF, f"--freq={hz}", f"--pid={pid}") as perf:
        yield await_sampler(perf.pid)


def megabytes(pid: int, name: str = "VmHWM") -> float:
    return field(Path(f"/proc/{pid}/status"), name) / 1024


def keep_busy(host: Stepper, seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        host.step()


def cpu_shares(host: int, samplers: Sequence[int], work: Callable[[], object]) -> list[float]:
    """The CPU time of each sampler during `work`, over that of the host."""
    before = [process_seconds(pid) for pid in (host, *samplers)]
    work()
    whole, *parts = [process_seconds(pid) - old for pid, old in zip((host, *samplers), before)]
    return [part / whole for part in parts]


def figures_of_hosts(kind: str, rounds: int) -> dict[str, list[float]]:
    with (running(HOST, kind, 0) as alone, running(HOST, kind, 0) as ours,
          running(HOST, kind, 0) as theirs, probe_on(ours.pid), perf_on(theirs.pid)):
        time.sleep(0.5)
        return interleave(rounds, {"alone": alone.ask, "probe": ours.ask, "perf": theirs.ask})


def show_hosts_cost(what: str, ours: float, perfs: float) -> None:
    show(f"{what}: the host pays", f"{ours:.2%}; under perf {perfs:.2%}", "perf + 1 point",
         ours <= perfs + 0.01)


def slowdown() -> None:
    for kind, what, rounds in ("spin", "A busy thread", 8), ("wake", "20,000 wake-ups a second", 3):
        figures = figures_of_hosts(kind, rounds)
        alone = figures.pop("alone")
        show_hosts_cost(what, *(statistics.median(a - b for a, b in zip(watched, alone))
                                for watched in figures.values()))
    alone, ours, perfs = figures_of_hosts("switch", 4).values()
    show("Threads that only switch: the host's time",
         f"{ratio(ours, alone)}; under perf {ratio(perfs, alone).mean:.2f}x")


def first_screen(script: Path) -> None:
    with warm_vm(script.name) as vm:
        start = time.monotonic()
        with screen(JITTOP, vm) as dashboard, time_limit(dashboard.process):
            dashboard.wait_for("of CPU")
            seconds = time.monotonic() - start
    show(f"{script.stem}: the first screen with an answer", f"{seconds:.2f} s", "at most 1 s",
         seconds <= 1)


def sleepers() -> None:
    """These hosts hardly run, so all are watched at once."""
    with contextlib.ExitStack() as stack:
        hosts = {"A process": stack.enter_context(running(HOST, "spin", 0)).pid,
                 "Node": stack.enter_context(Stepper("node", "-e", IDLE_NODE)).pid,
                 "crowd": stack.enter_context(running(HOST, "spin", 500)).pid}
        probes = {name: stack.enter_context(probe_on(pid)) for name, pid in hosts.items()}
        time.sleep(SETTLING_SECONDS)
        before = {name: process_seconds(pid) for name, pid in probes.items()}
        time.sleep(SECONDS)
        costs = {name: (process_seconds(pid) - before[name]) / SECONDS
                 for name, pid in probes.items()}
    added = costs.pop("crowd") - costs["A process"]
    for name, cost in costs.items():
        show(f"{name} that is idle: the probe's CPU", f"{cost:.3%}", "under 0.1%", cost < 0.001)
    show("500 threads that wake once a second: added to the probe's CPU", f"{added:.2%}",
         "at most 0.5%", added <= 0.005)


def over_time() -> None:
    """At 40 times the rate of samples and of refreshes, 15 seconds stand for 10 minutes."""
    recording, sizes = FOLDER / "long.jittop", []
    with (Stepper("node", PROGRAMS / "node_typescript.js") as host,
          probe_on(host.pid, 10000, "--interval=25ms", output=recording) as probe):
        for _ in range(3):
            keep_busy(host, 15)
            sizes.append((megabytes(probe, "VmRSS"), recording.stat().st_size / 1e6))
    memory, written = zip(*sizes)
    show("TypeScript: the probe after the samples of 10, 20 and 30 minutes",
         ", ".join(f"{size:.1f}" for size in memory) + " MB", "level, under 64",
         memory[2] < min(memory[1] + 2, 64))
    hour = written[2] + 3 * (written[2] - written[1])
    show("TypeScript: an hour's recording, at the pace of the third", f"{hour:.1f} MB",
         "under 50 MB", hour < 50)


def seconds_for(*command: str) -> float:
    start = time.monotonic()
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True,
                   timeout=TIME_LIMIT)
    return time.monotonic() - start


def short_vms() -> None:
    run = [JITTOP, "run", "--batch", "--output=/dev/null"]
    wrappers: dict[str, list[str]] = {
        "jittop run": [*run, "--"], "--cpu 0": [*run, "--cpu=0", "--"],
        "perf": [*PERF, f"--freq={HZ}"], "alone": []}
    times = interleave(2, {name: partial(seconds_for, *wrapper, *SHORT_VMS)
                           for name, wrapper in wrappers.items()})
    best = {name: min(each) for name, each in times.items()}
    ours = best.pop("jittop run")
    for name, theirs in best.items():
        show(f"400 short VMs under run, to {name}",
             f"{ours / theirs:.2f}x ({ours:.1f} s to {theirs:.1f})")


if __name__ == "__main__":
    slowdown()
    left_out = {"generic"} if "JITTOP_TEST_DOTNETS" in os.environ else {"generic", "dotnet"}
    for each in sorted(VMS.iterdir()):
        if each.name not in left_out:
            first_screen(each)
    sleepers()
    over_time()
    short_vms()
