"""What goes wrong in real Ruby programs raises a finding, and what does not raises none."""
import pytest

from ruby.rubies import COUNTING, YJIT, ZJIT_STATS, each, findings, run, since


def trace(event):
    return f"require 'workload'; fib(20); TracePoint.new(:{event}) {{}}.enable {{}}; fib(15)"


@each(YJIT + ZJIT_STATS)
@pytest.mark.parametrize("event", ["line", "call"])
def test_a_tracepoint_that_ruins_compiled_code_is_found(sandbox, ruby, event):
    report, = run(sandbox, ruby.command(trace(event))).reports
    assert findings(report)["tracepoint"]["active"]


@each(YJIT)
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
    report, = run(sandbox, ruby.command(program)).reports
    assert list(findings(report)) == ["exit-storm"]
    assert "once" in findings(report)["exit-storm"]["message"]


@each(YJIT + ZJIT_STATS)
def test_warm_up_and_steady_work_raise_nothing(sandbox, ruby):
    program = """require 'workload'; require 'erb'; require 'optparse'; require 'pp'
                 300.times { |i| ERB.new('<%= fib(14) %>').result; { i => [i] }.pretty_inspect }"""
    report, = run(sandbox, ruby.command(program), "--interval", "50ms").reports
    assert report["findings"] == []
