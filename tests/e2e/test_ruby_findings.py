"""What goes wrong in real Ruby programs raises a finding, and what does not raises none."""
import pytest

from probing import needs_perf
from ruby.rubies import (ALL, COUNTING, PROGRAMS, WITH_JIT, WITH_YJIT, WITH_ZJIT, ZJIT_STATS,
                         each, findings, run, since)
from slow_programs import attach, lines_marked

TROUBLES = PROGRAMS / "troubles.rb"
NEWER = [ruby for ruby in WITH_YJIT if ruby.release >= (3, 3)]

# The reasons that lie in C functions are the same with any JIT, so ZJIT gets only the others.
KINDS = [
    ("long", "long-call", "called many times", WITH_JIT),
    ("opcode", "uncompilable", "keep it in a constant", WITH_JIT),
    ("overflow", "side-exit", "outgrows", WITH_JIT),
    ("constant", "changing-constant", "variable", WITH_JIT),
    ("struct", "open-struct", "Struct", WITH_YJIT),
    ("extend", "defining-methods", "give its class", WITH_YJIT),
    ("eval", "eval", "once", WITH_YJIT),
    ("raise", "exceptions", "return nil", WITH_YJIT),
    ("regexp", "building-regexps", "constant", WITH_YJIT),
    ("garbage", "collecting", "fewer objects", WITH_YJIT),
    ("classes", "generic-calls", "few classes", NEWER),
    ("shapes", "generic-variables", "initialize", NEWER),
]


def with_share(rule):
    return lambda report: "share" in findings(report).get(rule, {})


@needs_perf
@pytest.mark.parametrize("kind, rule, cure, ruby", [
    pytest.param(kind, rule, cure, ruby, id=f"{kind}-{ruby}")
    for kind, rule, cure, rubies in KINDS for ruby in rubies])
def test_the_only_finding_has_the_line_and_the_cure_has_none(sandbox, kind, rule, cure, ruby):
    report, _ = attach(sandbox, ruby.command(TROUBLES.name, kind, "slow"), until=with_share(rule))
    (finding,) = [finding for finding in report["findings"] if finding["active"]]
    assert (finding["id"], finding["file"]) == (rule, str(TROUBLES))
    assert finding["line"] in lines_marked(TROUBLES, kind)
    assert finding["share"] > 0.15 and cure in finding["advice"]
    assert attach(sandbox, ruby.command(TROUBLES.name, kind, "cured"), 0.2)[0]["findings"] == []


LOOPS = "def add(i = 0) = (i += 1 while i < 500); p 1; $stdout.flush; loop { add }"
FULL = "require 'fill_memory';" + LOOPS
TRACED = "TracePoint.new(:line) {}.enable {};" + LOOPS


@needs_perf
@pytest.mark.parametrize("ruby, program, rule, cure", [
    *[(ruby, LOOPS, "jit-off", "--yjit") for ruby in ALL[:1]],
    *[(ruby.plus("--yjit-call-threshold=999999999"), LOOPS, "call-threshold", "threshold")
      for ruby in WITH_YJIT],
    *[(ruby.plus("--yjit-exec-mem-size=1"), FULL, "not-compiled", "--yjit-mem-size")
      for ruby in WITH_YJIT],
    *[(ruby.plus("--zjit-mem-size=1"), FULL, "not-compiled", "--zjit-mem-size")
      for ruby in WITH_ZJIT],
    *[(ruby, TRACED, "tracepoint", "TracePoint") for ruby in WITH_YJIT],
], ids=lambda value: str(value)[:40])
def test_a_setting_at_fault_is_blamed_and_not_the_code(sandbox, ruby, program, rule, cure):
    report, _ = attach(sandbox, ruby.command(program), until=with_share(rule))
    (finding,) = [finding for finding in report["findings"] if finding["active"]]
    assert finding["id"] == rule and cure in finding["advice"]


