"""The probe's figures against a program's own clocks and the kernel's."""
import os
import signal
from pathlib import Path

import pytest

from probe.tiny import STATIC_TINY_JIT, TINY_JIT, TinyJit
from probing import Probe, assert_phases_agree, chains, growth, needs_perf, total
from support import wait_for
from timing.timed import MILLISECOND, TimedJit, cpu_time, status
from wire import SECOND

pytestmark = needs_perf


def settled(probe, jit):
    """Stops the program, and reads until the probe has seen all of its time."""
    jit.do("idle")
    probe.until(lambda: cpu_time(jit.pid) == sum(
        value for name, value in probe.values("process").items() if name.endswith("time")))
    return probe.cpu()


@pytest.mark.parametrize("program", [TINY_JIT, STATIC_TINY_JIT], ids=["shared", "stripped"])
def test_each_phase_has_the_share_that_the_program_measured(sandbox, program):
    jit = TinyJit(sandbox, "name /src/loop.tiny", "phases", program=[program])
    rows = Probe(sandbox, jit.pid, hz=3989).until_samples(5000)
    phases = {
        0: dict(state="compiled", tier="fast", function="loop", file="/src/loop.tiny", line=7),
        1: dict(state="interpreted", opcode="LOOP"),
        2: dict(state="runtime", function="caller",
                symbol="helper" if program == TINY_JIT else None),
        3: dict(state="gc")}
    assert_phases_agree(rows, dict(enumerate(jit.do("idle"))), phases)


def test_a_sleeping_process_shows_no_time(sandbox):
    jit = TinyJit(sandbox, "loop", "sleepers 3")
    wait_for(lambda: all(") S " in stat.read_text()
                         for stat in Path(f"/proc/{jit.pid}/task").glob("*/stat")))
    probe = Probe(sandbox, jit.pid, interval=10)
    for _ in range(20):
        probe.until(lambda: True)
    assert probe.cpu() == [] and probe.table("jittop.threads") == []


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
    assert "the probe fell behind" in probe.notes["jittop.cpu"]


def test_an_address_that_changes_its_name_many_times_between_drains(sandbox):
    jit = TinyJit(sandbox, "two-names")
    rows = Probe(sandbox, jit.pid, hz=3989).until_samples(4000)
    assert_phases_agree(rows, dict(enumerate(jit.do("idle"))),
                        {0: dict(function="long"), 1: dict(function="short")})


def assert_shares_agree(jit, clocks, *functions):
    """The functions' shares of all CPU time are within 5 points of those that they measured."""
    whole = total(jit.probe.cpu())
    assert jit.times(*functions) == pytest.approx({name: clocks[name] for name in functions},
                                                  abs=0.05 * whole), jit.probe.cpu()


@pytest.mark.parametrize("is_there_first", [True, False], ids=["found", "started later"])
def test_a_pool_is_sampled_though_no_thread_of_it_runs_for_a_period(sandbox, is_there_first):
    jit = TimedJit(sandbox, f"start_pool {400 * is_there_first}")
    jit.watch()
    if not is_there_first:
        jit.do("start_pool 400")
        descriptors = Path(f"/proc/{jit.probe.process.pid}/fd")
        wait_for(lambda: len(list(descriptors.iterdir())) > 800)
    jit.measure("rest 0")
    before = jit.probe.table("jittop.stacks")
    clocks = jit.measure("use_pool 3200")

    def pool():
        return total(growth(before, jit.probe.table("jittop.stacks")), thread="pool-*")
    jit.probe.until(lambda: clocks["job"] <= pool() + 21 * MILLISECOND)
    assert pool() + 21 * MILLISECOND < 1.3 * clocks["job"]
    assert jit.times("job")["job"] > 0.8 * clocks["job"]  # The rest is mostly waking and sleeping.
    assert jit.times("steady")["steady"] > 0.6 * clocks["steady"]


def test_brief_threads_and_the_one_that_starts_them_each_have_their_time(sandbox):
    jit = TimedJit(sandbox, "lifetime 1500")
    jit.watch(interval=500)
    assert_shares_agree(jit, jit.measure("start_brief_threads 1200"), "steady", "job")
    threads = jit.probe.table("jittop.threads")
    assert total(threads) == pytest.approx(total(jit.probe.cpu()), rel=0.05)


