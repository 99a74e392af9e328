"""The probe's figures against a program's own clocks and the kernel's."""
import os
import signal
import time
from pathlib import Path

import pytest

from probe.tiny import STATIC_TINY_JIT, TINY_JIT, TinyJit
from probing import Probe, assert_phases_agree, needs_perf, share, shares, total
from support import wait_for
from wire import SECOND

pytestmark = needs_perf
MILLISECOND = SECOND // 1000


def cpu_time(pid):
    """The clock of a process, as clock_getcpuclockid makes it."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def system_time(pid):
    ticks = int(Path(f"/proc/{pid}/stat").read_text().split(") ")[1].split()[12])
    return ticks * SECOND // os.sysconf("SC_CLK_TCK")


def settled(probe, jit):
    """Stops the program, and reads until the probe has seen all of its time."""
    jit.do("idle")
    probe.until(lambda: cpu_time(jit.pid) == sum(
        value for name, value in probe.values("process").items() if name.endswith("time")))
    return probe.cpu()


@pytest.mark.parametrize("program", [TINY_JIT, STATIC_TINY_JIT], ids=["shared", "stripped"])
def test_each_phase_has_the_share_that_the_program_measured(sandbox, program):
    jit = TinyJit(sandbox, "name /src/loop.tiny", "phases", program=[program])
    rows = Probe(sandbox, jit.pid).until_samples(1500)
    phases = {
        0: dict(state="compiled", tier="fast", function="loop", file="/src/loop.tiny", line=7),
        1: dict(state="interpreted", opcode="LOOP"),
        2: dict(state="runtime", function="caller",
                symbol="helper" if program == TINY_JIT else None),
        3: dict(state="gc")}
    assert_phases_agree(rows, dict(enumerate(jit.do("idle"))), phases)


def test_rows_add_up_to_the_cpu_time_and_system_time_is_the_kernels(sandbox):
    jit = TinyJit(sandbox)
    probe = Probe(sandbox, jit.pid, hz=251)
    start, system_start = cpu_time(jit.pid), system_time(jit.pid)
    jit.do("system-calls")
    probe.until(lambda: total(probe.cpu()) > SECOND)
    rows = settled(probe, jit)
    assert total(rows) == pytest.approx(cpu_time(jit.pid) - start, abs=21 * MILLISECOND)
    assert total(rows, state="kernel") == pytest.approx(system_time(jit.pid) - system_start,
                                                        abs=21 * MILLISECOND)
    assert share(rows, state="kernel") > 0.1 and share(rows, state="compiled") > 0.1
    probe.close()


def test_a_sleeping_process_shows_no_time(sandbox):
    jit = TinyJit(sandbox, "loop", "sleepers 3")
    wait_for(lambda: all(") S " in stat.read_text()
                         for stat in Path(f"/proc/{jit.pid}/task").glob("*/stat")))
    probe = Probe(sandbox, jit.pid, interval=10)
    for _ in range(20):
        probe.until(lambda: True)
    assert probe.cpu() == [] and probe.table("jittop.threads") == []


def test_threads_that_come_and_go_are_sampled_among_500_that_sleep(sandbox):
    jit = TinyJit(sandbox, "name loop.tiny", "sleepers 500")
    probe = Probe(sandbox, jit.pid)
    jit.do("workers 60000")
    rows = probe.until_samples(700)
    assert share(rows, function="loop") > 0.85, shares(rows, "state")
    jit.process.stdin.close()
    whole = total(probe.until_end())
    threads = probe.table("jittop.threads")
    assert total(threads, name="worker") > 0.75 * whole
    assert total(threads) == pytest.approx(whole, rel=0.1)


def test_threads_too_short_for_a_sample_are_explained_and_their_time_has_a_row(sandbox):
    jit = TinyJit(sandbox)
    probe = Probe(sandbox, jit.pid, hz=20)
    probe.until(lambda: True)
    jit.do("workers 500")
    probe.until(lambda: probe.notes and total(probe.table("jittop.threads")) > SECOND // 2)
    assert "threads end before they have run for 50 ms" in probe.notes["jittop.cpu"]


def test_lost_samples_are_unknown_time_and_inflate_no_name(sandbox):
    jit = TinyJit(sandbox, "name loop.tiny")
    probe = Probe(sandbox, jit.pid, hz=5000)
    probe.process.send_signal(signal.SIGSTOP)
    start = cpu_time(jit.pid)
    jit.do("loop")
    wait_for(lambda: cpu_time(jit.pid) - start > SECOND * 3 // 4)
    jit.do("idle")
    probe.process.send_signal(signal.SIGCONT)
    rows = settled(probe, jit)
    # All rings together hold some 500 samples, a tenth of a second.
    assert 0 < total(rows, function="loop") < 200 * MILLISECOND
    assert total(rows) == pytest.approx(cpu_time(jit.pid) - start, abs=21 * MILLISECOND)


def test_an_address_that_changes_its_name_many_times_between_drains(sandbox):
    jit = TinyJit(sandbox, "two-names")
    rows = Probe(sandbox, jit.pid).until_samples(1000)
    assert_phases_agree(rows, dict(enumerate(jit.do("idle"))),
                        {0: dict(function="long"), 1: dict(function="short")})


def test_endless_names_make_a_bounded_table_that_loses_no_time(sandbox):
    jit = TinyJit(sandbox, "endless-names")
    probe = Probe(sandbox, jit.pid, hz=4000, interval=500)
    probe.until(lambda: sum(len(row.get("function", "")) for row in probe.cpu()) > 4_500_000)
    probe.until_samples(1500)
    count = len(probe.cpu())
    rows = probe.until_samples(1000)
    assert len(probe.cpu()) <= count + 3  # a state may be new
    assert total(rows, state="compiled", function=None) > 0
