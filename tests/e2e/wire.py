"""A client and a writer of recordings, made from docs/protocol.md alone."""
import collections
import socket
import struct
from typing import NamedTuple

import msgpack

SECOND = 10**9
START = 1000 * SECOND
HEADER = b"\x89jittop\n" + struct.pack(">I", 1)


def frame(kind, **fields):
    body = msgpack.packb({"type": kind, **fields})
    return struct.pack(">I", len(body)) + body


class Client:
    def __init__(self, path, interval=None):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(path))
        self.input = self.socket.makefile("rb")
        self.tables, self.rows, self.cells, self.frames = {}, [], [], []
        self.baselines = {}
        self.largest = 0
        if interval:
            self.socket.sendall(frame("interval", milliseconds=interval))

    def next_frame(self):
        try:
            header = self.input.read(4)
        except ConnectionResetError:
            return None
        if not header:
            return None
        size, = struct.unpack(">I", header)
        self.largest = max(self.largest, size)
        return msgpack.unpackb(self.input.read(size), unicode_errors="surrogateescape")

    def sample(self):
        """Reads up to the next sample and returns it; `frames` has all that came with it."""
        self.frames = []
        while each := self.next_frame():
            self.frames.append(each)
            if each["type"] == "sample":
                return each
            self.apply(each)
        return None

    def apply(self, each):
        if each["type"] == "table":
            self.tables[each["id"]] = each
        for table, labels, attributes in each.get("rows", []):
            self.rows.append((self.tables[table]["name"], tuple(labels), len(self.cells)))
            self.cells += [0] * attributes.get("width", len(self.tables[table]["values"]))
        index, pairs = 0, each.get("cells", [])
        for gap, delta in zip(pairs[::2], pairs[1::2]):
            index += gap
            self.cells[index] = (self.cells[index] + delta) % 2**64
            index += 1
        if each["type"] == "baselines":
            self.baselines.update(enumerate(each["values"], each["first"]))

    def values(self, table):
        return {labels[0]: self.cells[cell] - self.baselines.get(cell, 0)
                for name, labels, cell in self.rows
                if name == table and labels[0] != "(overflow)"}

    def close(self):
        self.input.close()
        self.socket.close()


LABELS = {
    "exits": "opcode reason origin function tier bytecode id address watchpoint file line",
    "jittop.cpu": "state tier function file line symbol opcode cause",
    "jittop.stacks": "stack state symbol thread cause",
    "jittop.waits": "stack kind thread symbol holder cause",
    "jittop.dump": "stack kind thread symbol holder",
    "jittop.instructions": "listing address",
    "jittop.stalls": "stack thread state",
    "jittop.evidence": "cause function file line text",
}
TYPES = {"bytecode": "number", "id": "number", "line": "number", "address": "address",
         "watchpoint": "flag", "stack": "stack", "holder": "stack"}
SHAPES = {
    "counters": [("value", "counter", "count")],
    "code": [("bytes", "counter", "bytes"), ("count", "counter", "count")],
    "process": [("value", "counter", "count")],
    "jittop.cpu": [("nanoseconds", "counter", "nanoseconds")],
    "jittop.stacks": [("nanoseconds", "counter", "nanoseconds")],
    "jittop.waits": [("nanoseconds", "counter", "nanoseconds")],
    "jittop.dump": [("threads", "gauge", "count")],
    "jittop.stalls": [("count", "counter", "count"), ("nanoseconds", "counter", "nanoseconds"),
                      ("longest", "peak", "nanoseconds"), ("at", "gauge", "nanoseconds")],
    "jittop.instructions": [("nanoseconds", "counter", "nanoseconds"),
                            ("exits", "counter", "count")],
    "jittop.evidence": [("current", "gauge", "count")],
    "timers": [("nanoseconds", "counter", "nanoseconds")],
    "jittop.threads": [("nanoseconds", "counter", "nanoseconds")],
}


