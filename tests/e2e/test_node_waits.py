"""What Node's threads wait for, and where."""
import os

import pytest

from node.nodes import OLDEST_AND_NEWEST, attach_probe, marked_lines, on
from probing import needs_perf

pytestmark = needs_perf


def own_place(row):
    return next(((frame.name, frame.line) for frame in row.get("stack", ()) if frame.own), None)


def place_of(kind):
    return None if kind == "idle" else (kind, *marked_lines("waits.js", kind))


@on(OLDEST_AND_NEWEST)
@pytest.mark.parametrize("kind", ["child", "io", "sleep", "idle"])
def test_each_thread_has_its_name_its_kind_of_wait_and_its_line(sandbox, node, kind):
    os.mkfifo(sandbox.folder / "pipe")
    _, probe = attach_probe(sandbox, node.command("waits.js", kind))
    wanted = {("main", kind, place_of(kind)), ("WorkerThread", "lock", place_of("lock")),
              ("WorkerThread", "idle", None), ("libuv-worker", "io", None),
              ("libuv-worker", "idle", None), ("V8Worker", "idle", None)}

    def present():
        return [row for row in probe.table("jittop.dump") if row["threads"]]

    def seen():
        return {(row["thread"].removeprefix("node-"), row.get("kind"), own_place(row))
                for row in present()}

    probe.until(lambda: wanted <= seen())
    assert {each[1] for each in seen() - wanted} <= {"idle"}
    assert all(frame.name for row in present() for frame in row.get("stack", ()))