def test_threads_too_brief_for_a_sample_are_unknown_with_the_cause(sandbox):
    jit = TimedJit(sandbox, "lifetime 600")
    jit.watch(hz=20)
    clocks = jit.measure("start_brief_threads 800")
    ended = total(jit.probe.table("jittop.stacks"), state="unknown", thread="(ended threads)")
    # A thread that the machine holds up while it has the CPU gets a sample after all.
    assert ended > 0 and ended + jit.times("job")["job"] > clocks["job"] - 201 * MILLISECOND
    assert "threads end before they have run for 3.1 ms" in jit.probe.notes["jittop.cpu"]


def test_timers_are_paced_while_threads_switch_all_the_time_and_no_time_is_lost(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch()
    before = cpu_time(jit.pid)
    jit.measure("ping_pong 200000")
    assert "only a part of the time" in probe.notes["jittop.cpu"]
    probe.until(lambda: total(probe.cpu()) > cpu_time(jit.pid) - before - 60 * MILLISECOND)
    wait_for(lambda: jit.measure("steady 50") and jit.times("steady")["steady"])


def test_work_in_step_with_the_period_has_its_share(sandbox):
    jit = TimedJit(sandbox)
    jit.watch(hz=997)
    clocks = jit.measure("keep_step 600")
    times = jit.times("steady", "job")
    # 1,200 samples err by 1.3 points. With a fixed period the share would be 0 or a half.
    assert times["job"] / sum(times.values()) == pytest.approx(
        clocks["job"] / (clocks["job"] + clocks["steady"]), abs=0.05)


def test_forked_jobs_have_their_time_and_their_names(sandbox):
    jit = TimedJit(sandbox, "lifetime 50000")
    jit.watch()
    clocks = jit.measure("fork_jobs 12")
    forked = [row for row in jit.probe.table("jittop.stacks") if row.get("thread") == "(forked)"]
    assert 0.95 * clocks["job"] < total(forked) < 1.3 * clocks["job"]
    assert jit.times("job")["job"] > total(forked) / 2


def test_a_fork_that_lasts_is_left_to_a_probe_of_its_own(sandbox):
    jit = TimedJit(sandbox, "lifetime 800000")
    jit.watch()
    jit.measure("fork_jobs 1")
    assert 0 < total(jit.probe.table("jittop.stacks"), thread="(forked)") <= 500 * MILLISECOND


def test_a_stack_deeper_than_a_sample_is_whole_and_the_switches_for_that_are_not_shown(sandbox):
    jit = TimedJit(sandbox)
    probe = jit.watch(hz=997)
    whole = ("steady", *["descend"] * 101)
    wait_for(lambda: whole in chains(jit.measure("descend 100") and probe.table("jittop.stacks")))
    assert all(chain == whole or chain[-1] is None or len(chain) < 2 or chain[0] == "descend"
               for chain in chains(probe.table("jittop.stacks")))
    jit.do("descend 100", "descend 100")
    wait_for(lambda: status(probe.process.pid, "State")[0] == "S")  # The copiers' alarm has ceased.
    switches = int(status(jit.pid, "nonvoluntary_ctxt_switches")[0])
    stacks = probe.table("jittop.stacks")
    copies = total(stacks, stack=lambda stack: len(stack or ()) == len(whole)) // MILLISECOND
    jit.process.stdin.close()
    probe.until_end()
    assert probe.values("process")["involuntary_context_switches"] < switches - copies / 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a time namespace")
@pytest.mark.parametrize("shifted", ["program", "probe"])
def test_names_hold_where_a_time_namespace_shifts_a_clock(sandbox, shifted):
    shift = ["unshare", "--time", "--monotonic=100000"]
    jit = TinyJit(sandbox, "two-names", program=[*shift * (shifted == "program"), TINY_JIT])
    rows = Probe(sandbox, jit.pid, prefix=shift * (shifted == "probe")).until_samples(200)
    assert total(rows, function="long") > total(rows, function="short") > 0
    assert total(rows, function=None) < total(rows) / 4
