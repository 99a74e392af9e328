"""viewer.py PREFIX: what the dashboard costs, beside htop, and how fast a replay is."""
import contextlib
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import termios
import time
from typing import Callable, Iterator

import msgpack  # type: ignore

from hosts import (FOLDER, HERE, JITTOP, build, cpu_nanoseconds, resident_kilobytes, running,
                   threads)
from measure import interleave, ratio, show

HOST = build("host", HERE / "host.c")
INTERVAL = 0.2


class Screen:
    """A program on a terminal of 120x40 whose output is read and dropped."""

    def __init__(self, *command: object) -> None:
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (40, 120))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], stdin=slave, stdout=slave, stderr=slave,
            env={**os.environ, "TERM": "xterm-256color", "HTOPRC": str(FOLDER / "htoprc")})
        os.close(slave)

    def drain(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while select.select([self.master], [], [], max(0.0, end - time.monotonic()))[0]:
            os.read(self.master, 65536)

    def wait_for(self, text: str) -> None:
        seen = b""
        while text.encode() not in seen:
            seen = seen[-100:] + os.read(self.master, 65536)

    def cpu_during(self, seconds: float, keys: str = "") -> float:
        self.drain(0)
        before = cpu_nanoseconds(*threads(self.process.pid))
        os.write(self.master, keys.encode())
        self.drain(seconds)
        return cpu_nanoseconds(*threads(self.process.pid)) - before

    def refresh(self) -> float:
        return self.cpu_during(10 * INTERVAL) / 10


@contextlib.contextmanager
def screen(*command: object) -> Iterator[Screen]:
    opened = Screen(*command)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.master)


def keystroke(ours: Screen, keys: str, undo: str) -> float:
    ours.cpu_during(0.3, "p")
    cost = ours.cpu_during(0.5, keys) / len(keys)
    ours.cpu_during(0.3, undo + "p")
    return cost


def compare(htop: Screen, rows: int, changes: int, limit: float) -> None:
    with running(HOST, "change", rows, changes) as host, screen(
            JITTOP, "--interval", INTERVAL, host.pid) as ours:
        ours.wait_for("Overview")
        ours.cpu_during(15, "5")
        cases: dict[str, Callable[[], float]] = {"htop": htop.refresh, "refresh": ours.refresh}
        if rows > 1000:
            cases["sort"] = lambda: keystroke(ours, "<", ">")
            cases["filter"] = lambda: keystroke(ours, "/77", "\x15\r") * 3 / 2
        times = interleave(5, cases)
        for name in list(cases)[1:]:
            cost = ratio(times[name], times["htop"])
            show(f"{rows:,} rows, {changes:,} changing: a {name}, to htop's refresh", cost,
                 f"{limit:.2f}x", cost.mean <= limit)
        show("  a refresh, ours and htop's", ", ".join(
            f"{statistics.median(times[name]) / 1e6:.2f} ms" for name in ("refresh", "htop")))
        size, theirs = (resident_kilobytes(each.process.pid) for each in (ours, htop))
        most = theirs if rows == 1000 else 64 * 1024 * rows // 100_000
        show("  resident size", f"{size / 1024:.1f} MB", f"{most / 1024:.1f} MB", size <= most)


def frame(kind: str, **fields: object) -> bytes:
    body: bytes = msgpack.packb(dict(type=kind, **fields))
    return struct.pack(">I", len(body)) + body


def replay() -> None:
    """An hour of 10,000 exit sites, of which 1,000 change each second."""
    chance = random.Random(1)
    parts = [b"\x89jittop\n\0\0\0\1", frame("stream", id=1),
             frame("hello", protocol=1, pid=1, vm="bench", command="bench", started=1),
             frame("table", id=0, name="exits", labels=[{"name": "opcode"}, {"name": "reason"}],
                   values=[{"name": "count"}]),
             frame("rows", rows=[[0, [f"op{i % 50}", f"reason {i}"], {}] for i in range(10_000)])]
    for second in range(1, 3602):
        pairs = [each for _ in range(1000)
                 for each in (chance.randrange(10), chance.randrange(999))]
        parts += [frame("cells", cells=pairs), frame("sample", time=second * 10**9)]
    path = FOLDER / "hour.jittop"
    path.write_bytes(b"".join(parts) + frame("closed", detached=True) + frame("end"))

    start = time.monotonic()
    with screen(JITTOP, "replay", path) as ours:
        ours.wait_for("replay")
        costs = {"opens": time.monotonic() - start}
        costs["seeks to the end"] = ours.cpu_during(4, "p}") / 1e9
        costs["steps back from there"] = ours.cpu_during(4, ",") / 1e9
    for what, seconds in costs.items():
        show(f"A replay of an hour {what}: faster than real time", f"{3600 / seconds:,.0f}x",
             "1,000x", seconds <= 3.6)


