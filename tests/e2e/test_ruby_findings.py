"""What goes wrong in real Ruby programs raises a finding, and what does not raises none."""
import signal
from itertools import cycle

import pytest

from probing import needs_perf, share, shares
from ruby.rubies import (ALL, EACH_JIT_COUNTING, NEWEST, PROGRAMS, WITH_JIT, WITH_YJIT, WITH_ZJIT,
                         ZJIT_STATS, catch_up, each, findings, go_on, probed, run, since,
                         with_library)
from slow_programs import attach, lines_marked

TROUBLES = PROGRAMS / "troubles.rb"
NEWER = [ruby for ruby in WITH_YJIT if ruby.release >= (3, 3)]

# Each has its cause, words of the advice and of the evidence, and the Rubies that can show it.
KINDS = {
    "long": ("long-call", "called many times", "has had too few calls", WITH_JIT),
    "opcode": ("uncompilable", "Move it", "Line {} has the opcode once", WITH_JIT),
    "overflow": ("side-exit", "outgrows", None, WITH_JIT),
    "struct": ("open-struct", "Struct", None, WITH_YJIT),
    "extend": ("defining-methods", "give its class", "troubles.rb:{} defines", WITH_YJIT),
    "eval": ("eval", "once", None, WITH_YJIT),
    "raise": ("throwing", "return nil", None, WITH_YJIT),
    "regexp": ("building-regexps", "constant", None, WITH_YJIT),
    "text": ("non-ascii-text", "byteslice", "50002 bytes of UTF-8", WITH_JIT),
    "garbage": ("collecting", "fewer objects", "troubles.rb:{} sets off collections", WITH_YJIT),
    "classes": ("generic-calls", "few classes", "The call of area has met at least", NEWER),
    "shapes": ("generic-variables", "initialize", "its name, in objects of: Record.", NEWER),
    "constant": ("changing-constant", "variable", "Object#stride reads STEP.", WITH_JIT),
}


def counted(sandbox, ruby, program):
    """The advice of the findings that counts alone raise, by their ids."""
    report, = run(sandbox, ruby.command(program), "--cpu", "0").reports
    return {each["id"]: each["advice"] for each in report["findings"]}


def with_share(rule):
    return lambda report: "share" in findings(report).get(rule, {})


@needs_perf
@each(WITH_JIT)
def test_each_trouble_has_its_cause_and_its_cured_twin_has_none(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command(TROUBLES.name, gems=True))

    def rows_of(name):
        go_on(host, name)
        assert host.stdout.readline(), host.stderr.read()
        catch_up(probe)
        probe.until_samples(20)
        rows = probe.until_samples(100)
        host.send_signal(signal.SIGUSR1)
        return rows

    for kind, (cause, _, _, rubies) in KINDS.items():
        if ruby in rubies:
            cured, slow = rows_of(f"cured_{kind}"), rows_of(f"slow_{kind}")
            assert share(cured, cause=lambda each: each not in (None, "collecting")) < 0.15, (
                kind, shares(cured, "cause"))
            assert share(cured, cause="collecting") < 0.4, kind
            # Several of these make garbage too.
            causes = shares(slow, "cause")
            ignored = {None, "collecting"} - {cause}
            assert next((each for each in causes if each not in ignored), None) == cause, causes


@needs_perf
@pytest.mark.parametrize("kind", KINDS)
def test_the_only_finding_has_the_line_the_evidence_and_the_cure(sandbox, kind):
    cause, cure, evidence, rubies = KINDS[kind]
    ruby = next((ruby for ruby in reversed(WITH_YJIT) if ruby in rubies), None)
    if not ruby:
        pytest.skip("needs Ruby 3.3 or later")
    command = ruby.command(TROUBLES.name, f"slow_{kind}", gems=True)
    report, _ = attach(sandbox, command, 0.5, with_share(cause))
    (finding,) = [finding for finding in report["findings"] if finding["active"]]
    lines = lines_marked(TROUBLES, kind)
    assert (finding["id"], finding["file"]) == (cause, str(TROUBLES))
    assert finding["line"] in lines and cure in finding["advice"]
    assert not evidence or evidence.format(lines[0]) in " ".join(finding["evidence"])


LOOPS = "def add(i = 0) = (i += 1 while i < 500); p 1; $stdout.flush; loop { add }"
FULL = "require 'fill_memory';" + LOOPS
TRACED = "TracePoint.new(:line) {}.enable {};" + LOOPS


@needs_perf
@pytest.mark.parametrize("ruby, program, rule, cure", [
    *[(ruby, LOOPS, "jit-off", "--yjit") for ruby in ALL[:1]],
    *[(ruby.plus("--yjit-call-threshold=999999999"), LOOPS, "call-threshold", "threshold")
      for ruby in WITH_YJIT[-1:]],
    *[(ruby.plus("--yjit-exec-mem-size=1"), FULL,
       "code-cache-full" if ruby in NEWER else "not-compiled", "--yjit-mem-size")
      for ruby in WITH_YJIT[:1] + NEWEST],
    *[(ruby.plus("--zjit-mem-size=1"), FULL, "not-compiled", "--zjit-mem-size")
      for ruby in WITH_ZJIT],
    *[(ruby, TRACED, "tracepoint", "TracePoint") for ruby in WITH_YJIT[-1:]],
], ids=lambda value: str(value)[:40])
def test_a_setting_at_fault_is_blamed_and_not_the_code(sandbox, ruby, program, rule, cure):
    report, _ = attach(sandbox, ruby.command(program), 0.5, until=with_share(rule))
    (finding,) = [finding for finding in report["findings"] if finding["active"]]
    assert finding["id"] == rule and cure in finding["advice"]


