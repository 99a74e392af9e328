"""Attaching to processes that have no agent, and to a master with its workers."""
import json
import os
import re
import shlex
import signal
import urllib.request

import pytest

from isolation import isolated
from probing import needs_perf
from scripted_host import SCRIPTED_HOST, ScriptedHost
from spinners import (children, cpu_seconds, needs_luajit, obey, probes, recorded,
                      spinner_command, start_spinner)
from support import JITTOP, has_ended, sanitizer_preload, wait_for

pytestmark = [needs_luajit, needs_perf]


def record(sandbox, target, count=1):
    viewer = sandbox.spawn([JITTOP, "record", "--interval=50ms", "--output=recording", target])
    wait_for(lambda: len(recorded(sandbox)) == count)
    return viewer


def test_report_watches_a_process_without_an_agent_by_its_name(sandbox):
    vm = start_spinner(sandbox)
    obey(vm, "spin(600)", waits=False)
    report = sandbox.report(sandbox.folder.name)
    assert report["pid"] == vm.pid and report["complete"] and cpu_seconds(report) > 0


def test_a_script_in_the_working_folder_means_its_process_while_that_runs(sandbox):
    vm = start_spinner(sandbox)
    script = f"{sandbox.folder.name}.lua"
    assert sandbox.report(script, "--duration=10ms")["pid"] == vm.pid
    assert "is not a jittop recording" in sandbox.jittop("report", f"./{script}").stderr
    vm.stdin.close()
    vm.wait()
    assert "is not a jittop recording" in sandbox.jittop("report", script).stderr


def test_a_recording_has_the_time_that_was_spent_and_ends_with_the_process(sandbox):
    vm = start_spinner(sandbox)
    viewer = record(sandbox, f" {vm.pid}\n")
    obey(vm, "spin(0.5)")
    vm.stdin.close()
    assert viewer.wait(60) == 0 and viewer.stderr.read() == ""
    report, = recorded(sandbox)
    assert report["complete"] and cpu_seconds(report) == pytest.approx(0.5, abs=0.1)


def test_an_agent_gets_a_probe_only_when_there_is_time_to_sample(sandbox):
    vm = start_spinner(sandbox, env={**sandbox.adapter_env(), **sanitizer_preload()})
    obey(vm, "spin(600)", waits=False)
    assert "jittop.cpu" not in sandbox.report(vm.pid)["tables"]
    assert "jittop.cpu" not in sandbox.report(vm.pid, "--duration=50ms", "--cpu=0")["tables"]
    assert wait_for(lambda: cpu_seconds(sandbox.report(vm.pid, "--duration=200ms")))


def test_a_process_without_a_jit_is_refused_in_the_probes_words(sandbox):
    sleeper = sandbox.spawn(["sleep", "600"])
    for command in (["report"], ["record", "--output=recording"]):
        result = sandbox.jittop(*command, sleeper.pid)
        assert result.returncode == 1 and result.stderr.count("\n") == 1
        assert result.stderr.startswith(f"jittop: process {sleeper.pid}: no JIT was found")
    assert not (sandbox.folder / "recording").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_probe_is_out_of_reach_of_the_groups_signals_and_ends_with_jittop(sandbox, number):
    vm = start_spinner(sandbox)
    viewer = record(sandbox, vm.pid)
    probe, _ = probes(viewer.pid)[vm.pid]
    assert os.getpgid(probe) != viewer.pid
    os.killpg(viewer.pid, number)
    assert viewer.communicate(timeout=60) == ("", "")
    wait_for(lambda: has_ended(probe))
    obey(vm, "spin(0)")


@pytest.mark.parametrize("has_agent", [False, True])
def test_a_probe_that_crashes_is_said_and_an_agent_goes_on(sandbox, has_agent):
    env = {**sandbox.adapter_env(), **sanitizer_preload()} if has_agent else {}
    vm = start_spinner(sandbox, env=env)
    viewer = record(sandbox, vm.pid)
    probe, _ = wait_for(lambda: probes(viewer.pid))[vm.pid]
    os.kill(probe, signal.SIGKILL)
    wait_for(lambda: probe not in children(viewer.pid) or has_ended(viewer.pid))
    obey(vm, "spin(0.01)")
    vm.stdin.close()
    _, said = viewer.communicate(timeout=60)
    assert said == f"jittop: process {vm.pid}: its probe crashed (Killed)\n"
    assert (viewer.returncode, recorded(sandbox)[0]["complete"]) == (1 - has_agent, has_agent)


