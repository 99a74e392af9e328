"""The agent's side of the socket, read by a client that knows only docs/protocol.md."""
import json
import random
import signal
import socket
import struct
import time

import pytest

from scripted_host import AS_COUNTERS, ScriptedHost
from support import JITTOP, SANITIZE, by_name, wait_for
from wire import Client, frame


def read_until(client, condition):
    assert any(client.sample() and condition() for _ in range(10_000))


def test_the_stream_begins_with_a_hello_and_the_full_totals(host):
    host("add", 5, "counter", "blocks")
    host("code_add", "DFG", 2048, 2)
    client = Client(host.socket)
    sample = client.sample()
    hello = client.frames[0]
    assert (hello["type"], hello["protocol"], hello["pid"]) == ("hello", 1, host.pid)
    assert hello["started"] < sample["time"] < time.monotonic_ns()
    assert (client.values("counters"), client.values("code")) == ({"blocks": 5}, {"DFG": 4096})


def test_only_what_changed_is_sent_again(host):
    host("many", 5000, 1, "table")
    client = Client(host.socket, interval=10)
    client.sample()
    host("add", 7, "tally", "table", "row 4000")
    read_until(client, lambda: client.values("table")["row 4000"] == 8)
    assert {each["type"] for each in client.frames} == {"cells", "sample"}
    changes = sum(len(each.get("cells", [])) for each in client.frames) // 2
    assert changes <= 1 + len(client.values("process"))


def test_the_last_sample_has_the_final_values_and_the_socket_goes(host):
    client = Client(host.socket, interval=60_000)
    client.sample()
    host("add", 9, "counter", "late")
    host.finish()
    while not client.sample().get("last"):
        pass
    assert client.values("counters") == {"late": 9}
    assert client.sample() is None and not host.socket.exists()


def test_frames_and_fields_that_the_agent_does_not_know_are_skipped(host):
    client = Client(host.socket, interval=60_000)
    client.sample()
    client.socket.sendall(frame("future", x=[1]) + frame("interval", milliseconds=10, more={}))
    assert all(client.sample() for _ in range(20))


@pytest.mark.parametrize("rubbish, cause", [
    (b"GET / HTTP/1.1\r\n\r\n", "too large"),
    (struct.pack(">I", 5) + b"\xdd\x04\0\0\0", "malformed"),
    (struct.pack(">I", 1) + b"\x01", "malformed")])
def test_rubbish_ends_only_that_connection(host, rubbish, cause):
    other, client = Client(host.socket, interval=10), Client(host.socket, interval=60_000)
    client.sample()
    client.socket.sendall(rubbish)
    while client.sample():
        pass
    assert cause in client.frames[-1]["message"]
    host("add", 1, "counter", "after")
    read_until(other, lambda: other.values("counters") == {"after": 1})
    other.close()
    host.finish()


def test_the_seventeenth_viewer_is_told_why(sandbox, host):
    clients = [Client(host.socket) for _ in range(16)]
    assert all(client.sample() for client in clients)
    refused = sandbox.jittop("report", host.pid)
    assert refused.returncode == 1 and "16 viewers" in refused.stderr
    clients.pop().close()
    wait_for(lambda: sandbox.jittop("report", host.pid).returncode == 0)


def test_a_thousand_viewers_that_come_and_go_leave_nothing_behind(host):
    def visit(times):
        for number in range(times):
            client = Client(host.socket)
            if number % 2:
                client.next_frame()
            client.close()
        wait_for(lambda: Client(host.socket).sample())

    host("many", 2000, 1, "table")
    first = Client(host.socket, interval=60_000)
    first.sample()
    descriptors = host.descriptors()
    visit(200)
    memory = host.anonymous_kilobytes()
    visit(1000)
    wait_for(lambda: host.descriptors() == descriptors)
    assert SANITIZE or host.anonymous_kilobytes() - memory < 512  # a sanitizer keeps what is freed
    host.finish()


def test_a_viewer_that_stops_reading_costs_nothing_and_loses_nothing(host):
    host("many", 30_000, 1, "table")
    stalled, witness = Client(host.socket, interval=10), Client(host.socket, interval=10)
    stalled.sample()
    last = next(cell for _, labels, cell in stalled.rows if labels == ("row 29999",))
    for turn in range(2, 42):
        host("many", 30_000, 1, "table")
        read_until(witness, lambda: witness.cells[last] == turn)
        if turn == 10:
            memory = host.anonymous_kilobytes()
    assert SANITIZE or host.anonymous_kilobytes() - memory < 512
    read_until(stalled, lambda: set(stalled.values("table").values()) == {41})


def test_a_viewer_that_dies_in_the_middle_of_a_write_does_no_harm(host):
    host("many", 100_000, 1, "table")
    for _ in range(5):
        client = Client(host.socket)
        client.input.read(100_000)
        client.close()
    assert sum(by_name(host.report(), "table", "count").values()) == 100_000
    host.finish()


def test_a_stuck_viewer_does_not_keep_the_host_from_exiting(host):
    host("many", 100_000, 1, "table")
    stuck = socket.socket(socket.AF_UNIX)
    stuck.connect(str(host.socket))
    stuck.recv(1)
    host.finish()


def test_a_reset_reaches_rows_that_are_made_during_a_sample(host):
    host("many", 30_000, 1, "table")  # so that a sample takes a while
    client = Client(host.socket, interval=10)
    for turn in range(1, 41):  # bursts of every length, so that some end within a sample
        for number in range(turn):
            host("add", 100, "counter", f"{turn}.{number}")
            host("reset")
        now = time.monotonic_ns()
        while client.sample()["time"] < now:
            pass
        client.sample()  # the one before may have listed its rows earlier
        assert client.values("counters")[f"{turn}.{number}"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_totals_equal_the_hosts_under_any_mix_of_events(sandbox, seed):
    chance = random.Random(seed)
    host = ScriptedHost(sandbox)
    host("bind", AS_COUNTERS, 4, None, "narrow")
    expected = {"narrow": 0}
    recording = sandbox.folder / "recording"
    viewer = sandbox.spawn([JITTOP, "record", "--interval=10ms", "--output", recording, host.pid])
    wait_for(lambda: recording.exists() and recording.stat().st_size > 100)

    for _ in range(250):
        event = chance.choices(["count", "register", "wrap", "reset", "stall", "reconnect"],
                               [50, 20, 4, 3, 6, 3])[0]
        if event in ("count", "register"):
            name = f"c{chance.randrange(len(expected)) if event == 'count' else len(expected)}"
            amount = chance.randrange(2 ** chance.randrange(1, 50))
            host("add", amount, "counter", name)
            expected[name] = expected.get(name, 0) + amount
        elif event == "wrap":
            amount = chance.randrange(2**32)
            host("bump", 0, amount)
            expected["narrow"] += amount
        elif event == "reset":
            host("reset")
            expected = dict.fromkeys(expected, 0)
        elif event == "stall":
            viewer.send_signal(chance.choice([signal.SIGSTOP, signal.SIGCONT]))
        if event in ("wrap", "reconnect"):
            assert by_name(host.report(), "counters", "value") == expected

    viewer.send_signal(signal.SIGCONT)
    size = recording.stat().st_size
    wait_for(lambda: recording.stat().st_size > size)
    host.finish()
    assert viewer.wait() == 0
    report = json.loads(sandbox.jittop("report", "--format=json", recording).stdout)
    assert report["complete"] and by_name(report, "counters", "value") == expected
