"""agent.py PREFIX: what the agent costs a host."""
import os
import re
import statistics
import subprocess
import time

from hosts import (FOLDER, HERE, JITTOP, anonymous_kilobytes, build, cpu_nanoseconds, field,
                   numbers, output, running, threads)
from measure import interleave, ratio, show

HOST = build("host", HERE / "host.c")


def increments() -> None:
    ours = build("ours", HERE / "increment.c")
    pcp = build("pcp", "-DPEER", HERE / "increment.c", HERE / "peer_pcp.c", "-lpcp_mmv", "-lpcp")
    prometheus = build("prometheus", "-DPEER", HERE / "increment.c", HERE / "peer_prometheus.cc",
                       "-lprometheus-cpp-core", "-lstdc++")
    (FOLDER / "mmv").mkdir()
    os.environ["PCP_TMP_DIR"] = str(FOLDER)
    code = output("objdump", "--disassemble=increment_once", "--no-show-raw-insn", ours)
    instructions = [each for each in re.findall(r"^ +\w+:\t(\w+)", code, re.M)
                    if each not in ("ret", "endbr64")]
    show("An increment: instructions", " ".join(instructions), "at most 3", len(instructions) <= 3)

    times = interleave(10, {"ours": lambda: numbers(ours, 1)[0], "pcp": lambda: numbers(pcp, 1)[0],
                            "ours2": lambda: numbers(ours, 2)[0],
                            "prometheus": lambda: numbers(prometheus, 2)[0]})
    for what, mine, peer, target in (("An increment: faster than mmv_inc", "ours", "pcp", 8), (
            "From 2 threads: faster than prometheus-cpp", "ours2", "prometheus", 20)):
        faster = ratio(times[peer], times[mine])
        show(what, faster, f"{target}x", faster.mean >= target)
        show("  nanoseconds, ours and theirs",
             f"{statistics.median(times[mine]):.2f}, {statistics.median(times[peer]):.2f}")
    lost = numbers(ours, 2)[1]
    show("From 2 threads: lost", f"{lost:.0f}", "none", lost == 0)


def samples() -> None:
    program = build("sample", HERE / "sample.c")
    runs = [[numbers(program, *arguments) for arguments in ((0,), (100_000,), (100_000, "bound"))]
            for _ in range(10)]
    show("A sample of no counters: wake-up, /proc and write",
         f"{statistics.median(run[0][0] for run in runs) / 1000:.0f} us")
    for what, case in (("A sample of 100,000 counters", 1), ("  the same, bound in place", 2)):
        compared = [run[case][1] for run in runs]
        added = ratio([run[case][0] - run[0][0] for run in runs], compared)
        show(f"{what}: added, to memcmp", added, "2x", added.mean <= 2)
        show("  whole, to memcmp", ratio([run[case][0] for run in runs], compared))
        show("  memcmp", f"{statistics.median(compared) / 1000:.0f} us")
    each = (runs[0][1][2] - runs[0][0][2]) / 1000
    show("  bytes a change", f"{each:.2f}", "at most 5", each <= 5)


def registering() -> None:
    def time_of(rows: int) -> float:
        with running(HOST, "idle", rows) as host:
            return host.first

    times = interleave(5, {"few": lambda: time_of(100_000), "many": lambda: time_of(1_000_000)})
    show("Registering: a row of 1,000,000 to one of 100,000", ratio(times["many"], times["few"]))
    show("  nanoseconds a row", f"{statistics.median(times['many']):.0f}")
    with running(HOST, "register", 1_000_000) as host:
        size = anonymous_kilobytes(host.pid) * 1024 / 1e6 - len("counter 0000000")
        show("  bytes a row beyond its text", f"{size:.0f}", "at most 128", size <= 128)
        waits, works = [], []
        for _ in range(7):
            host.ask()
            before = cpu_nanoseconds(*threads(host.pid)[1:])
            output(JITTOP, "record", "--duration=10ms", "--output=/dev/null", host.pid)
            waits.append(host.ask())
            works.append(cpu_nanoseconds(*threads(host.pid)[1:]) - before)
        show("  longest wait of a look-up while a viewer attaches",
             f"{statistics.median(waits) / 1e6:.2f} ms of {statistics.median(works) / 1e6:.0f} ms")


def unwatched() -> None:
    with running(HOST, "idle", 0) as without, running(HOST, "idle", 1) as host:
        def wakes() -> int:
            return sum(field(task / "status", "voluntary_ctxt_switches")
                       for task in threads(host.pid))

        time.sleep(0.5)
        before = wakes()
        time.sleep(10)
        rate = (wakes() - before) / 10
        added = anonymous_kilobytes(host.pid) - anonymous_kilobytes(without.pid)
        plain = subprocess.Popen(["sleep", "60"])
        time.sleep(0.1)
        libraries = anonymous_kilobytes(without.pid) - anonymous_kilobytes(plain.pid)
        plain.terminate()
        plain.wait()
    show("No viewer: added anonymous memory, libraries included", f"{added + libraries} KB",
         "at most 256 KB", added + libraries <= 256)
    show("No viewer: wake-ups a second", rate, "at most 1", rate <= 1)


def watched() -> None:
    source = HERE.parents[1] / "agent" / "examples" / "toyvm.c"
    with subprocess.Popen([build("toyvm", source), "100000000"]) as vm:
        time.sleep(0.2)
        with subprocess.Popen([JITTOP, "record", "--interval=100ms", "--output=/dev/null",
                               str(vm.pid)]):
            time.sleep(10)
            own, *agents = threads(vm.pid)
            share = cpu_nanoseconds(*agents) / cpu_nanoseconds(own)
            vm.terminate()
    (FOLDER / "sockets" / f"{vm.pid}.sock").unlink()
    show("The example VM watched at 10 Hz: agent's CPU to the VM's", f"{share:.2%}", "at most 1%",
         share <= 0.01)

    def cpu_of(watch: bool) -> float:
        command = [str(FOLDER / "toyvm"), "60000"]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL,
                                 env={"JITTOP_DIR": os.environ["JITTOP_DIR"] if watch else "/"*200})
        if watch:
            time.sleep(0.02)
            output(JITTOP, "record", "--interval=100ms", "--output=/dev/null", child.pid)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        return float(usage.ru_utime + usage.ru_stime)

    times = interleave(15, {"watched": lambda: cpu_of(True), "alone": lambda: cpu_of(False)})
    show("  end to end, to the same VM whose agent cannot start",
         ratio(times["watched"], times["alone"]))


if __name__ == "__main__":
    for part in (increments, samples, registering, unwatched, watched):
        part()
