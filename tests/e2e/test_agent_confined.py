"""Hosts with a limit on their address space, or a seccomp filter."""
import os
import re
from pathlib import Path

import pytest

from scripted_host import SCRIPTED_HOST, ScriptedHost
from support import BUILD, SANITIZE, by_name, sanitizer_preload
from wire import Client

LIMITED = ["prlimit", f"--as={2**32}", SCRIPTED_HOST]
FILTERED = [BUILD / "bin" / "forbid_io_uring", SCRIPTED_HOST]


def megabytes(host):
    status = Path(f"/proc/{host.pid}/status").read_text()
    return int(re.search(r"VmSize:\s*(\d+)", status)[1]) / 1024


def watch_to_the_end(host):
    """Returns the host's address space while it is watched."""
    host("many", 30_000, 2, "table")
    clients = [Client(host.socket, interval=10) for _ in range(3)]
    for client in clients:
        assert client.sample() and client.sample()
    size = megabytes(host)
    clients[0].close()
    host("add", 5, "counter", "late")
    assert by_name(host.report("--cpu=0"), "counters", "value") == {"late": 5}
    host.process.stdin.write("exit\t0\n")
    host.process.stdin.flush()
    while not clients[1].sample().get("last"):
        pass
    assert clients[1].values("counters") == {"late": 5}
    assert set(clients[1].values("table").values()) == {2}
    host.finish()
    return size


if not SANITIZE:  # whose shadow memory is terabytes of address space
    @pytest.mark.parametrize("command, most", [([SCRIPTED_HOST], 90), (LIMITED, 20)])
    def test_the_agent_takes_little_address_space(sandbox, command, most):
        host = ScriptedHost(sandbox, start=False, command=["prlimit", f"--stack={2**23}", *command])
        host("add", 0, "tally", "table", "row 0")
        alone = megabytes(host)
        host("start", "Test VM")
        assert megabytes(host) - alone < 12
        assert watch_to_the_end(host) - alone < most


def test_a_filter_that_kills_for_io_uring_does_not_kill_the_host(sandbox):
    newer = os.environ.get("JITTOP_TEST_LIBUV")  # a folder with libuv 1.45 or later
    host = ScriptedHost(sandbox, command=FILTERED, env=newer and {"LD_LIBRARY_PATH": newer})
    assert not newer or newer in Path(f"/proc/{host.pid}/maps").read_text()
    watch_to_the_end(host)


def test_under_run_the_host_gets_no_descriptor_of_libuvs(sandbox):
    program = ["luajit", "-e", "os.execute('ls /proc/$PPID/fd')"]
    watched = sandbox.run(program, env=sanitizer_preload())
    assert watched.stdout == sandbox.execute(program).stdout
    assert "traces compiled" in by_name(watched.reports[0], "counters")
