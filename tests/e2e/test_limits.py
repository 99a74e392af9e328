"""At the limits of descriptors, queues and readers, nothing is lost in silence."""
import http.client
import json
import re
import signal
import socket

import pytest

from isolation import isolated
from scripted_host import SCRIPTED_HOST, ScriptedHost, script
from support import JITTOP, by_name, has_ended, wait_for

HOSTS = 70


def limited(flag, *arguments):
    return ["sh", "-c", f'ulimit {flag} 64; exec "$@"', "sh", JITTOP, *arguments]


def serve(sandbox, command):
    server = sandbox.spawn([*command, "serve", "--listen=127.0.0.1:0"])
    return server, int(re.search(r":(\d+)/metrics", server.stderr.readline())[1])


def ask(port, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, "/metrics")
    return connection.getresponse()


def served(port):
    return len(set(re.findall(r'pid="(\d+)"', ask(port).read().decode())))


def missing(text):
    return int(re.search(r"(\d+) processes are missing", text)[1])


@isolated
def test_list_and_serve_keep_every_agent_or_say_how_many_are_missing(sandbox):
    for _ in range(HOSTS):
        ScriptedHost(sandbox)
    assert sandbox.execute(limited("-Sn", "list")).stdout.count("Test VM") == HOSTS
    assert served(serve(sandbox, limited("-Sn"))[1]) == HOSTS

    result = sandbox.execute(limited("-n", "list"))
    shown = result.stdout.count("Test VM")
    assert result.returncode == 1 and 0 < shown < HOSTS
    assert shown + missing(result.stderr) == HOSTS
    server, port = serve(sandbox, limited("-n"))
    assert served(port) + missing(server.stderr.readline()) == HOSTS


def test_idle_connections_do_not_stop_a_scrape(sandbox, host):
    _, port = serve(sandbox, [JITTOP])
    idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(600)]
    assert served(port) == 1
    for each in idle:
        each.close()
    refused = ask(port, "POST")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, HEAD")


def many_hosts(sandbox, count):
    """A command that starts so many agents, one after another, once it has read a line."""
    (sandbox.folder / "script").write_text(script(("add", 1, "counter", "events")))
    return ["sh", "-c", f"echo $$; read line; for i in $(seq {count}); do "
            f"{SCRIPTED_HOST} quiet <script; done"]


def run_while_stopped(sandbox, command):
    run = sandbox.spawn(command)
    pid = int(run.stdout.readline())
    run.send_signal(signal.SIGSTOP)
    run.stdin.close()
    wait_for(lambda: has_ended(pid))
    run.send_signal(signal.SIGCONT)
    reports, said = run.stdout.read().splitlines(), run.stderr.read()
    assert run.wait() == 0
    return len(reports), said


def test_run_keeps_more_waiting_agents_than_it_has_descriptors(sandbox):
    command = limited("-n", "run", "--format=json", "--output=-", *many_hosts(sandbox, 150))
    assert run_while_stopped(sandbox, command) == (150, "")


def test_a_stopped_run_says_how_many_agents_its_queue_turned_away(sandbox):
    """A network namespace of its own has its own limit on the queue."""
    isolate = ["unshare", "--map-root-user", "--net", "sh", "-c",
               'echo 8 >/proc/sys/net/core/somaxconn && exec "$@"', "sh"]
    if sandbox.execute([*isolate, "true"]).returncode != 0:
        pytest.skip("this machine allows no network namespace")
    kept, said = run_while_stopped(sandbox, [*isolate, JITTOP, "run", "--format=json",
                                             "--output=-", *many_hosts(sandbox, 30)])
    assert kept < 30 and f"the report lacks {30 - kept} of the processes" in said


def test_a_reader_that_is_slow_stalls_nobody_and_loses_nothing(sandbox):
    (sandbox.folder / "script").write_text(script(("many", 30000, 1, "table")))
    command = f"for i in 1 2 3; do {SCRIPTED_HOST} quiet <script; done; touch finished"
    run = sandbox.spawn([JITTOP, "run", "--record=-", "--output=report", "sh", "-c", command],
                        errors=None)
    wait_for((sandbox.folder / "finished").exists)
    (sandbox.folder / "recording").write_bytes(run.stdout.read())
    assert run.wait() == 0
    result = sandbox.jittop("report", "--format=json", "recording")
    reports = list(map(json.loads, result.stdout.splitlines()))
    assert result.stderr == "" and [each["complete"] for each in reports] == [True] * 3
    assert [len(by_name(each, "table")) for each in reports] == [30000] * 3
