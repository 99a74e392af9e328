"""Each fault gets one line with its own cause."""
import os
import signal
import socket
import struct

import pytest

from isolation import isolated
from scripted_host import ScriptedHost
from support import JITTOP
from wire import Stream, frame


def assert_fails(result, status, *phrases):
    assert result.returncode == status, result.stderr
    assert result.stderr.startswith("jittop: ") and result.stderr.count("\n") == 1
    for phrase in phrases:
        assert phrase in result.stderr


def listed(sandbox):
    return [int(row.split()[0]) for row in sandbox.jittop("list").stdout.splitlines()[1:]]


def report_of_fake_agent(sandbox, data):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(sandbox.folder / "fake"))
        listener.listen()
        viewer = sandbox.spawn([JITTOP, "report", "--format=json", "--duration=1h", "./fake"])
        with listener.accept()[0] as connection:
            connection.sendall(data)
            connection.recv(100)
    viewer.stdout, viewer.stderr = viewer.communicate()
    return viewer


@pytest.mark.parametrize("arguments, cause", [
    ("--bogus", "unknown option --bogus"), ("-x", "unknown option -x"),
    ("-p nginx", "give one pid"), ("report -p 1 2", "two targets"),
    ("rpeort x", "is no command"), ("list --light", "does not apply"),
    ("report", "missing"), ("report 1 2", "one word too many"),
    ("run --", "missing"), ("record 1", "--output"), ("diff a", "missing"),
    ("report 1 --format", "needs a value"), ("report --format xml 1", "text, json, csv"),
    ("diff --format csv a b", "text, json"), ("report --sort colour 4194305", "no such column"),
    ("--interval 0", "from 10 ms"), ("--interval -1", "zero or more"),
    ("--interval 5x", "no unit of time"), ("--interval nan", "number"),
    ("--interval 1,000", "thousands or decimals"), ("--interval 2h", "to 60 min"),
    ("--interval 1m30", "give each part a unit"), ("--interval 30s1m", "largest first"),
    ("--interval 1:5", "M:SS"), ("--interval 59m61s", "to 60 min"),
    ("--interval 1:00:01", "to 60 min"), ("--cpu 0.5", "1 to 10000"), ("--cpu 11kHz", "1 to 10000"),
    ("--source no-such-folder", "No such file"), ("list --sort colour", "no such column"),
    ("diff --fail-over 5x a b", "percentage"), ("serve --listen nowhere", "port")])
def test_wrong_usage_is_named(sandbox, arguments, cause):
    assert_fails(sandbox.jittop(*arguments.split()), 2, cause)


@pytest.mark.parametrize("time", ["50ms", "50 MS", "0.05", ".05s", "0,05", "0,050 sec", " 50ms ",
                                  "0m0.05s", "0 min 0 s 50 ms"])
def test_a_time_is_understood_as_people_type_it(sandbox, host, time):
    assert "current" in sandbox.jittop("report", "--format", "TEXT", "--sort", "Rate",
                                       "--duration", time, host.pid).stdout


@pytest.mark.parametrize("time", ["59m60s", "0h 59m 60s", "1:00:00", "60:00"])
def test_the_parts_of_a_time_add_up_to_the_longest_interval(sandbox, host, time):
    assert sandbox.report(f"\t{host.pid} ", "--interval", time)["pid"] == host.pid


def test_a_column_that_the_process_lacks_is_wrong_usage(sandbox, host):
    assert_fails(sandbox.jittop("report", "--sort=colour", host.pid), 2, "no such column")


@pytest.mark.parametrize("target, cause", [
    ("4194305", "there is no process 4194305"), ("9" * 30, "there is no process 999"),
    ("OURS", "has no agent"), ("no-such-name", "no process, file or command called"),
    ("4121 4122", "several pids"), (" ", "is empty"), ("./no/such.sock", "does not exist")])
def test_a_target_that_cannot_be_watched_is_explained(sandbox, target, cause):
    assert_fails(sandbox.jittop(target.replace("OURS", str(os.getpid()))), 1, cause)


