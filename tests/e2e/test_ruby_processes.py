"""Forked workers, daemons, Bundler, the gem, and a Puma cluster."""
import http.client
import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from probing import needs_perf, total
from ruby.rubies import (ALL, EACH_JIT_COUNTING, ENV, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, WITH_JIT,
                         adapter_env, each, exits, findings, run)
from support import JITTOP, SOURCE, by_name, has_ended, wait_for, without_delays


def code_size(report):
    return sum(by_name(report, "code", "bytes").values())


def counts_of(sandbox, pid):
    return sandbox.report(pid, "--cpu=0", "--duration=50ms")


def reports_of(sandbox, target, *flags):
    """The reports on a process and its workers, or on a recording, by pid."""
    lines = sandbox.jittop("report", "--format=json", "--all", *flags, target).stdout.splitlines()
    return {report["pid"]: report for report in map(json.loads, lines)}


@needs_perf
@each(NEWEST)
def test_an_agent_that_is_heard_after_the_probe_has_ended_is_the_same_process(sandbox, ruby):
    boot, recording = sandbox.folder / "boot.rb", sandbox.folder / "run.jittop"
    boot.write_text("STDOUT.syswrite \"#$$\\n\"; 0 until IO.select([STDIN], nil, nil, 0)")
    viewer = sandbox.spawn([JITTOP, "run", "--format=json", "--output=-", "--record", recording,
                            "--interval=100ms", "--",
                            *ruby.plus("-r", boot).command("0")], env=ENV)
    pid = int(viewer.stdout.readline())
    wait_for(lambda: b"boot.rb" in recording.read_bytes() and
             "jittop.cpu" in reports_of(sandbox, recording).get(pid, {}).get("tables", {}))
    assert b"jittop_sampling_ns" not in recording.read_bytes()
    viewer.send_signal(signal.SIGSTOP)
    viewer.stdin.close()
    children = Path(f"/proc/{viewer.pid}/task/{viewer.pid}/children").read_text().split()
    wait_for(lambda: all(has_ended(child) for child in children
                         if "witness" not in Path(f"/proc/{child}/cmdline").read_text()))
    viewer.send_signal(signal.SIGCONT)
    report, = map(json.loads, viewer.stdout)
    assert report["pid"] == pid and total(report["tables"]["jittop.cpu"]) > 0
    assert "jittop_sampling_ns" in by_name(report, "counters")


def bundle(ruby):
    return [ruby.path, "-e", "load Gem.bin_path('bundler', 'bundle')", "--"]


@each(EACH_JIT_COUNTING)
def test_workers_count_from_the_fork_and_keep_the_code(sandbox, ruby):
    program = """require 'workload'; 5000.times { exits_once('a') }; puts stats.values_at(
                   :inline_code_size, :code_region_bytes).compact
                 [300, 700].each { |n| Process.wait(fork { n.times { exits_once('a') } }) }"""
    result = run(sandbox, ruby.command(program))
    parent, *workers = result.reports
    assert [exits(worker)["once"] for worker in workers] == [300, 700]
    assert 4900 < exits(parent)["once"] < 5000
    for worker in workers:
        assert worker["parent"] == parent["pid"]
        assert code_size(worker) >= int(result.stdout)


@each(WITH_JIT)
def test_code_compiled_just_before_a_fork_is_inherited(sandbox, ruby):
    def gate(program):
        recording = sandbox.folder / f"{len(program)}.jittop"
        run(sandbox, ruby.command(program), "--cpu=0", "--record", recording)
        return recording
    work = "require 'workload'; fib(15)"
    alone, forking = gate(work), gate(work + "; fork {}; fork {}; fork {}; Process.waitall")
    result = sandbox.jittop("diff", "--check", alone, forking)
    assert result.returncode == 0, result.stdout + result.stderr


@each(OLDEST_AND_NEWEST)
def test_a_child_that_only_runs_a_command_gets_no_agent(sandbox, ruby):
    assert len(run(sandbox, ruby.command("system('true'); `true`")).reports) == 1


