"""jittop run without the dashboard, and jittop env."""
import json
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from probing import needs_perf
from scripted_host import SCRIPTED_HOST, line, script
from support import BUILD, JITTOP, LIBDIR, by_name, has_ended, wait_for

COUNT_ONE = script(("add", 1, "counter", "events"))


def test_nothing_of_processes_that_live_for_a_moment_is_missed(sandbox):
    (sandbox.folder / "script").write_text(COUNT_ONE)
    many = f"for i in $(seq 60); do {SCRIPTED_HOST} quiet <script & done; wait"
    result = sandbox.run(["sh", "-c", many])
    assert len({report["pid"] for report in result.reports}) == 60
    for report in result.reports:
        assert report["complete"] and by_name(report, "counters", "value") == {"events": 1}


def test_the_command_keeps_its_streams_and_the_report_goes_to_standard_error(sandbox):
    result = sandbox.jittop("run", "--", "sh", "-c", f"{SCRIPTED_HOST}; echo mine >&2; exit 5",
                            input=COUNT_ONE)
    assert (result.returncode, result.stdout) == (5, "0\n0\n")
    assert result.stderr.startswith("mine\nProcess ") and "lifetime average" in result.stderr


@pytest.mark.parametrize("ending", [("_exit", 0), ("exec",)])
def test_a_process_that_ends_without_a_last_sample_is_incomplete(sandbox, ending):
    result = sandbox.run([SCRIPTED_HOST, "quiet"], input=script(ending))
    assert [report["complete"] for report in result.reports] == [False]


def test_an_agent_that_is_started_again_is_reported_once(sandbox):
    result = sandbox.run([SCRIPTED_HOST, "quiet"], input=COUNT_ONE + line("stop") + COUNT_ONE)
    assert [by_name(report, "counters", "value") for report in result.reports] == [{"events": 2}]


def wakings(process):
    status = (process / "status").read_text()
    return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])


@needs_perf
def test_an_agent_may_start_again_and_end_while_run_is_behind(sandbox):
    recording = sandbox.folder / "run.jittop"
    viewer = sandbox.spawn([JITTOP, "run", "--format=json", "--output=-", "--record", recording,
                            "--interval=100ms", "--", SCRIPTED_HOST, "quiet"])
    print(COUNT_ONE, end="", file=viewer.stdin, flush=True)
    wait_for(lambda: "jittop.cpu" in sandbox.jittop("report", "--format=json", recording).stdout)
    print(line("stop"), end="", file=viewer.stdin, flush=True)
    wait_for(lambda: b"\xa6closed" in recording.read_bytes())
    viewer.send_signal(signal.SIGSTOP)
    children = Path(f"/proc/{viewer.pid}/task/{viewer.pid}/children").read_text().split()
    probe, = (Path("/proc", child) for child in children
              if "probe" in Path("/proc", child, "comm").read_text())
    before = wakings(probe)
    wait_for(lambda: wakings(probe) > before + 5)  # Its samples are then first in the queue.
    print(COUNT_ONE, end="", file=viewer.stdin)
    viewer.stdin.close()
    wait_for(lambda: has_ended(probe.name))
    viewer.send_signal(signal.SIGCONT)
    reports = [json.loads(text) for text in viewer.stdout]
    assert viewer.wait() == 0
    assert [by_name(report, "counters", "value") for report in reports] == [{"events": 2}]


def test_it_says_so_if_no_agent_appears(sandbox):
    result = sandbox.jittop("run", "--", "sh", "-c", "exit 3")
    assert result.returncode == 3
    assert result.stderr.startswith("jittop: no agent appeared") and result.stderr.count("\n") == 1


