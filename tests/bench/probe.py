"""probe.py PREFIX: what the probe costs its host and the machine, beside perf record."""
import contextlib
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

from hosts import FOLDER, HERE, JITTOP, build, field, process_seconds, running
from measure import interleave, ratio, show
from viewer import screen

HOST = build("probe_host", HERE / "probe_host.c")
VMS = HERE.parent / "fuzz" / "readers" / "hosts"
HZ, MOST_HZ = 251, 10000
SETTLING_SECONDS = 10  # The probe resolves all of its first 2,000 samples, whatever that costs.
# perf takes what the probe does, but leaves the unwinding and the names for later.
PERF = ["perf", "record", "--quiet", "--event=cpu-clock:u", f"--freq={HZ}", "--call-graph=dwarf",
        "--no-buildid", "--no-bpf-event", f"--output={FOLDER}/perf.data"]
SHORT_VMS = ["sh", "-c", "for i in $(seq 2000); do luajit -e 'for i = 1, 1e4 do end'; done"]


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
def probe_on(pid: int, hz: int = HZ) -> Iterator[int]:
    with started(JITTOP, "record", f"--cpu={hz}", "--output=/dev/null", pid) as viewer:
        yield await_sampler(viewer.pid)


@contextlib.contextmanager
def perf_on(pid: int) -> Iterator[int]:
    with started(*PERF, f"--pid={pid}") as perf:
        yield await_sampler(perf.pid)


def megabytes(pid: int, name: str = "VmHWM") -> float:
    return field(Path(f"/proc/{pid}/status"), name) / 1024


def cpu_shares(host: int, samplers: Sequence[int], work: Callable[[], object]) -> list[float]:
    """The CPU time of each sampler during `work`, over that of the host."""
    before = [process_seconds(pid) for pid in (host, *samplers)]
    work()
    whole, *parts = [process_seconds(pid) - old for pid, old in zip((host, *samplers), before)]
    return [part / whole for part in parts]


def show_cost(what: str, probe: int, perf: int, shares: Sequence[float]) -> None:
    show(f"{what}: the probe's CPU, to the host's", f"{shares[0]:.2%}; perf {shares[1]:.2%}",
         "at most 1%", shares[0] <= 0.01)
    show(f"{what}: the probe's peak size", f"{megabytes(probe):.1f} MB; perf {megabytes(perf):.1f}",
         "under 32 MB", megabytes(probe) < 32)


def figures_of_hosts(kind: str) -> dict[str, list[float]]:
    with (running(HOST, kind, 0) as alone, running(HOST, kind, 0) as ours,
          running(HOST, kind, 0) as theirs, probe_on(ours.pid), perf_on(theirs.pid)):
        time.sleep(0.5)
        return interleave(8, {"alone": alone.ask, "probe": ours.ask, "perf": theirs.ask})


def slowdown() -> None:
    times = figures_of_hosts("spin")
    ours = ratio(times["probe"], times["alone"])
    show("A busy host's time, under the probe", ours, "at most 1.01x", ours.mean <= 1.01)
    show("A busy host's time, under perf", ratio(times["perf"], times["alone"]))
    times = figures_of_hosts("switch")
    for name in "probe", "perf":
        added = statistics.median(a - b for a, b in zip(times[name], times["alone"]))
        show(f"Added to each sleep of a thread, under {name}", f"{added / 1000:.2f} us")


def first_screen(pid: int) -> float:
    start = time.monotonic()
    with screen(JITTOP, pid) as dashboard:
        dashboard.wait_for("NOT COMPILED")
        return time.monotonic() - start


def real_vm(script: Path) -> None:
    with warm_vm(script.name) as vm:
        seconds = first_screen(vm)
        show(f"{script.stem}: the first screen with functions", f"{seconds:.2f} s", "at most 1 s",
             seconds <= 1)
        with probe_on(vm) as probe, perf_on(vm) as perf:
            time.sleep(SETTLING_SECONDS)
            shares = cpu_shares(vm, [probe, perf], lambda: time.sleep(4))
            show_cost(script.stem, probe, perf, shares)


def many_threads() -> None:
    with running(HOST, "spin", 500) as host, probe_on(host.pid) as probe, perf_on(host.pid) as perf:
        for _ in range(3 * SETTLING_SECONDS):
            host.ask()
        shares = cpu_shares(host.pid, [probe, perf], lambda: [host.ask() for _ in range(16)])
        show_cost("500 threads", probe, perf, shares)


def over_time() -> None:
    """At the highest rate, 30 seconds bring the samples of 20 minutes."""
    sizes = []
    with warm_vm("luajit.lua") as vm, probe_on(vm, MOST_HZ) as probe:
        for _ in range(3):
            time.sleep(1200 * HZ / MOST_HZ)
            sizes.append(megabytes(probe, "VmRSS"))
    show("The probe after the samples of 20, 40 and 60 minutes",
         ", ".join(f"{size:.1f}" for size in sizes) + " MB", "level", sizes[2] - sizes[1] < 0.5)


def seconds_for(*command: str) -> float:
    start = time.monotonic()
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.monotonic() - start


def short_vms() -> None:
    run = [JITTOP, "run", "--batch", "--output=/dev/null"]
    wrappers: dict[str, list[str]] = {
        "jittop run": [*run, "--"], "--cpu 0": [*run, "--cpu=0", "--"], "perf": PERF, "alone": []}
    times = interleave(2, {name: partial(seconds_for, *wrapper, *SHORT_VMS)
                           for name, wrapper in wrappers.items()})
    best = {name: min(each) for name, each in times.items()}
    ours = best.pop("jittop run")
    for name, theirs in best.items():
        show(f"2,000 short VMs under run, to {name}",
             f"{ours / theirs:.2f}x ({ours:.1f} s to {theirs:.1f})")


if __name__ == "__main__":
    slowdown()
    for each in sorted(VMS.iterdir()):
        if each.name != "generic":
            real_vm(each)
    many_threads()
    over_time()
    short_vms()
