"""Drives the probe alone, over its socket, and judges the table jittop.cpu that it fills."""
import ctypes
import os
import socket
import struct
import sys
import time
from collections import Counter, namedtuple

import pytest

from support import LIBDIR, PATIENCE
from wire import SECOND, Client, frame

PROBE = LIBDIR / "jittop" / "probe"


def perf_refusal():
    """Why this machine lets no process sample itself, by an attempt that owes nothing to jittop."""
    software, cpu_clock, exclude_kernel, perf_event_open = 1, 0, 1 << 5, 298
    attributes = struct.pack("IIQQQQQ80x", software, 128, cpu_clock, 0, 0, 0, exclude_kernel)
    event = ctypes.CDLL(None, use_errno=True).syscall(perf_event_open, attributes, 0, -1, -1, 0)
    return os.strerror(ctypes.get_errno()) if event < 0 else os.close(event)


REFUSAL = perf_refusal()
needs_perf = pytest.mark.skipif(
    bool(REFUSAL), reason=f"this machine refuses perf_event_open ({REFUSAL}); see docs/probe.md")

# Puts the socket, which it gets as its standard input, on descriptor 3.
ON_DESCRIPTOR_3 = ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh"]


Function = namedtuple("Function", "name file line package own builtin")
Frame = namedtuple("Frame", "name file line tier inlined package own builtin near",
                   defaults=[False])
UNKNOWN = Frame(*[None] * 8)  # the mark of callers that are unknown, or of folded callees


class Probe(Client):
    """A probe on the process `pid`. `prefix` is a command to run it under."""

    def __init__(self, sandbox, pid, hz=997, interval=100, prefix=(), program=PROBE):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(PATIENCE)
        self.socket.sendall(frame("interval", milliseconds=interval))
        with theirs:
            self.process = sandbox.spawn([*ON_DESCRIPTOR_3, *prefix, program, pid, hz],
                                         stdin=theirs, stdout=sys.__stderr__, stderr=sys.__stderr__)
        self.input = self.socket.makefile("rb")
        self.tables, self.rows, self.cells, self.frames, self.baselines = {}, [], [], [], {}
        self.largest, self.hz, self.notes, self.has_ended = 0, hz, {}, False
        self.functions, self.stack_frames, self.stack_chains = [None], [UNKNOWN], [()]
        self.listings = []
        self.hello = self.next_frame()
        assert self.hello, "the probe ended without a word"
        self.error = self.hello.get("message")

    def apply(self, each):
        super().apply(each)
        if each["type"] == "note":
            self.notes[each.get("table")] = each.get("text")
        for *fields, flags in each.get("functions", ()):
            self.functions.append(Function(*fields, bool(flags & 1), bool(flags & 2)))
        for number, line, tier, inlined, *near in each.get("frames", ()):
            name, file, _, *origin = self.functions[number]
            self.stack_frames.append(Frame(name, file, line, tier, inlined, *origin, *near))
        pairs = iter(each.get("stacks", ()))
        for parent, number in zip(pairs, pairs):
            self.stack_chains.append((self.stack_frames[number], *self.stack_chains[parent]))

    def label(self, column, text):
        if column["type"] == "stack":
            return self.stack_chains[int(text)]
        return int(text) if column["type"] == "number" else text

    def table(self, name):
        """The rows of a table, each with its labels and values as in a JSON report. A stack is a
        tuple of frames, innermost first."""
        shape = next((each for each in self.tables.values() if each["name"] == name), None)
        ends = [cell for _, _, cell in self.rows[1:]] + [len(self.cells)]
        return [{**{column["name"]: self.label(column, text)
                    for column, text in zip(shape["labels"], labels) if text is not None},
                 **{column["name"]: value
                    for column, value in zip(shape["values"], self.cells[cell:end])}}
                for (table, labels, cell), end in zip(self.rows, ends)
                if table == name and "(overflow)" not in labels]

    def cpu(self):
        return self.table("jittop.cpu")

    def until(self, condition):
        """Reads samples of the protocol until `condition()` is true, and returns that."""
        deadline = time.monotonic() + 2 * PATIENCE
        while True:
            assert not self.error, self.error
            assert not self.has_ended, "the target ended before the condition held"
            sample = self.sample()
            assert sample, "the probe ended without a last sample"
            self.has_ended = sample.get("last", False)
            if result := condition():
                return result
            assert time.monotonic() < deadline, f"the condition never held: {self.notes}"

    def until_samples(self, count, table="jittop.cpu"):
        """Waits for so many more samples of user time, and returns the rows of that span alone."""
        self.until(lambda: True)
        before = self.table(table)

        def since():
            rows = growth(before, self.table(table))
            user = total(rows) - total(rows, state="kernel")
            return user >= count * SECOND / self.hz and rows
        return self.until(since)

    def until_stacks(self, count):
        return self.until_samples(count, "jittop.stacks")

    def until_end(self):
        self.until(lambda: self.has_ended)
        return self.cpu()

    def close(self):
        """Hangs up, which must end the probe cleanly."""
        super().close()
        assert self.process.wait(PATIENCE) == (1 if self.error else 0)


def growth(before, after):
    """The rows of jittop.cpu between two readings. Rows keep their order and are never removed."""
    earlier = [row["nanoseconds"] for row in before] + [0] * (len(after) - len(before))
    return [{**row, "nanoseconds": row["nanoseconds"] - old}
            for row, old in zip(after, earlier) if row["nanoseconds"] > old]


def chain(row, label="stack"):
    """The names in a row's stack, innermost first. A cut stack ends with None."""
    return tuple(each.name for each in row.get(label, ()))


def chains(rows):
    """{chain: fraction} of the rows that have a stack, the largest first."""
    return shares([{**row, "chain": chain(row)} for row in rows if "stack" in row], "chain")


def total(rows, **labels):
    """The nanoseconds in rows with these labels. A function in place of a value judges it."""
    def matches(row):
        return all(wanted(row.get(name)) if callable(wanted) else row.get(name) == wanted
                   for name, wanted in labels.items())
    return sum(row["nanoseconds"] for row in rows if matches(row))


def share(rows, **labels):
    return total(rows, **labels) / total(rows)


def shares(rows, label):
    """{text: fraction} of one label, the largest first, which also explains a failed test."""
    sums = Counter()
    for row in rows:
        sums[row.get(label)] += row["nanoseconds"]
    whole = total(rows)
    return {text: round(value / whole, 4) for text, value in sums.most_common() if value}


def assert_phases_agree(rows, clocks, phases, points=4):
    """Compares sampled time with a program's own clocks.

    `clocks` maps each phase to the CPU time, in any unit, that the program measured for it, and
    `phases` maps it to the labels of its rows. The program should run its phases in turn, a few
    milliseconds each, so that their shares are the same over any span. System time has no place, so
    the phases should make few system calls, and it is left out. Shorter turns are sampled at
    random, and then 4 points are five standard deviations of 4,000 samples."""
    user = [row for row in rows if row["state"] != "kernel"]
    sampled = {name: share(user, **labels) for name, labels in phases.items()}
    measured = {name: clocks[name] / sum(clocks.values()) for name in phases}
    assert sampled == pytest.approx(measured, abs=points / 100), (
        sampled, measured, shares(rows, "state"), shares(rows, "function"))