@needs_perf
@each(since(3, 3))
@pytest.mark.parametrize("kind", ["long", "opcode", "constant", "struct"])
def test_stats_mode_leaves_the_line_and_takes_the_share(sandbox, ruby, kind):
    command = ruby.plus("--yjit-stats=quiet").command(TROUBLES.name, kind, "slow")
    report, _ = attach(sandbox, command, 0.3, until=lambda report: report["findings"])
    finding = report["findings"][0]
    assert finding["line"] in lines_marked(TROUBLES, kind) and "share" not in finding


@each(NEWER)
def test_code_that_is_invalidated_again_and_again_is_found_by_the_count(sandbox, ruby):
    program = """require 'workload'; $VERBOSE = nil
                 1500.times { def answer = 42; 35.times { ask } }"""
    report, = run(sandbox, ruby.command(program), "--cpu", "0").reports
    assert "redefined" in findings(report)["invalidations"]["advice"]


@each([ruby.plus("--yjit-exec-mem-size=1", "--yjit-code-gc") for ruby in since(3, 3)])
def test_code_that_is_thrown_away_for_room_is_one_finding(sandbox, ruby):
    report, = run(sandbox, ruby.command("require 'fill_memory'"), "--cpu", "0").reports
    assert list(findings(report)) == ["code-gc"]


def trace(event):
    return f"require 'workload'; fib(20); TracePoint.new(:{event}) {{}}.enable {{}}; fib(15)"


@each(WITH_JIT)
@pytest.mark.parametrize("event", ["line", "call"])
def test_a_tracepoint_that_ruins_compiled_code_is_found(sandbox, ruby, event):
    report, = run(sandbox, ruby.command(trace(event))).reports
    assert findings(report)["tracepoint"]["active"]


@each(WITH_YJIT)
def test_a_tracepoint_on_class_bodies_is_harmless(sandbox, ruby):
    assert run(sandbox, ruby.command(trace("class"))).reports[0]["findings"] == []


@each([ruby.plus("--yjit-stats=quiet", "--yjit-exec-mem-size=1") for ruby in since(3, 3)] +
      [ruby.plus("--yjit-mem-size=1") for ruby in since(3, 4)] +
      [ruby.plus("--zjit-mem-size=1") for ruby in ZJIT_STATS])
def test_a_full_code_memory_is_found_in_a_forked_worker_too(sandbox, ruby):
    program = "require 'fill_memory'; Process.wait(fork {})"
    parent, worker = run(sandbox, ruby.command(program)).reports
    for report in parent, worker:
        finding = findings(report)["code-memory-full"]
        assert "MB" in finding["message"] or "KB" in finding["message"]
        assert "jit-mem-size" in finding["advice"]


@each(COUNTING)
def test_an_opcode_that_exits_on_every_call_is_found(sandbox, ruby):
    program = "require 'workload'; 100_000.times { exits_once('a') }"
    report, = run(sandbox, ruby.command(program), "--cpu", "0").reports
    assert list(findings(report)) == ["exit-storm"]
    assert "once" in findings(report)["exit-storm"]["message"]


@each(COUNTING)
def test_advice_on_exits_follows_their_reason(sandbox, ruby):
    program = "require 'workload'; 99.times { add(1, 1) }; 60_000.times { add(2**62 - 1, 1) }"
    (finding,) = run(sandbox, ruby.command(program), "--cpu", "0").reports[0]["findings"]
    assert finding["id"] == "failing-guard" and "2**62" in finding["advice"]


@each(WITH_JIT)
def test_warm_up_and_steady_work_raise_nothing(sandbox, ruby):
    program = """require 'workload'; require 'erb'; require 'optparse'; require 'pp'
                 300.times { |i| ERB.new('<%= fib(14) %>').result; { i => [i] }.pretty_inspect }"""
    report, = run(sandbox, ruby.command(program), "--interval", "50ms").reports
    assert report["findings"] == []
