"""Waiting, its findings and stalls, against a program's own clocks."""
import os
import re
from pathlib import Path

import pytest

from probe.tiny import FORBID_PERF
from probing import chain, needs_perf, total
from support import wait_for
from timing.timed import MILLISECOND, TimedJit

pytestmark = needs_perf
KINDS = dict(fetch="io", doze="sleep", reap="child")


def waited(probe, function, **labels):
    return total([row for row in probe.table("jittop.waits") if chain(row)[:1] == (function,)],
                 **labels)


def findings(sandbox, jit, command, seconds=2):
    """What a report finds while the command runs."""
    print(command, file=jit.process.stdin, flush=True)
    report = sandbox.report(jit.pid, f"--duration={seconds}s", "--interval=100ms")
    return {finding["id"]: finding for finding in report["findings"]}


def test_each_wait_has_its_stack_its_kind_and_its_time(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    clocks = jit.measure("wait_in_turn 2", "rest 300")
    for function, kind in KINDS.items():
        assert waited(probe, function, kind=kind) == pytest.approx(clocks[function], rel=0.1)
    assert waited(probe, "fetch") == waited(probe, "fetch", symbol="read", thread="timed_jit")
    assert not any("cause" in row for row in probe.table("jittop.waits"))


def test_waits_have_their_stacks_where_sampling_is_refused(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch(prefix=[FORBID_PERF, "refuse"])
    print("wait_in_turn 1000", file=jit.process.stdin, flush=True)
    probe.until(lambda: all(waited(probe, name, kind=kind) for name, kind in KINDS.items()))


def test_threads_that_wait_at_one_place_are_one_entry_with_the_holder(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    jit.do("contend 6")

    def dump():
        return {(row.get("thread"), row.get("kind"), chain(row), chain(row, "holder")):
                row["threads"] for row in probe.table("jittop.dump") if row["threads"]}
    probe.until(lambda: dump() == {("client-*", "lock", ("enter",), ()): 5,
                                   ("client-*", "sleep", ("hold", "enter"), ()): 1,
                                   ("timed_jit", "idle", (), ()): 1})
    clocks = jit.measure("rest 300", "stop_contending 0", "rest 100")
    assert waited(probe, "enter", kind="lock") == pytest.approx(clocks["enter"], rel=0.1)
    probe.until(lambda: sum(dump().values()) == 1)


def test_contention_is_a_finding_at_the_line_that_waits(sandbox):
    found = findings(sandbox, TimedJit(sandbox), "contend 6")
    assert list(found) == ["lock-contention"] and found["lock-contention"]["function"] == "enter"
    assert "5 threads" in found["lock-contention"]["message"]


def test_a_blocking_call_on_an_event_loop_is_a_finding(sandbox):
    found = findings(sandbox, TimedJit(sandbox), "block_loop 1000")
    assert list(found) == ["blocked-event-loop"]
    assert found["blocked-event-loop"]["function"] == "fetch"


def test_a_long_turn_of_an_event_loop_is_a_stall_with_its_stack_and_length(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    began = probe.time
    clocks = jit.measure("stall 200")
    stalls = [row for row in probe.table("jittop.stalls") if row["count"]]
    assert [(chain(row), row["count"]) for row in stalls] == [(("handle",), 2)]
    assert stalls[0]["nanoseconds"] == pytest.approx(clocks["handle"], rel=0.1)
    assert 180 * MILLISECOND < stalls[0]["longest"] < clocks["handle"] - 180 * MILLISECOND
    assert began + 300 * MILLISECOND < stalls[0]["at"] < probe.time


def test_a_stall_is_a_finding_that_says_how_often_how_long_and_where(sandbox):
    found = findings(sandbox, TimedJit(sandbox), "stall 150", seconds=1.5)
    assert list(found) == ["stall"] and found["stall"]["function"] == "handle"
    assert re.fullmatch(r"The event loop stalled (once|2 times) in .*, for up to .*s \(at 0:0.\), "
                        r"in timed.jit:\d+", found["stall"]["message"])


def test_a_loop_that_never_waits_but_keeps_turning_has_no_stall(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    jit.measure("stall 1", "saturate 200")
    assert probe.table("jittop.stalls") == []


def test_a_long_collection_is_a_stall_and_a_short_one_is_not(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    clocks = jit.measure("collect 60")
    assert probe.table("jittop.stalls") == []
    clocks = jit.measure("collect 150")
    stall, = probe.table("jittop.stalls")
    assert (stall["state"], stall["count"], chain(stall)) == ("gc", 1, ("collect",))
    assert stall["longest"] > 0.9 * (clocks["collect"] - 61 * MILLISECOND)


@pytest.fixture
def quota_of_a_tenth(sandbox):
    """The file that takes the pids of a new cgroup, which may use a tenth of a CPU."""
    first, name = Path("/sys/fs/cgroup/cpu"), f"jittop-test-{os.getpid()}"
    group = (first if first.exists() else first.parent) / name
    try:
        group.mkdir()
        (group / ("cpu.cfs_quota_us" if first.exists() else "cpu.max")).write_text("10000")
    except OSError as error:
        pytest.skip(f"no cgroup with a quota can be made ({error})")
    yield group / "cgroup.procs"
    sandbox.close()
    wait_for(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()


def test_time_past_a_quota_is_waiting_for_a_cpu_and_a_finding(sandbox, quota_of_a_tenth):
    jit = TimedJit(sandbox)
    quota_of_a_tenth.write_text(str(jit.pid))
    probe = jit.watch()
    assert list(findings(sandbox, jit, "steady 230")) == ["throttled"]
    jit.process.stdout.readline()
    jit.measure("rest 100")
    queued = int(Path(f"/proc/{jit.pid}/schedstat").read_text().split()[1])
    assert queued > 1500 * MILLISECOND
    assert total(probe.table("jittop.waits"), kind="cpu", symbol="quota") == pytest.approx(
        queued, rel=0.1)
