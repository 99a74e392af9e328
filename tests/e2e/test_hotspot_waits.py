"""What a JVM's threads wait for, who holds their locks, and when its collector stops them."""
import re
from contextlib import suppress

import pytest

from hotspot.jvms import JDKS, Jvm, line_marked, on_every_release, on_newest_jdk
from probing import UNKNOWN, Probe, needs_perf

pytestmark = needs_perf

# For each thread or pool: how many wait, their kind, the mark of their line, and of the holder's.
EXPECTED = {
    "keeper of the page cache \u2713": (1, "sleep", "holds the monitor", None),
    "keeper of the ledger": (1, "io", "holds the lock", None),
    "http-nio-8080-exec-*": (3, "lock", "monitor", "holds the monitor"),
    "keeper of the class": (1, "sleep", "holds the class", None),
    "visitor": (1, "lock", "class", "holds the class"),
    "bookkeeper": (1, "lock", "lock", "holds the lock"),
    "parent": (1, "child", "child", None),
    "collector of results": (1, "io", "result", None),
}


def own_line(stack):
    return next((frame.line for frame in stack if frame.own), None)


def check_waits(sandbox, jvm):
    expected = {thread: (count, kind, *(mark and line_marked("Waits", mark) for mark in marks))
                for thread, (count, kind, *marks) in EXPECTED.items()}
    probe = Probe(sandbox, jvm.pid, hz=99)

    def dump():
        return [row for row in probe.table("jittop.dump") if row["threads"]]

    def busy():
        return {row["thread"]: (row["threads"], row["kind"], own_line(row.get("stack", ())),
                                own_line(row.get("holder", ())))
                for row in dump() if row.get("kind", "idle") != "idle"}
    with suppress(AssertionError):  # The comparison says more than the timeout would.
        probe.until(lambda: busy() == expected)
    assert busy() == expected
    symbols = {row["thread"]: row.get("symbol") for row in dump()}
    named = "http-nio-8080-exec-*", "bookkeeper", "spare", "acceptor"
    assert [symbols[name] for name in named] == [
        "monitor of HashMap", "ReentrantLock", "a pool's queue", "accept"]
    assert jvm.jdk.release == 8 or "VM Periodic Task Thread" in symbols
    assert not [row for row in dump() if row.get("stack", [None])[-1] == UNKNOWN]


@on_every_release
def test_each_wait_has_its_kind_its_line_and_its_holder(sandbox, jdk):
    check_waits(sandbox, Jvm(sandbox, jdk, "shop.Waits"))


@on_newest_jdk
@pytest.mark.parametrize("flags", [
    ["-Xmx64m", "-XX:+UseZGC"], ["-XX:-UseCompressedOops"],
    ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseCompactObjectHeaders"]],
    ids=lambda flags: flags[-1])
def test_so_it_has_however_objects_are_laid_out(sandbox, jdk, flags):
    check_waits(sandbox, Jvm(sandbox, jdk, *flags, "shop.Waits"))


@pytest.mark.parametrize("jdk, stop", [
    *((jdk, "safepoint") for jdk in JDKS[:1]),
    *((jdk, "handshake") for jdk in JDKS[-1:] if jdk.release >= 21)], ids=str)
def test_a_wait_for_a_thread_that_does_not_stop_is_named_so(sandbox, jdk, stop):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:+UseSerialGC",
              "-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0",
              "-XX:CompileCommand=dontinline,*::spin", "shop.Stops", stop)
    probe = Probe(sandbox, jvm.pid, hz=99)
    probe.until(lambda: any(row.get("tier") == "C2" for row in probe.cpu()))
    jvm.process.stdin.write("\n")

    def waits():
        return {(row["kind"], row.get("symbol")) for row in probe.table("jittop.waits")
                if own_line(row.get("stack", ())) == line_marked("Stops", stop)
                and row["kind"] != "cpu"}
    assert probe.until(waits) == {("lock", stop)}


@on_newest_jdk
def test_a_long_collection_is_a_stall_of_the_length_that_the_jvm_logs(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-XX:+UseSerialGC", "-Xms400m", "-Xmn300m",
              "-Xlog:gc,gc+phases:file=gc.log", "shop.Pause")
    probe = Probe(sandbox, jvm.pid, hz=99)
    probe.until(lambda: True)
    jvm.step()
    log = (sandbox.folder / "gc.log").read_text()
    (number, whole), = re.findall(r"GC\((\d+)\).*System\.gc.* ([\d.]+)ms", log)
    phases = sum(map(float, re.findall(rf"GC\({number}\) Phase .* ([\d.]+)ms", log)))
    stall, = probe.until(lambda: [row for row in probe.table("jittop.stalls")
                                  if row["longest"] > 1e6 * phases])
    assert (stall["state"], stall["count"]) == ("gc", 1)
    assert 0 < phases < stall["longest"] / 1e6 < float(whole) + 1
    waits = [row for row in probe.table("jittop.waits")
             if row["thread"] == "main" and row["kind"] == "lock"]
    assert {row["symbol"] for row in waits} == {"garbage collection"}
