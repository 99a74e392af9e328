"""The probe's reader against Ruby's own clocks and statistics."""
import json
import re

from probing import Probe, assert_phases_agree, needs_perf, share, shares, total
from ruby.rubies import (NEWEST, PROGRAMS, WITH_JIT, WITH_YJIT, catch_up, counters, each, exits,
                         go_on, notes, own_stats, probed, since, tier_of, without_symbols)
from slow_programs import lines_marked
from support import by_name

pytestmark = needs_perf


def assert_phases(sandbox, ruby, env=None):
    script = PROGRAMS / "phases.rb"
    host, probe = probed(sandbox, ruby.command(script.name), env)
    go_on(host)
    rows = probe.until_end()
    assert_phases_agree(rows, json.loads(host.stdout.readline()), {
        "compiled_often": {"function": "Object#compiled", "tier": tier_of(ruby),
                           "file": str(script)},
        "interpreted": {"function": "Object#interpreted", "tier": "interpreter",
                        "line": lines_marked(script, "interpreted")[0]},
        "helper": {"function": "Object#helper", "state": "runtime",
                   "line": lines_marked(script, "helper")[0]},
        "comparing": {"function": "Object#comparing", "line": lines_marked(script, "compare")[0]},
        "collecting": {"state": "gc"}})

    in_loop = [row for row in rows if row.get("function") == "Object#compiled"]
    assert share(in_loop, state="compiled") > 0.6
    assert share(in_loop, line=lines_marked(script, "compiled")[0]) > 0.95, shares(in_loop, "line")
    return rows


# One has its symbols taken away, and Debian's Ruby has none anyway.
@each(WITH_JIT)
def test_phases_agree_with_the_programs_own_clock(sandbox, ruby):
    is_stripped = ruby in NEWEST
    rows = assert_phases(sandbox, ruby, without_symbols(sandbox, ruby) if is_stripped else None)
    assert not is_stripped or "gc_start" not in " ".join(filter(None, shares(rows, "symbol")))
    opcodes = shares([row for row in rows if row.get("function") == "Object#interpreted"
                      and row["state"] == "interpreted"], "opcode")
    code = ("puts RubyVM::InstructionSequence.compile_file(ARGV[0])"
            ".to_a.flatten.grep(Symbol).uniq")
    listed = sandbox.execute(ruby.command(code, PROGRAMS / "phases.rb")).stdout.split()
    assert {"opt_minus", "opt_and", "getlocal_WC_0"} <= opcodes.keys()
    assert sum(opcodes.get(opcode, 0) for opcode in listed) > 0.95, opcodes


def attached_after_work(sandbox, ruby):
    """It fills some dozens of YJIT's pages, which end in every way."""
    host = sandbox.spawn(ruby.command("""require 'workload'; mixed_work; METHODS = 200
                                         require 'fill_memory'; save_stats; p 1; sleep"""))
    assert host.stdout.readline(), host.stderr.read()
    return sandbox.report(host.pid, "--duration", "100ms"), own_stats(sandbox)


@each(WITH_JIT)
def test_code_size_and_counters_are_rubys_own(sandbox, ruby):
    report, stats = attached_after_work(sandbox, ruby)
    assert re.fullmatch(rf"Ruby {ruby.release[0]}\.\d\.\d+ {tier_of(ruby)}", report["vm"])
    assert not total(report["tables"].get("jittop.cpu", []), function=bool)
    code = by_name(report, "code", "bytes")
    assert code == ({"code region": stats["code_region_bytes"]} if "--zjit" in ruby.options else
                    {kind: stats[f"{kind}_code_size"] for kind in ("inline", "outlined")})
    if ruby in WITH_YJIT and ruby.release >= (3, 4):
        for key in "compiled_iseq_count", "compiled_block_count", "invalidation_count":
            assert counters(report)[key] == stats[key] > 0
        assert "num_send" not in counters(report) and "stats" in notes(report, "exits")


@each([ruby.plus("--yjit-stats=quiet") for ruby in since(3, 4)])
def test_stats_mode_gives_exits_from_outside_and_is_called_a_distortion(sandbox, ruby):
    report, stats = attached_after_work(sandbox, ruby)
    assert exits(report)["once"] == stats["exit_once"] > 1900
    assert counters(report)["num_send"] == stats["num_send"]
    assert "--yjit alone" in notes(report, "jittop.cpu")


@each([ruby for ruby in NEWEST if ruby.release >= (3, 3)])
def test_a_worker_counts_nothing_that_it_inherited(sandbox, ruby):
    host = sandbox.spawn(ruby.command("""require 'workload'; mixed_work
        Process.wait(fork { p $$; gets; before = stats[:compiled_block_count]
                            def fresh = 1
                            i = 0; fresh while (i += 1) < 99
                            p stats[:compiled_block_count] - before; sleep })"""))
    probe = Probe(sandbox, int(host.stdout.readline()), interval=20)

    def blocks():
        return {row["name"]: row["value"] for row in probe.table("counters")}.get(
            "compiled_block_count")
    probe.until(lambda: blocks() is not None)
    assert blocks() == 0 and "inherited" in probe.notes["counters"]
    go_on(host)
    own = int(host.stdout.readline())
    catch_up(probe)
    assert blocks() == own > 0


@each(WITH_JIT[-2:])
def test_sampling_changes_nothing_that_the_jit_counts(sandbox, ruby):
    def code_size(*flags):
        program = "require 'workload'; fib(29); save_stats"
        # The size of an address in the code depends on where things are loaded.
        fixed_addresses = ["setarch", "--addr-no-randomize"]
        sandbox.run([*fixed_addresses, "env", "-u", "RUBYOPT", *ruby.command(program)], *flags)
        return {key: value for key, value in own_stats(sandbox).items()
                if re.search("code_size|^compiled", key)}
    assert code_size("--cpu", "997") == code_size("--cpu", "0") != {}