def test_a_name_must_match_one_process(sandbox, host):
    assert sandbox.report("SCRIPTED_HOST")["pid"] == host.pid
    other = ScriptedHost(sandbox)
    assert_fails(sandbox.jittop("scripted_host"), 1, "matches 2", str(host.pid), str(other.pid))


@isolated
def test_a_stale_socket_misleads_nobody(sandbox, host):
    host.process.kill()
    host.process.wait()
    assert_fails(sandbox.jittop(host.pid), 1, "stale socket")
    assert_fails(sandbox.jittop(host.socket), 1, "stale socket")
    host.socket.rename(sandbox.sockets / f"{os.getpid()}.sock")
    assert_fails(sandbox.jittop(os.getpid()), 1, "has no agent", "stale")
    assert listed(sandbox) == []


@isolated
def test_a_socket_under_another_pid_is_not_believed(sandbox, host):
    os.link(host.socket, sandbox.sockets / f"{os.getpid()}.sock")
    assert_fails(sandbox.jittop(os.getpid()), 1, "another process")
    assert listed(sandbox) == [host.pid]


def test_a_stopped_process_is_said_not_to_answer(sandbox, host):
    host.process.send_signal(signal.SIGSTOP)
    os.waitpid(host.pid, os.WUNTRACED)
    assert_fails(sandbox.jittop(host.pid), 1, "does not answer")


def test_a_signal_that_comes_with_the_first_sample_is_not_lost(sandbox):
    stream = Stream()
    stream.sample(1)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(sandbox.folder / "fake"))
        listener.listen()
        viewer = sandbox.spawn([JITTOP, "record", "--output=recording", "./fake"])
        with listener.accept()[0] as connection:
            connection.recv(100)
            viewer.send_signal(signal.SIGSTOP)
            os.waitpid(viewer.pid, os.WUNTRACED)
            connection.sendall(stream.data)
            viewer.terminate()
            viewer.send_signal(signal.SIGCONT)
            assert viewer.wait(timeout=60) == 0
    assert sandbox.report("recording")["pid"] == stream.pid


def test_a_newer_protocol_asks_for_an_upgrade(sandbox):
    assert_fails(report_of_fake_agent(sandbox, Stream(protocol=2).data), 1, "newer", "upgrade")


@pytest.mark.parametrize("ending, cause", [
    (frame("cells", cells=[0, 1])[:-1], "cut in the middle"),
    (struct.pack(">I", 2**20 + 1), "limit of 1 MiB"),
    (struct.pack(">I", 150) + b"\xdd\x04\0\0\0" * 30, "malformed"),
    (struct.pack(">I", 101) + b"\x91" * 100 + b"\0", "malformed"),
    (frame("cells", cells=[0, 1, 2**63, 1]), "a cell that no row has"),
    (frame("rows", rows=[[7, ["x"], {}]]), "not declared"),
    (frame("error", message="\x1b[2Jgo away"), "\\x1b[2Jgo away")])
def test_a_bad_frame_ends_the_stream_and_keeps_what_came_before(sandbox, ending, cause):
    stream = Stream()
    stream.sample(1, {("counters", "kept"): 5})
    viewer = report_of_fake_agent(sandbox, stream.data + ending)
    assert_fails(viewer, 1, cause)
    assert '"complete":false' in viewer.stdout and '"name":"kept","value":5' in viewer.stdout


def test_frames_and_fields_of_a_newer_agent_are_skipped(sandbox):
    stream = Stream(future={"a": [1]})
    stream.declare("future", payload=b"\0" * 100)
    stream.row("counters", "new", kind="sketch", colour="red")
    stream.sample(1, {("counters", "new"): 5}, last=True, extra=1.5)
    viewer = report_of_fake_agent(sandbox, stream.data)
    assert viewer.returncode == 0 and '"name":"new","value":5' in viewer.stdout


def test_a_full_disk_is_an_error(sandbox, host):
    result = sandbox.execute(["sh", "-c", f"{JITTOP} report {host.pid} >/dev/full"])
    assert_fails(result, 1, "No space left")