def causes_in(sandbox, ruby, program, env=None):
    host, probe = probed(sandbox, ruby.command(program), env)
    probe.until_samples(20)
    causes = shares(probe.until_samples(100), "cause")
    host.kill()
    return {cause for cause, part in causes.items() if cause and part > 0.15}


@needs_perf
@each(NEWEST)
def test_with_the_usual_settings_the_same_programs_have_no_cause(sandbox, ruby):
    """These are the cured twins of the test above."""
    assert causes_in(sandbox, ruby, LOOPS) == causes_in(sandbox, ruby, FULL) == set()


@needs_perf
@each(ALL[:1])
def test_a_ruby_that_was_built_without_a_jit_is_told_from_one_that_has_it_off(sandbox, ruby):
    def add_warning(library, copy):
        """Such a Ruby has this text, for when it is given --yjit."""
        usual, warning = b"stack level too deep", b"built without YJIT"
        copy.write_bytes(library.read_bytes().replace(usual, warning.ljust(len(usual))))
    assert causes_in(sandbox, ruby, LOOPS, with_library(sandbox, ruby, add_warning)) == {"no-jit"}
    assert causes_in(sandbox, ruby, LOOPS) == {"jit-off"}


@needs_perf
@each(NEWEST)
def test_a_jit_that_gets_new_code_all_the_time_is_busy_compiling(sandbox, ruby):
    program = """source = 'proc { |a| ' + 'a = (a + 1) & 7; ' * 30 + '}'
                 code = RubyVM::InstructionSequence.compile(source).to_binary
                 make = -> { RubyVM::InstructionSequence.load_from_binary(code).eval }
                 kept = make.call; p 1; $stdout.flush; loop { 40.times(&%s) }"""
    assert causes_in(sandbox, ruby, program % "make.call") == {"endless-compiling"}
    assert causes_in(sandbox, ruby, program % "kept") == set()


@each(NEWER[-1:])
def test_code_that_is_invalidated_again_and_again_is_found_by_the_count(sandbox, ruby):
    program = """require 'workload'; $VERBOSE = nil
                 1500.times { %s; 35.times { ask } }"""
    assert "redefined" in counted(sandbox, ruby, program % "def answer = 42")["invalidations"]
    assert not counted(sandbox, ruby, program % "answer")


@each([ruby.plus("--yjit-exec-mem-size=1", "--yjit-code-gc") for ruby in since(3, 3)[-1:]])
def test_code_that_is_thrown_away_for_room_is_one_finding(sandbox, ruby):
    assert list(counted(sandbox, ruby, "METHODS = 2400; require 'fill_memory'")) == ["code-gc"]
    assert not counted(sandbox, ruby, "METHODS = 100; require 'fill_memory'")


def trace(event):
    return f"require 'workload'; fib(20); TracePoint.new(:{event}) {{}}.enable {{}}; fib(15)"


@pytest.mark.parametrize("ruby, event", zip(WITH_JIT, cycle(["line", "call"])), ids=str)
def test_a_tracepoint_that_ruins_compiled_code_is_found(sandbox, ruby, event):
    report, = run(sandbox, ruby.command(trace(event))).reports
    assert findings(report)["tracepoint"]["active"]


@each(NEWEST)
def test_a_tracepoint_on_class_bodies_is_harmless(sandbox, ruby):
    assert run(sandbox, ruby.command(trace("class"))).reports[0]["findings"] == []


@each([ruby.plus("--yjit-stats=quiet", "--yjit-exec-mem-size=1") for ruby in since(3, 3)[:1]] +
      [ruby.plus("--yjit-mem-size=1") for ruby in since(3, 4)[-1:]] +
      [ruby.plus("--zjit-mem-size=1") for ruby in ZJIT_STATS])
def test_a_full_code_memory_is_found_in_a_forked_worker_too(sandbox, ruby):
    program = "require 'fill_memory'; Process.wait(fork {})"
    parent, worker = run(sandbox, ruby.command(program)).reports
    for report in parent, worker:
        finding = findings(report)["code-cache-full"]
        assert "MB" in finding["message"] or "KB" in finding["message"]
        assert "jit-mem-size" in finding["advice"]


@each(EACH_JIT_COUNTING)
def test_an_opcode_that_exits_on_every_call_is_found(sandbox, ruby):
    program = "require 'workload'; 100_000.times { exits_once('a') }"
    report, = run(sandbox, ruby.command(program), "--cpu", "0").reports
    assert list(findings(report)) == ["exit-storm"]
    assert "once" in findings(report)["exit-storm"]["message"]
    assert not counted(sandbox, ruby, "require 'workload'; 100_000.times { add(1, 1) }")


@each(EACH_JIT_COUNTING)
def test_advice_on_exits_follows_their_reason(sandbox, ruby):
    program = "require 'workload'; 99.times { add(1, 1) }; 60_000.times { add(2**62 - 1, 1) }"
    (finding,) = run(sandbox, ruby.command(program), "--cpu", "0").reports[0]["findings"]
    assert finding["id"] == "failing-guard" and "2**62" in finding["advice"]


@each(WITH_YJIT[:1] + NEWEST + WITH_ZJIT)
def test_warm_up_and_steady_work_raise_nothing(sandbox, ruby):
    program = """require 'workload'; require 'erb'; require 'optparse'; require 'pp'
                 300.times { |i| ERB.new('<%= fib(14) %>').result; { i => [i] }.pretty_inspect }"""
    report, = run(sandbox, ruby.command(program, gems=True), "--interval", "50ms").reports
    assert report["findings"] == []