@each(NEWEST)
def test_a_daemon_and_its_idle_worker_appear_by_themselves(sandbox, ruby):
    program = """require 'workload'; Process.daemon(true, true); fib(15)
                 worker = fork { $stdin.read }; puts "#{$$} #{worker}"; $stdin.read"""
    process = sandbox.spawn(ruby.command(program), env=adapter_env(sandbox))
    try:
        daemon, worker = map(int, process.stdout.readline().split())
        for pid in daemon, worker:
            sandbox.wait_for_agent(pid)
        reports = reports_of(sandbox, daemon, "--duration=50ms")
        assert code_size(reports[daemon]) > 0 and code_size(reports[worker]) > 0
        assert reports[worker]["parent"] == daemon
    finally:
        assert process.communicate() == ("", "")


@each(NEWEST)
def test_bundle_exec_is_watched_without_the_gem(sandbox, ruby):
    (sandbox.folder / "Gemfile").write_text("")
    program = "require 'workload'; fib(15); p defined?(Bundler)"
    result = run(sandbox, [*bundle(ruby), "exec", *ruby.command(program, gems=True)])
    assert result.stdout == '"constant"\n'
    assert result.reports[-1]["complete"] and code_size(result.reports[-1]) > 0


@each(ALL[:1])
def test_the_gem_builds_and_serves_from_a_gemfile(sandbox, ruby):
    gem = [ruby.path, "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "--"]
    package, env = sandbox.folder / "jittop.gem", {"GEM_HOME": str(sandbox.folder / "gems")}
    build = ["build", "jittop.gemspec", "--output", package]
    install = ["install", "--local", "--no-document", "--install-dir", env["GEM_HOME"], package]
    for arguments, folder in [(build, SOURCE), (install, sandbox.folder)]:
        result = sandbox.execute([*gem, *arguments], env={**env, "CFLAGS": "-O0"}, cwd=folder)
        assert result.returncode == 0, result.stdout + result.stderr

    (sandbox.folder / "Gemfile").write_text("source 'file:///'\ngem 'jittop'\n")
    result = sandbox.execute([*bundle(ruby), "install", "--local"], env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    program = """require 'bundler'; Bundler.require; require 'workload'; fib(15)
                 warn $LOADED_FEATURES.grep(/jittop_ruby/).size; wait_for_file('done')"""
    ruby = ruby.plus("--yjit-exec-mem-size=8")
    process = sandbox.spawn(ruby.command(program, gems=True), env=env)
    assert process.stderr.readline() == "1\n"
    assert code_size(counts_of(sandbox, process.pid)) > 0

    # Under `run` the adapter is there first, and the gem stands back.
    (sandbox.folder / "done").touch()
    result = sandbox.run(ruby.command(program, gems=True), env={**ENV, **env})
    assert (result.stderr, len(result.reports)) == ("1\n", 1)


def ask(port, path="/"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers={"Connection": "close"})
    pid, answer = connection.getresponse().read().split()
    connection.close()
    assert answer == b"610"
    return int(pid)


needs_puma = pytest.mark.skipif(not shutil.which("puma"), reason="needs Puma (Debian: puma)")
PUMA = ["puma", "--workers", "2", "--preload", "--bind", "tcp://127.0.0.1:0",
        PROGRAMS / "config.ru"]


def booted(server):
    """Waits for Puma's workers, and gives their pids and its port."""
    log = ""
    while len(workers := {int(pid) for pid in re.findall(r"\(PID: (\d+)\) booted", log)}) < 2:
        log += (line := server.stdout.readline())
        assert line, log
    return workers, int(re.search(r"127\.0\.0\.1:(\d+)", log)[1])


def load(port):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(ask, [port] * 100))


@needs_perf
@needs_puma
def test_a_running_puma_is_one_server_with_its_workers_summed(sandbox):
    master = sandbox.spawn(PUMA, env={"RUBYOPT": "--yjit-exec-mem-size=8"})
    workers, port = booted(master)
    recording = sandbox.folder / "puma.jittop"
    recorder = sandbox.spawn([JITTOP, "record", "--interval", "100ms", "--cpu", "997",
                              "--output", recording, master.pid])

    def every_worker_has_run_the_application():
        load(port)
        reports = reports_of(sandbox, recording)
        return all(pid in reports and total(reports[pid]["tables"].get("jittop.cpu", []),
                                            function="Object#fib", state="compiled")
                   for pid in workers)

    wait_for(every_worker_has_run_the_application)
    recorder.terminate()
    recorder.wait()
    reports = reports_of(sandbox, recording)
    assert reports.keys() == {master.pid, *workers}
    assert not any(without_delays(report)["findings"] for report in reports.values())

    text = sandbox.jittop("report", "--filter", "fib", recording).stdout
    assert f"Process {master.pid} (puma) and 2 more, summed" in text
    shown = float(re.search(r"^Object#fib +workload\.rb .* ([\d.]+) ms", text, re.MULTILINE)[1])
    times = [total(reports[pid]["tables"]["jittop.cpu"], function="Object#fib") for pid in workers]
    assert shown == pytest.approx(sum(times) / 1e6, abs=0.01)


@needs_puma
def test_run_follows_every_worker_of_a_puma_cluster_under_load(sandbox):
    output = sandbox.folder / "run.json"
    viewer = sandbox.spawn([JITTOP, "run", "--batch", "--format", "json", "--output", output,
                            "--interval", "50ms", "--", *PUMA],
                           env={**ENV, "RUBYOPT": "--yjit-exec-mem-size=8"})
    workers, port = booted(viewer)
    master = counts_of(sandbox, min(workers))["parent"]
    at_boot = {pid: code_size(counts_of(sandbox, pid)) for pid in workers}

    served = []

    def every_worker_is_warm():
        served.extend(load(port))
        return all(served.count(pid) > 50 and code_size(counts_of(sandbox, pid)) > at_boot[pid]
                   for pid in workers)

    wait_for(every_worker_is_warm)
    viewer.send_signal(signal.SIGINT)
    assert viewer.communicate()[1] == ""
    reports = {report["pid"]: report for report in map(json.loads, output.read_text().splitlines())}
    assert reports.keys() == {master, *workers}
    for pid in workers:
        assert reports[pid]["parent"] == master and without_delays(reports[pid])["findings"] == []
        assert code_size(reports[pid]) > at_boot[pid]


@needs_perf
@needs_puma
def test_threads_that_queue_for_the_global_lock_are_found_and_one_thread_is_not(sandbox):
    def report_under_load(threads, has_enough):
        server = sandbox.spawn(["puma", f"--threads={threads}:{threads}",
                                "--bind=tcp://127.0.0.1:0", PROGRAMS / "config.ru"])
        while not (address := re.search(r"127\.0\.0\.1:(\d+)", line := server.stdout.readline())):
            assert line, server.stderr.read()
        recording = sandbox.folder / f"{threads}.jittop"
        sandbox.spawn([JITTOP, "record", "--interval=100ms", "--output", recording, server.pid])
        with ThreadPoolExecutor(6) as pool:
            def enough():
                list(pool.map(ask, [int(address[1])] * 6, ["/slow"] * 6))
                report = reports_of(sandbox, recording).get(server.pid)
                return report and has_enough(report) and report
            return wait_for(enough)

    slow = report_under_load(6, lambda report: "global-lock" in findings(report))
    assert "more processes" in findings(slow)["global-lock"]["advice"]
    assert "line" not in findings(slow)["global-lock"] and "wait" not in slow["hot_spots"][0]
    cured = report_under_load(1, lambda report: report["elapsed"] >= slow["elapsed"])
    assert "global-lock" not in findings(cured)