def test_a_probe_that_was_stopped_holds_nothing_up(sandbox):
    vm = start_spinner(sandbox)
    viewer = record(sandbox, vm.pid)
    probe, _ = probes(viewer.pid)[vm.pid]
    os.kill(probe, signal.SIGSTOP)
    obey(vm, "spin(0.05)")
    viewer.send_signal(signal.SIGINT)
    assert viewer.wait(60) == 0 and has_ended(probe)
    assert cpu_seconds(recorded(sandbox)[0]) > 0.03


def test_after_an_exec_a_new_probe_starts(sandbox):
    vm = start_spinner(sandbox)
    viewer = record(sandbox, vm.pid)
    again = ", ".join(map(json.dumps, spinner_command(sandbox, 0.02)))
    obey(vm, f"exec({again}, nil)", waits=False)
    assert int(vm.stdout.readline()) == vm.pid
    wait_for(lambda: len(recorded(sandbox)) == 2)
    obey(vm, "spin(0.2)")
    vm.stdin.close()
    assert viewer.wait(60) == 0
    before, after = recorded(sandbox)
    assert cpu_seconds(before) < 0.15 < cpu_seconds(after)


@pytest.mark.parametrize("by_name", [False, True])
def test_a_master_without_a_jit_stands_for_its_workers_as_they_come_and_go(sandbox, by_name):
    """Each line of its input starts a worker, which lives until it is killed."""
    worker = shlex.join(spinner_command(sandbox))
    path = sandbox.folder / f"{sandbox.folder.name}.sh"
    path.write_text(f"mkfifo never; while read line; do {worker} <>never & done")
    master = sandbox.spawn(["sh", path])

    def start_worker():
        obey(master, "", waits=False)
        return int(master.stdout.readline())

    first, second = start_worker(), start_worker()
    stranger = ScriptedHost(sandbox)
    viewer = record(sandbox, sandbox.folder.name if by_name else master.pid, count=2)
    for pid in (first, second):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not {first, second} & set(probes(viewer.pid)))
    third = start_worker()
    wait_for(lambda: len(recorded(sandbox)) == 3)
    os.killpg(master.pid, signal.SIGKILL)
    assert viewer.wait(60) == 0
    assert sorted(each["pid"] for each in recorded(sandbox)) == sorted([first, second, third])
    stranger.finish()


def test_a_master_with_an_agent_comes_first_and_its_name_means_it(sandbox):
    master = ScriptedHost(sandbox)
    worker = master.ask("fork")
    master("start", "Child VM")
    for target in (master.pid, SCRIPTED_HOST.name):
        lines = sandbox.jittop("report", "--format=json", "--all", target).stdout.splitlines()
        assert [json.loads(line)["pid"] for line in lines] == [master.pid, worker]
        assert sandbox.report(target)["pid"] == master.pid
        assert "and 1 more, summed" in sandbox.jittop("report", target).stdout
    assert sandbox.report(worker)["pid"] == worker


@isolated
def test_list_shows_jits_with_and_without_an_agent(sandbox, host):
    vm = start_spinner(sandbox)
    sandbox.spawn(["sleep", "600"])
    listed = [int(row.split()[0]) for row in sandbox.jittop("list").stdout.splitlines()[1:]]
    assert sorted(listed) == [host.pid, vm.pid]


@isolated
def test_the_list_on_the_screen_samples_only_the_process_that_is_opened(sandbox, terminal):
    first, second = start_spinner(sandbox), start_spinner(sandbox)
    terminal.open([JITTOP])
    terminal.wait_for(f" {first.pid} ", f" {second.pid} ")
    viewer, = children(terminal.tmux("display", "-p", "#{pane_pid}").strip())

    def sampled():
        return [target for target, (_, hz) in probes(viewer).items() if hz]

    assert sampled() == []
    terminal.press("Home", "Enter")
    opened, = wait_for(sampled)
    terminal.press("8", "End", "Enter")
    wait_for(lambda: sampled() == list({first.pid, second.pid} - {opened}), terminal.screen)


@isolated
def test_serve_samples_only_when_it_is_asked_to(sandbox):
    vm = start_spinner(sandbox)

    def serve(*flags):
        server = sandbox.spawn([JITTOP, "serve", "--interval=50ms", "--listen=0", *flags])
        url = re.search("http.*", server.stderr.readline())[0]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return server, lambda: opener.open(url, timeout=60).read().decode()

    server, scrape = serve()
    assert f'pid="{vm.pid}"' not in scrape() and children(server.pid) == []
    server, scrape = serve("--cpu=99")
    assert f'pid="{vm.pid}"' in scrape()
    obey(vm, "spin(0.1)")
    wait_for(lambda: re.search(f'pid="{vm.pid}".*state="compiled"', scrape()))
