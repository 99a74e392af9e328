"""How right Ruby's stacks are: against a program's own clocks, and against rbspy."""
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from typing import Any, Iterator

from hosts import FOLDER, JITTOP, PROGRAMS, next_line, output
from measure import show

SECONDS = 10
Stacks = list[tuple[list[dict[str, Any]], bool, int]]


@contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as host:
        try:
            yield host
        finally:
            host.kill()


def stacks_of(pid: int) -> Stacks:
    """The frames of each stack, whether it is whole, and its time."""
    report = json.loads(output(JITTOP, "report", "--format=json", f"--duration={SECONDS}s",
                               "--cpu=997", pid))
    return [([report["frames"][index] for index in stack["frames"]], not stack.get("truncated"),
             stack["nanoseconds"]) for stack in report["stacks"]]


def callers(*ruby: str) -> None:
    with running(*ruby, PROGRAMS / "ruby_turns.rb") as host:
        stacks = stacks_of(host.pid)
        print(file=host.stdin, flush=True)
        theirs = map(float, next_line(host).split())
    ours = [sum(time for frames, _, time in stacks
                if any(frame["function"] == f"Object#{name}" for frame in frames))
            for name in ("first", "second", "third")]
    error = max(abs(time / sum(ours) - share) for time, share in zip(ours, theirs))
    show(f"Turns of 5 us, {' '.join(ruby[1:]) or 'no JIT'}: the worst error of a caller's share",
         f"{100 * error:.1f} points", "at most 3", error <= 0.03)


def method_shares(stacks: list[tuple[set[tuple[str, str]], int]]) -> dict[tuple[str, str], float]:
    times: Counter[tuple[str, str]] = Counter()
    for methods, time in stacks:
        times.update(dict.fromkeys(methods, time))
    whole = sum(time for _, time in stacks)
    return {method: time / whole for method, time in times.items()}


def rbspys_shares() -> dict[tuple[str, str], float]:
    """Its frames are as in "parse - /path/parser.rb:12", with or without the class."""
    lines = [line.rsplit(" ", 1) for line in (FOLDER / "rbspy").read_text().splitlines()]
    method = re.compile(r"(?:^|;)(?:[\w:]+[#.])?(\w+[?!=]?) - (/[^:;]+)")
    return method_shares([(set(method.findall(frames)), int(count)) for frames, count in lines])


def rdoc(rbspy: str) -> None:
    """rbspy reads only the system's Ruby."""
    with running("ruby", PROGRAMS / "rdoc.rb") as host:
        next_line(host)
        print("\n" * 100, file=host.stdin, flush=True)
        with running(rbspy, "record", "--silent", "--nonblocking", "--on-cpu", "--rate=251",
                     f"--duration={SECONDS}", f"--pid={host.pid}", "--format=collapsed",
                     f"--file={FOLDER}/rbspy", "--raw-file=/dev/null") as peer:
            stacks = stacks_of(host.pid)
            peer.wait()
    whole = [(frames, time) for frames, is_whole, time in stacks if is_whole and frames]
    reach = sum(time for _, time in whole) / sum(time for *_, time in stacks)
    show("RDoc: samples that reach the root", f"{reach:.1%}", "at least 95%", reach >= 0.95)
    ours = method_shares([({(re.split("[#.]", frame["function"])[-1], frame.get("file", ""))
                            for frame in frames if " " not in frame["function"]}, time)
                          for frames, time in whole])
    error = max(abs(ours.get(method, 0) - share)
                for method, share in rbspys_shares().items() if share >= 0.1)
    show("RDoc: the largest difference from rbspy, among methods with a tenth of the time",
         f"{100 * error:.1f} points", "at most 5", error <= 0.05)


def measure_stacks(newest: str) -> None:
    callers(newest)
    callers(newest, "--yjit")
    if rbspy := os.environ.get("JITTOP_BENCH_RBSPY") or shutil.which("rbspy"):
        rdoc(rbspy)
    else:
        show("RDoc against rbspy", "needs rbspy on the PATH")
