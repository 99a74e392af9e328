"""What the LuaJIT tests share: the VMs, their programs, and a reader for jit.dump's output."""
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support import BUILD, LIBDIR, SOURCE, by_name, sanitizer_preload

PROGRAMS = Path(__file__).parent
ADAPTER = LIBDIR / "jittop" / "luajit"
DEMO = SOURCE / "agent" / "adapters" / "luajit" / "demo.lua"
PENLIGHT = sorted(Path("/usr/share/lua/5.1/pl").glob("*.lua"))
ROOMY = ["-Omaxmcode=65536", "-Omaxtrace=65000"]
OPENRESTY = Path(os.environ.get("JITTOP_TEST_OPENRESTY", BUILD / "openresty"))
ENV = {"LUA_PATH": f"{PROGRAMS}/?.lua;;", "LUA_CPATH": f"{ADAPTER}/?.so;;", **sanitizer_preload()}


def installed(pattern):
    """Runs a test with every distinct program on PATH whose name matches."""
    found = {path.resolve(): str(path) for folder in os.get_exec_path()
             for path in sorted(Path(folder).glob(pattern)) if path.is_file()}
    if not found or not ADAPTER.exists():
        return [pytest.param(None, marks=pytest.mark.skip(f"needs {pattern} and LuaJIT's headers"))]
    return list(found.values())


every_luajit = pytest.mark.parametrize("luajit", installed("luajit"))
one_luajit = pytest.mark.parametrize("luajit", installed("luajit")[:1])

FORK = OPENRESTY / "usr" / "bin" / "luajit"
every_build = pytest.mark.parametrize("luajit", [*installed("luajit"), pytest.param(
    str(FORK), marks=pytest.mark.skipif(not FORK.exists(), reason="needs OpenResty's LuaJIT"))])


def watch(sandbox, command, *flags, env=None):
    """Runs a command that must succeed under jittop. The result's `report` is its first one."""
    result = sandbox.run(command, *flags, env={**ENV, **(env or {})})
    assert (result.returncode, result.stderr) == (0, "")
    result.report = result.reports[0]
    return result


def lint(rounds):
    return [PROGRAMS / "lint.lua", rounds, *PENLIGHT]


def started(sandbox, command, env=None):
    """A program that has never heard of jittop, once it has printed a line."""
    host = sandbox.spawn(command, env)
    assert host.stdout.readline(), host.stderr.read()
    return host


def line_number(program, marker):
    """The number of the line that ends in the comment `marker`."""
    lines = (PROGRAMS / program).read_text().splitlines()
    number, = (n for n, line in enumerate(lines, 1) if line.endswith("-- " + marker))
    return number


def line_of(program, marker):
    return f"luajit/{program}:{line_number(program, marker)}"


def notes(report, table=None):
    return " ".join(note["text"] for note in report["notes"] if note.get("table") == table)


def totals(report):
    """A report's totals, in the form that count.lua prints."""
    counters = by_name(report, "counters", "value")
    return {"start": counters["traces started"], "stop": counters["traces compiled"],
            "abort": counters["traces aborted"],
            "bytes": sum(by_name(report, "code", "bytes").values()),
            "exits": sum(row["count"] for row in report["tables"]["exits"])}


class Dump:
    """The counts in a file of jit.dump. Sizes need its mode m, and opcodes its mode b."""

    def __init__(self, path):
        self.events, self.traces, self.bytes, self.live = Counter(), Counter(), Counter(), Counter()
        self.aborts, self.fallbacks = Counter(), Counter()
        self.exits = Counter()  # by (a trace's serial number, exit)
        self.exit_lines, self.exit_bytecodes = {}, {}  # for those from which a side trace started
        self.serials = {}
        self.kind = self.line = self.side_exit = None
        for line in path.read_text().splitlines():
            if event := re.match(r"---- TRACE (?:(\d+) )?(\w+) ?(.*)", line):
                number, what, rest = event.groups()
                self.events[what] += 1
                getattr(self, "on_" + what)(number, rest)
            elif self.side_exit and (bytecode := re.match(r"(\d{4})[ .]+([A-Z]\w+)", line)):
                self.exit_bytecodes[self.side_exit] = (int(bytecode[1]), bytecode[2])
                self.side_exit = None

    def on_start(self, _, rest):
        parent, exit_number, self.line = re.match(r"(?:(\d+)/(\w+) )?(.*)", rest).groups()
        self.kind = {None: "root trace", "stitch": "stitched trace"}.get(exit_number, "side trace")
        self.side_exit = (self.serials[parent], exit_number) if self.kind == "side trace" else None
        self.exit_lines[self.side_exit] = self.line

    def on_mcode(self, _, size):
        self.bytes[self.kind] += int(size)
        self.live[self.kind] += int(size)

    def on_stop(self, number, link):
        self.serials[number] = self.events["stop"]
        self.traces[self.kind] += 1
        if link == "-> interpreter":
            self.fallbacks[self.line] += 1

    def on_abort(self, _, rest):
        self.aborts[tuple(rest.rstrip().split(" -- "))] += 1

    def on_exit(self, number, exit_number):
        self.exits[self.serials[number], exit_number] += 1

    def on_flush(self, *_):
        self.live.clear()