def test_a_command_that_cannot_be_run_gives_a_shells_status(sandbox):
    (sandbox.folder / "plain").touch()
    missing = sandbox.jittop("run", "--record", "kept", "--", "no-such-command")
    assert missing.returncode == 127 and "cannot run no-such-command" in missing.stderr
    assert not (sandbox.folder / "kept").exists()
    assert sandbox.jittop("run", "--", "./plain").returncode == 126


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_is_passed_on_and_its_status_comes_back(sandbox, number):
    run = sandbox.spawn([JITTOP, "run", "--", "sh", "-c", "echo ready; exec sleep 600"],
                        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert run.stdout.readline() == "ready\n"
    run.send_signal(number)
    assert run.wait() == -number


def test_the_command_inherits_signals_and_descriptors_as_without_jittop(sandbox):
    probe = ["sh", "-c", "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status; ulimit -n"]
    assert sandbox.execute(["nohup", JITTOP, "run", "--", *probe]).stdout == sandbox.execute(
        ["nohup", *probe]).stdout


def test_a_process_that_outlives_the_command_is_reported_and_left_running(sandbox):
    (sandbox.folder / "script").write_text(COUNT_ONE)
    daemon = f"(cat script; cat <&3) | {SCRIPTED_HOST} >answers &"
    wait = 'until [ "$(cat answers 2>/dev/null | wc -l)" = 2 ]; do sleep 0.02; done'
    run = sandbox.spawn([JITTOP, "run", "--format=json", "--output=report", "--", "sh", "-c",
                         f"exec 3<&0; {daemon} {wait}"])
    assert run.wait() == 0
    report = json.loads((sandbox.folder / "report").read_text())
    assert by_name(report, "counters", "value") == {"events": 1}
    assert sandbox.report(report["pid"])["complete"]
    run.stdin.close()
    wait_for(lambda: not list(sandbox.sockets.iterdir()))


def test_an_output_that_cannot_be_written_is_refused_before_the_command_runs(sandbox):
    result = sandbox.jittop("run", "--output", "missing/report", "--", "touch", "ran")
    assert result.returncode == 1 and "missing/report" in result.stderr
    assert not (sandbox.folder / "ran").exists()


def test_the_private_socket_is_removed(sandbox):
    path = sandbox.jittop("run", "--", "sh", "-c", "echo $JITTOP_RUN").stdout.strip()
    assert path and not Path(path).parent.exists()


def test_env_keeps_the_users_variables_and_can_be_applied_twice(sandbox):
    mine = {"RUBYOPT": "-w", "LUA_INIT": "x = 'it''s $(not run)'\n"}
    env = f'eval "$({shlex.quote(str(JITTOP))} env)"'
    show = 'printf "%s|" "$RUBYOPT" "$JITTOP_USER_LUA_INIT" "$LUA_INIT" "$JITTOP_MODE"'
    once = sandbox.execute(["sh", "-c", f"{env}; {show}"], env=mine).stdout
    assert sandbox.execute(["sh", "-c", f"{env}; {env}; {show}"], env=mine).stdout == once
    options, kept, _, mode, _ = once.split("|")
    assert "-w" in options.split() and (kept, mode) == (mine["LUA_INIT"], "full")


def test_env_for_a_unit_has_no_quotes(sandbox):
    lines = sandbox.jittop("env", "--light", "--format", "plain").stdout.splitlines()
    assert dict(each.split("=", 1) for each in lines) == sandbox.adapter_env("--light")
    assert "JITTOP_MODE=light" in lines


@pytest.mark.parametrize("value, written", [
    ('print("a\\n")', 'JITTOP_USER_LUA_INIT="print(\\"a\\\\n\\")"'),
    ("x = 1 ", 'JITTOP_USER_LUA_INIT="x = 1 "'), ("'$x'", 'JITTOP_USER_LUA_INIT="\'\\$x\'"')])
def test_env_for_a_unit_quotes_what_systemd_would_change(sandbox, value, written):
    """systemd.exec(5) has the rules, under EnvironmentFile=."""
    result = sandbox.jittop("env", "--format=plain", env={"LUA_INIT": value})
    assert written in result.stdout.splitlines() and "docker" in result.stderr


@pytest.mark.parametrize("flags, mode, obeyed", [
    (["--light"], "light", {"ALWAYS"}), ([], "full", {"ALWAYS", "FULL"}),
    (["--exact"], "exact", {"ALWAYS", "FULL", "EXACT"})])
def test_a_mode_obeys_its_own_lines_and_those_of_the_lighter_modes(sandbox, flags, mode, obeyed):
    adapter = sandbox.folder / LIBDIR.relative_to(BUILD) / "jittop" / "vm"
    adapter.mkdir(parents=True)
    (adapter / "inject").write_text(
        "default ALWAYS 1\nfull default FULL 1\nexact append EXACT \" \" 1\n")
    (sandbox.folder / "bin").mkdir()
    result = sandbox.execute([shutil.copy(JITTOP, sandbox.folder / "bin"), "env",
                              "--format=plain", *flags])
    assert set(result.stdout.split()) == {f"JITTOP_MODE={mode}", *(f"{x}=1" for x in obeyed)}
    assert ("times slower" in result.stderr) == (mode == "exact")


def test_light_and_exact_exclude_each_other(sandbox):
    result = sandbox.jittop("run", "--light", "--exact", "--", "touch", "ran")
    assert result.returncode == 2 and "choose one" in result.stderr
