"""A Ruby application cannot tell that it is watched."""
import shlex
import shutil
import signal

from ruby.rubies import (ADAPTER, ALL, EACH_JIT_COUNTING, ENV, OLDEST_AND_NEWEST, YJIT_STATS,
                         counters, each, exits, run)
from support import words

EAGERLY = ["--interval", "10ms"]


@each(YJIT_STATS)
def test_no_timeout_or_raise_from_another_thread_is_lost(sandbox, ruby):
    assert run(sandbox, ruby.command("interrupts.rb"), *EAGERLY).stdout.split() == ["5", "5", "2"]


@each(OLDEST_AND_NEWEST)
def test_a_deadlock_is_still_detected(sandbox, ruby):
    result = sandbox.run(ruby.command("p Thread.list.size; Queue.new.pop"), *EAGERLY, env=ENV)
    assert (result.returncode, result.stdout) == (1, "1\n")
    assert "Deadlock" in result.stderr


@each(YJIT_STATS[-1:])
def test_sampling_runs_no_ruby_code(sandbox, ruby):
    program = """seen = []
                 TracePoint.new(:call, :c_call, :raise) { seen << _1.method_id }.enable do
                   30.times { sleep 0.005 }
                 end
                 p seen - %i[times sleep < succ block_given?]"""
    assert run(sandbox, ruby.command(program), *EAGERLY).stdout == "[]\n"


@each(OLDEST_AND_NEWEST)
def test_20_watched_runs_end_cleanly(sandbox, ruby):
    # Their lengths vary, so that a sample falls into every phase of the exit.
    command = ruby.command("Thread.new { sleep }; sleep rand / 100")
    loop = f"seq 20 | xargs -P 2 -I @ {shlex.join(words(command))}"
    reports = run(sandbox, ["sh", "-c", loop], *EAGERLY).reports
    assert [report["complete"] for report in reports] == [True] * 20


@each(YJIT_STATS)
def test_ractors_and_compaction_go_on_while_sampled(sandbox, ruby):
    program = """require 'workload'
                 ractors = Array.new(2) { Ractor.new { 40.times.sum { [fib(17)].to_s.size } } }
                 2.times { GC.compact; mixed_work }
                 p ractors.map { _1.respond_to?(:value) ? _1.value : _1.take }"""
    result = run(sandbox, ruby.plus("-W0").command(program), *EAGERLY)
    assert result.stdout == "[240, 240]\n"


@each(EACH_JIT_COUNTING)
def test_work_in_an_earlier_at_exit_block_is_counted(sandbox, ruby):
    early = sandbox.folder / "early.rb"
    early.write_text("at_exit { JIT.reset_stats!; 500.times { exits_once('a') } }")
    command = ruby.plus(f"-r{early}").command("require 'workload'; 100.times { exits_once('a') }")
    assert exits(run(sandbox, command).reports[0])["once"] == 500


@each(YJIT_STATS[-1:])
def test_a_signal_ends_ruby_as_usual_and_leaves_final_values(sandbox, ruby):
    program = "require 'workload'; fib(20); Process.kill(:TERM, $$); sleep"
    result = sandbox.run(ruby.command(program), env=ENV)
    assert result.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
    report, = result.reports
    assert report["complete"] and counters(report)["num_send"] > 20000


@each(OLDEST_AND_NEWEST)
def test_loading_is_silent_under_warnings_and_when_it_fails(sandbox, ruby):
    broken = shutil.copytree(ADAPTER, sandbox.folder / "broken")
    (broken / "jittop_adapter.so").write_text("no library")
    missing = shutil.copytree(ADAPTER, sandbox.folder / "missing")
    (missing / "jittop_ruby.so").unlink()
    for folders, env in [([ADAPTER], {}), ([ADAPTER, broken], {}), ([broken], {}), ([missing], {}),
                         ([ADAPTER], {"JITTOP_DIR": str(broken / "inject" / "sockets")})]:
        options = [f"-r{folder}/jittop.rb" for folder in folders]
        result = sandbox.execute(ruby.plus("-w", *options).command("p $!; Process.wait(fork {})"),
                                 env={**ENV, "JITTOP_MODE": "exact", **env})
        assert (result.returncode, result.stdout, result.stderr) == (0, "nil\n", "")


@each(ALL[:1])
def test_the_agents_libraries_replace_no_symbol_of_a_gem(sandbox, ruby):
    program = """require 'fiddle'; names = %w[rb_intern uv_run msgpack_unpacker_init]
                 p names.map { Fiddle::Handle[_1] > 0 rescue 0 }"""
    assert run(sandbox, ruby.plus("-W0").command(program)).stdout == "[true, 0, 0]\n"
