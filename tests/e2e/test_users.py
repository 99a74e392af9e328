"""Who may reach an agent. These need root, to be other users and to make namespaces."""
import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from scripted_host import STATIC_HOST, ScriptedHost, script
from support import JITTOP
from users import ALICE, BOB, as_user, needs_root

pytestmark = needs_root


@pytest.fixture(autouse=True)
def programs_for_everyone(sandbox):
    sandbox.folder.chmod(0o1777)
    for program in (JITTOP, STATIC_HOST):
        shutil.copy(program, sandbox.folder)


def scripted_host_of(sandbox, user, **options):
    return ScriptedHost(sandbox, command=[*as_user(user), "./scripted_host_static"], **options)


def test_another_user_is_told_that_it_has_no_permission(sandbox):
    host = scripted_host_of(sandbox, ALICE)
    for target in (host.pid, host.socket):
        result = sandbox.execute([*as_user(BOB), "./jittop", "report", target])
        assert result.returncode == 1 and "no permission" in result.stderr


def test_another_user_gets_nothing_even_where_the_modes_let_it_connect(sandbox):
    host = scripted_host_of(sandbox, ALICE)
    sandbox.sockets.chmod(0o755)
    host.socket.chmod(0o666)
    client = ("import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
              "print(s.recv(100))")
    result = sandbox.execute([*as_user(BOB), sys.executable, "-c", client, host.socket])
    assert result.stdout == "b''\n"


def test_another_user_cannot_pose_as_an_agent(sandbox):
    impostor = scripted_host_of(sandbox, BOB)
    sandbox.sockets.chmod(0o755)
    impostor.socket.chmod(0o666)
    refused = sandbox.execute([*as_user(ALICE), "./jittop", "report", impostor.socket])
    assert refused.returncode == 1 and "not trusted" in refused.stderr
    assert "Test VM" not in sandbox.execute([*as_user(ALICE), "./jittop", "list"]).stdout


@pytest.mark.parametrize("owner, mode, error", [(BOB, 0o1777, errno.EPERM),
                                                (ALICE, 0o500, errno.EACCES)])
def test_a_folder_that_is_someone_elses_or_read_only_gives_an_error(sandbox, owner, mode, error):
    sandbox.sockets.mkdir()
    os.chown(sandbox.sockets, owner, owner)
    sandbox.sockets.chmod(mode)
    host = scripted_host_of(sandbox, ALICE, start=False)
    assert host.ask("start", "Test VM") == -error
    host.finish()


def test_root_attaches_to_anyones_process(sandbox):
    host = scripted_host_of(sandbox, ALICE)
    assert host.report()["pid"] == host.pid


def test_root_attaches_by_the_outside_pid_across_namespaces(sandbox):
    inside = 'mount -t tmpfs none /tmp && exec /proc/self/fd/9'
    wrapper = ScriptedHost(sandbox, env={"JITTOP_DIR": ""}, command=[
        "unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
        f"exec 9<scripted_host_static && {inside}"])
    wrapper("add", 3, "counter", "inside")
    pid = int(Path(f"/proc/{wrapper.pid}/task/{wrapper.pid}/children").read_text())
    result = sandbox.jittop("report", "--format=json", pid)
    report = json.loads(result.stdout)
    assert (report["pid"], report["tables"]["counters"][0]["value"]) == (pid, 3)


def test_run_follows_a_command_that_becomes_another_user(sandbox):
    result = sandbox.run([*as_user(ALICE), "./scripted_host_static", "quiet"],
                         input=script(("add", 1, "counter", "dropped")))
    assert result.reports[0]["tables"]["counters"][0]["name"] == "dropped"