class Stream:
    """What an agent would send, on a clock that the test sets."""

    def __init__(self, pid=4121, command="vm program.js", probe=False, **hello):
        fields = {"protocol": 1, "pid": pid, "parent": 1, "vm": "Test VM", "command": command,
                  "started": START, **hello}
        self.data = bytearray(frame("hello", **fields))
        self.pid, self.probe = pid, probe
        self.tables, self.rows, self.cells, self.widths = {}, {}, [], {}

    def declare(self, kind, **fields):
        self.data += frame(kind, **fields)

    def table(self, name, labels, values):
        """`labels` are names with spaces between, and each value is (name, kind, unit)."""
        self.tables[name], self.widths[name] = len(self.tables), len(values)
        self.declare("table", id=self.tables[name], name=name,
                     labels=[{"name": each, "type": TYPES.get(each, "text")}
                             for each in labels.split()],
                     values=[dict(zip(("name", "kind", "unit"), each)) for each in values])

    def row(self, table, labels, **attributes):
        labels = (labels,) if isinstance(labels, str) else labels
        if table not in self.tables:
            self.table(table, LABELS.get(table, "name"),
                       SHAPES.get(table, [("count", "counter", "count")]))
        if (table, labels) not in self.rows:
            self.rows[table, labels] = len(self.cells)
            self.cells += [0] * self.widths[table]
            self.declare("rows", rows=[[self.tables[table], labels, attributes]])
        return self.rows[table, labels]

    def sample(self, seconds, values=None, **fields):
        """`values` maps (table, labels) to a value, or for code to (bytes, count)."""
        new = {}
        for (table, labels), value in (values or {}).items():
            first = self.row(table, labels)
            new.update(enumerate(value if isinstance(value, tuple) else (value,), first))
        pairs, index = [], 0
        for cell, value in sorted(new.items()):
            pairs += [cell - index, value - self.cells[cell]]
            self.cells[cell], index = value, cell + 1
        self.declare("cells", cells=pairs)
        self.declare("sample", time=START + int(seconds * SECOND), **fields)


def cpu(state, function=None, file=None, line=None, symbol=None, tier=None):
    """The key of a row of jittop.cpu, for Stream.sample."""
    return "jittop.cpu", (state, tier, function, file, line and str(line), symbol)


class Call(NamedTuple):
    """A frame. Code without a package is the user's own, and a function without a file builtin."""
    function: str
    file: str | None = None
    line: int = 0
    package: str | None = None
    tier: str | None = None
    near: bool = False


UNKNOWN = Call("")


class Profile(Stream):
    """What a probe would send. Stacks are lists of Call, from the root. Times add up."""

    def __init__(self, **options):
        super().__init__(**options)
        self.numbers = {"functions": {}, "frames": {}, "stacks": {}}
        self.totals = collections.Counter()
        self.declare("complete", table="jittop.cpu")

    def number(self, kind, parts):
        known = self.numbers[kind]
        if parts not in known:
            known[parts] = len(known) + 1
            self.declare(kind, **{kind: parts if kind == "stacks" else [parts]})
        return known[parts]

    def function(self, call):
        flags = 2 if not call.file else 0 if call.package else 1
        return self.number("functions", (call.function, call.file, 1, call.package, flags))

    def stack(self, calls):
        """The label of a stack."""
        stack = 0
        for call in calls:
            innermost = 0 if call is UNKNOWN else self.number(
                "frames", (self.function(call), call.line, call.tier, False, call.near))
            stack = self.number("stacks", (stack, innermost))
        return str(stack) if stack else None

    def run(self, seconds, calls, state="compiled", symbol=None, thread="main", cause=None):
        code = next((call for call in reversed(calls) if call.file), Call(None))
        flat = (state, code.tier, code.function, code.file, str(code.line) if code.line else None,
                symbol, None, cause)
        for key in (("jittop.cpu", flat),
                    ("jittop.stacks", (self.stack(calls), state, symbol, thread, cause))):
            self.totals[key] += round(seconds * SECOND)
        self.totals["jittop.threads", thread] += round(seconds * SECOND)

    def wait(self, seconds, calls, kind, thread="main", symbol=None, holder=(), cause=None):
        labels = self.stack(calls), kind, thread, symbol, self.stack(holder), cause
        self.totals["jittop.waits", labels] += round(seconds * SECOND)

    def present(self, count, calls, kind=None, thread="main", symbol=None, holder=()):
        labels = self.stack(calls), kind, thread, symbol, self.stack(holder)
        self.totals["jittop.dump", labels] = count

    def sample(self, seconds, values=None, **fields):
        super().sample(seconds, {**self.totals, **(values or {})}, **fields)


def save(path, *streams, from_start=True):
    """Streams end one after another, but where there is a probe they all end together."""
    data, closed = HEADER, frame("closed", detached=True)
    together = any(stream.probe for stream in streams)
    for number, stream in enumerate(streams, 1):
        known = {"pid": stream.pid, "probe": stream.probe} if together else {}
        data += frame("stream", id=number, from_start=from_start, **known) + stream.data
        data += b"" if together else closed
    for number in range(1, len(streams) + 1 if together else 0):
        data += frame("stream", id=number) + closed
    path.write_bytes(data + frame("end"))
    return path
