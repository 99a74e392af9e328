"""Whole stacks on a JIT that has no reader, however its program was linked."""
from pathlib import Path

import pytest

from probe.chain import CHAIN, ChainJit
from probe.tiny import TinyJit
from probing import Probe, chain, chains, needs_perf, total
from support import wait_for

pytestmark = needs_perf


def assert_only_the_chain(probe, samples=300):
    probe.until(lambda: CHAIN in chains(probe.table("jittop.stacks")))
    probe.until_stacks(200)  # The probe now meets the pages that musl's printf leaves untouched.
    rows = probe.until_stacks(samples)
    assert {CHAIN, CHAIN[1:]} <= set(chains(rows)) <= {CHAIN, CHAIN[1:], CHAIN[2:]}
    assert not [row for row in rows if row["state"] in ("compiled", "runtime") and not chain(row)]


@pytest.mark.parametrize("compiler", ["gcc", "gcc -static", "gcc -static -s", "gcc -static-pie",
                                      "musl-gcc", "musl-gcc -static"])
def test_every_sample_has_the_chain_up_to_its_root(sandbox, compiler):
    with ChainJit(sandbox, compiler.split()) as jit:
        assert_only_the_chain(Probe(sandbox, jit.pid))


def test_a_process_is_read_on_after_its_first_threads_have_ended(sandbox):
    with ChainJit(sandbox, arguments=["brief"]) as jit:
        wait_for(lambda: "State:\tZ" in Path(f"/proc/{jit.pid}/status").read_text())
        probe = Probe(sandbox, jit.pid)
        assert_only_the_chain(probe, 100)
        print(file=jit.process.stdin, flush=True)
        assert jit.process.stdout.readline() == "ended\n"
        assert_only_the_chain(probe, 100)
        assert probe.values("process")["memory"] > 0


@pytest.mark.parametrize("text", ["{}\r\n{}\r\n{}\r\n", "{}\n{}\n{}", "0x{}\n\n0X{}\n {}\n"])
def test_a_perf_map_may_end_its_lines_in_any_way(sandbox, text):
    with ChainJit(sandbox, join=text.format) as jit:
        assert_only_the_chain(Probe(sandbox, jit.pid), 100)


def test_stacks_add_up_to_the_flat_table(sandbox):
    probe = Probe(sandbox, TinyJit(sandbox, "name loop.tiny", "phases").pid)
    probe.until_samples(300)
    flat, stacks = probe.cpu(), probe.table("jittop.stacks")
    for state in {row["state"] for row in flat + stacks}:
        assert total(stacks, state=state) == total(flat, state=state)


def test_endless_names_leave_the_rows_bounded_and_a_late_hot_spot_gets_its_name(sandbox):
    jit = TinyJit(sandbox, "endless-names")
    probe = Probe(sandbox, jit.pid, hz=4000, interval=500)
    probe.until(lambda: total(probe.cpu(), state="compiled", function=None, tier=None)
                and sum(len(row.get("function", "")) for row in probe.cpu()) > 3_500_000)
    probe.until_samples(1500)
    count = len(probe.cpu())
    samples = total(probe.until_samples(1000)) * probe.hz / 1e9
    # Nearly every sample has a new name, and a full profile asks for four samples of one.
    assert len(probe.cpu()) - count < samples / 4
    jit.do("name loop.tiny")
    jit.do("loop")
    probe.until(lambda: total(probe.cpu(), function="loop", line=7))


@pytest.mark.parametrize("name, hint", [("beam.smp", "+JPperf map"), ("jit", "/tmp/perf-PID.map")])
def test_a_jit_without_names_is_told_how_to_get_them_until_it_has_them(sandbox, name, hint):
    with ChainJit(sandbox, name=name) as jit:
        text = jit.map.read_text()
        jit.map.unlink()
        probe = Probe(sandbox, jit.pid)
        note = probe.until(lambda: probe.notes.get("jittop.cpu"))
        jit.map.write_text(text)
        assert hint in note
        probe.until(lambda: not probe.notes["jittop.cpu"])
