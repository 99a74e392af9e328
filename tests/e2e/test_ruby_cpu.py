"""The probe's reader against Ruby's own clocks, backtraces and statistics."""
import json
import re
import select
import signal
from collections import Counter

import pytest

from probing import Probe, assert_phases_agree, needs_perf, share, shares, total
from ruby.rubies import (ALL, PROGRAMS, WITH_JIT, WITH_YJIT, counters, each, exits, notes,
                         own_stats, since, without_symbols)
from slow_programs import lines_marked
from support import by_name

pytestmark = needs_perf


def probed(sandbox, command, env=None):
    """Starts a program, and once it has printed a line, a probe that has taken its first sample."""
    host = sandbox.spawn(command, env)
    assert host.stdout.readline(), host.stderr.read()
    probe = Probe(sandbox, host.pid)
    probe.until(lambda: True)
    return host, probe


def go_on(host):
    host.stdin.write("\n")
    host.stdin.flush()


def tier_of(ruby):
    return "ZJIT" if "--zjit" in ruby.options else "YJIT" if ruby.options else "interpreter"


def assert_phases(sandbox, ruby, env=None):
    script = PROGRAMS / "phases.rb"
    host, probe = probed(sandbox, ruby.command(script.name), env)
    go_on(host)
    rows = probe.until_end()
    assert_phases_agree(rows, json.loads(host.stdout.readline()), {
        "compiled_often": {"function": "compiled", "tier": tier_of(ruby), "file": str(script)},
        "interpreted": {"function": "interpreted", "tier": "interpreter",
                        "line": lines_marked(script, "interpreted")[0]},
        "helper": {"function": "helper", "state": "runtime",
                   "line": lines_marked(script, "helper")[0],
                   "symbol": lambda symbol: "sort" in (symbol or "")},
        "collecting": {"state": "gc"}})

    in_loop = [row for row in rows if row.get("function") == "compiled"]
    assert share(in_loop, state="compiled" if ruby.options else "interpreted") > 0.6
    # Compiled code that has no call or check may give its time to the next line.
    line, = lines_marked(script, "compiled")
    assert share(in_loop, line=line) > 0.7
    assert share(in_loop, line=lambda each: each in (line, line + 1)) > 0.95
    return rows


@each(WITH_JIT + ALL[:1])
def test_phases_agree_with_the_programs_own_clock(sandbox, ruby):
    rows = assert_phases(sandbox, ruby)
    opcodes = shares([row for row in rows if row.get("function") == "interpreted"
                      and row["state"] == "interpreted"], "opcode")
    code = ("puts RubyVM::InstructionSequence.compile_file(ARGV[0])"
            ".to_a.flatten.grep(Symbol).uniq")
    listed = sandbox.execute([ruby.path, "-e", code, PROGRAMS / "phases.rb"]).stdout.split()
    assert {"opt_minus", "opt_and", "getlocal_WC_0"} <= opcodes.keys()
    assert sum(opcodes.get(opcode, 0) for opcode in listed) > 0.95, opcodes


@each([ruby for ruby in WITH_JIT if ruby.release > (3, 1)])
def test_a_ruby_without_symbols_is_read_as_well(sandbox, ruby):
    rows = assert_phases(sandbox, ruby, without_symbols(sandbox, ruby))
    assert "gc_start" not in " ".join(filter(None, shares(rows, "symbol")))


def overlap(ours, theirs, key):
    """The share of time on which two profiles agree, once their places are reduced to `key`."""
    def shares_of(seconds):
        groups = Counter()
        for place, time in seconds.items():
            groups[key(place)] += time / sum(seconds.values())
        return groups
    return sum((shares_of(ours) & shares_of(theirs)).values())


@each(WITH_JIT)
def test_rdoc_has_names_and_they_agree_with_its_backtraces(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command("document.rb"))
    go_on(host)
    while not select.select([host.stdout], [], [], 0.004)[0]:
        host.send_signal(signal.SIGPROF)
    theirs = json.loads(host.stdout.readline())
    rows = [row for row in probe.until_end() if row["state"] not in ("kernel", "compiler")]
    assert share(rows, function=bool) > 0.9, shares(rows, "state")

    ours = Counter()
    for row in rows:
        if "line" in row:
            ours[f"{row['file']}:{row['line']}"] += row["nanoseconds"]
    # Ruby runs a trap only at its next check for interrupts, and takes some 300 over as many lines.
    assert overlap(ours, theirs, lambda place: place.rsplit(":", 1)[0]) > 0.55
    assert overlap(ours, theirs, lambda place: place) > 0.2


@each(WITH_JIT)
def test_freed_code_does_not_keep_its_name(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command("reuse.rb"))
    assert share(probe.until_samples(200), file="older.rb") > 0.5
    go_on(host)
    host.stdout.readline()
    probe.until_samples(10)
    rows = probe.until_samples(300)
    assert share(rows, file="newer.rb", function=lambda name: name.startswith("newer")) > 0.5
    assert not total(rows, file="older.rb")
    assert not total(rows, function=lambda name: "older" in (name or ""))


def attached_after_work(sandbox, ruby):
    host = sandbox.spawn(ruby.command("require 'workload'; mixed_work; save_stats; p 1; sleep"))
    assert host.stdout.readline(), host.stderr.read()
    return sandbox.report(host.pid, "--duration", "100ms"), own_stats(sandbox)


@each(WITH_JIT)
def test_code_size_and_counters_are_rubys_own(sandbox, ruby):
    report, stats = attached_after_work(sandbox, ruby)
    assert re.fullmatch(rf"Ruby {ruby.release[0]}\.\d\.\d+ {tier_of(ruby)}", report["vm"])
    assert not total(report["tables"].get("jittop.cpu", []), function=bool)
    code = by_name(report, "code", "bytes")
    assert code == ({"code region": stats["code_region_bytes"]} if "--zjit" in ruby.options else
                    {kind: pytest.approx(stats[f"{kind}_code_size"], abs=64)
                     for kind in ("inline", "outlined")})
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


@each(WITH_JIT)
def test_sampling_changes_nothing_that_the_jit_counts(sandbox, ruby):
    ruby = ruby.plus("--disable-gems")  # Ruby 3.1 compiles RubyGems differently from run to run.

    def code_size(*flags):
        program = "require 'workload'; fib(31); save_stats"
        # The size of an address in the code depends on where things are loaded.
        fixed_addresses = ["setarch", "--addr-no-randomize"]
        sandbox.run([*fixed_addresses, "env", "-u", "RUBYOPT", *ruby.command(program)], *flags)
        return {key: value for key, value in own_stats(sandbox).items()
                if re.search("code_size|^compiled", key)}
    assert code_size("--cpu", "997") == code_size("--cpu", "0") != {}