def stack_frames(chance: random.Random, count: int) -> list[bytes]:
    """Defines so many distinct stacks. Each adds a few frames to an earlier one."""
    parts = [
        frame("functions", functions=[[f"C{i // 9}.f{i}", f"/app/{i // 20}.js", 1,
                                       f"p{i % 40}" if i % 7 else None, i % 7 == 0]
                                      for i in range(4000)]),
        frame("frames", frames=[[1 + i // 4, 1 + i % 4, "top", False] for i in range(16_000)]),
        frame("table", id=1, name="jittop.cpu", labels=[{"name": "state"}],
              values=[{"name": "nanoseconds"}]),
        frame("table", id=0, name="jittop.stacks", values=[{"name": "nanoseconds"}],
              labels=[{"name": name, "type": "stack" if name == "stack" else "text"}
                      for name in ("stack", "state", "symbol", "thread", "cause")])]
    pairs = [each for depth in range(30) for each in (depth, 1 + 4 * depth)]
    ends = [30]
    while len(ends) <= count:
        stack = ends[int(len(ends) * chance.random() ** 3)]
        for _ in range(chance.randint(1, 15)):
            pairs += [stack, 1 + int(16_000 * chance.random() ** 2)]
            stack = len(pairs) // 2
        ends.append(stack)
    parts += [frame("stacks", stacks=pairs[at:at + 100_000])
              for at in range(0, len(pairs), 100_000)]
    return parts + [frame("rows", rows=[[0, [str(end), "compiled", None, "main"], {}]
                                        for end in ends[at:at + 10_000]])
                    for at in range(1, len(ends), 10_000)]


def flame(htop: Screen, count: int, limit: float) -> None:
    """A refresh is one step of a replay, in which 250 of the stacks get a sample."""
    chance = random.Random(1)
    parts = [b"\x89jittop\n\0\0\0\1", frame("stream", id=1),
             frame("hello", protocol=1, level=3, pid=1, vm="bench", command="bench", started=1),
             *stack_frames(chance, count), frame("rows", rows=[[1, ["compiled"], {}]]),
             frame("cells", cells=[0, 4_000_000] * count + [0, 4_000_000 * count])]
    for second in range(1, 200):
        pairs = [each for _ in range(250) for each in (chance.randrange(count // 250), 4_000_000)]
        parts += [frame("cells", cells=pairs), frame("cells", cells=[count, 250 * 4_000_000]),
                  frame("sample", time=second * 10**9)]
    path = FOLDER / "stacks.jittop"
    path.write_bytes(b"".join(parts) + frame("closed", detached=True) + frame("end"))
    with screen(JITTOP, "replay", path) as ours:
        ours.wait_for("Flame")
        ours.cpu_during(1, "pf")
        times = interleave(5, {"htop": htop.refresh, "flame": lambda: statistics.mean(
            ours.cpu_during(INTERVAL, ".") for _ in range(10))})
    cost = ratio(times["flame"], times["htop"])
    show(f"A flame graph of {count:,} stacks: a refresh, to htop's", cost, f"{limit:.2f}x",
         cost.mean <= limit)


if __name__ == "__main__":
    with screen("htop", "--delay", round(10 * INTERVAL)) as peer:
        show("Processes for htop to read", sum(name.isdigit() for name in os.listdir("/proc")))
        compare(peer, 1000, 1000, 1 / 3)
        compare(peer, 100_000, 1000, 3)
        compare(peer, 1_000_000, 10_000, 30)
        flame(peer, 100_000, 3)
    replay()
