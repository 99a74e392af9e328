"""The host comes first: whatever it does, its output and its exit status stay its own."""
import errno
import os

import pytest

from scripted_host import AS_COUNTERS, STATIC_HOST, ScriptedHost
from support import BUILD, LIBDIR, SANITIZE, by_name, wait_for
from wire import Client

HAZARDS = """forks_while_threads_register forks_and_execs closes_all_before_a_viewer
    closes_all_after_a_viewer daemonises has_standard_streams_closed has_no_descriptor_free
    uses_libuv_after_a_viewer uses_libuv_before_a_viewer exits_from_a_thread
    starts_and_stops_twice waits_for_signals relies_on_errno forks_under_a_low_limit""".split()
if not SANITIZE:  # whose own allocator cannot be left by a signal handler
    HAZARDS.append("exits_from_a_handler_within_malloc")


def behaviour(sandbox, program, hazard, attach):
    folder = sandbox.folder / program
    folder.mkdir()
    process = sandbox.spawn([BUILD / "bin" / program, hazard], cwd=folder)
    output = ""
    for line in process.stdout:
        output += line
        if line.endswith("attach\n"):
            attach(process.pid)
            process.stdin.write("\n")
            process.stdin.flush()
    files = {path.name: path.read_text() for path in folder.iterdir()}
    return process.wait(), output, process.stderr.read(), files


@pytest.mark.parametrize("hazard", HAZARDS)
def test_a_host_behaves_as_it_does_without_the_agent(sandbox, hazard):
    viewers = []

    def attach(pid):
        viewers.append(Client(sandbox.sockets / f"{pid}.sock"))
        if hazard == "has_no_descriptor_free" and len(viewers) == 1:
            assert "too few free file descriptors" in viewers[0].next_frame()["message"]
        else:
            assert viewers[-1].sample() and viewers[-1].values("counters")["answer"] == 42

    alone = behaviour(sandbox, "hazards_alone", hazard, lambda pid: None)
    assert alone[0] == (7 if hazard == "exits_from_a_thread" else 0)
    assert behaviour(sandbox, "hazards", hazard, attach) == alone
    assert viewers and not list(sandbox.sockets.iterdir())


def test_a_forked_child_is_silent_until_it_starts_and_counts_from_the_fork(sandbox, host):
    host("add", 100, "counter", "events")
    host("set", 7, "gauge", "level")
    host("code_add", "DFG", 64)
    host("bind", AS_COUNTERS, 8, None, "bound")
    host("bump", 0, 50)
    viewer = Client(host.socket)
    viewer.sample()

    child = host.ask("fork")
    host("add", 1, "counter", "events")
    host("bump", 0, 2)
    assert list(sandbox.sockets.iterdir()) == [host.socket]
    host("start", "Child VM")
    report = sandbox.report(child)
    assert (report["vm"], report["parent"]) == ("Child VM", host.pid)
    assert by_name(report, "counters", "value") == {"events": 1, "bound": 2, "level": 7}
    assert by_name(report, "code", "bytes") == {"DFG": 64}
    listed = [line.split()[0] for line in sandbox.jittop("list").stdout.splitlines()]
    assert (listed.count(str(host.pid)), listed.count(str(child))) == (1, 1)

    host("exit", 0)
    assert list(sandbox.sockets.iterdir()) == [host.socket]
    assert by_name(host.report(), "counters", "value") == {"events": 100, "bound": 50, "level": 7}
    assert viewer.sample()


def test_a_forked_child_has_nothing_of_what_other_threads_counted_during_the_fork(sandbox, host):
    host("bind", AS_COUNTERS, 8, None, "bound")
    host("spin", 0, "counter", "part")
    wait_for(lambda: min(by_name(host.report(), "counters", "value").values()) > 0)
    for _ in range(10):
        child = host.ask("fork")
        host("start", "Child")
        assert by_name(sandbox.report(child), "counters", "value") == {"bound": 0, "part": 0}
        assert host.ask("exit", 0) == 0


def test_a_child_does_not_hide_its_parents_death_from_a_viewer(host):
    viewer = Client(host.socket, interval=60_000)
    viewer.sample()
    host.ask("fork")
    host.process.kill()
    wait_for(lambda: viewer.sample() is None)
    host.process.stdin.close()


def test_after_an_exec_the_same_pid_starts_afresh(host):
    host("add", 1, "counter", "before")
    host("exec")
    host("start", "New VM")
    assert (host.report()["vm"], host.report()["tables"]["counters"]) == ("New VM", [])


def test_a_second_copy_of_the_library_leaves_the_live_socket_alone(sandbox):
    host = ScriptedHost(sandbox, command=[STATIC_HOST])
    assert host.ask("second", LIBDIR / "libjittop.so") == -errno.EADDRINUSE
    assert host.report()["vm"] == "Test VM"
    host.finish()


def test_a_deleted_socket_comes_back_with_its_folder(sandbox, host):
    for _ in ("before any viewer", "after one"):
        host.socket.unlink()
        sandbox.sockets.rmdir()
        wait_for(lambda: sandbox.jittop("report", host.pid).returncode == 0)
    assert oct(sandbox.sockets.stat().st_mode & 0o777) == "0o700"
    assert oct(host.socket.stat().st_mode & 0o777) == "0o600"


@pytest.mark.parametrize("folder, error", [
    ("missing/parent", errno.ENOENT), ("link", errno.ELOOP), ("link/", errno.ELOOP),
    ("file", errno.ENOTDIR), ("open", errno.EPERM), ("x" * 120, errno.ENAMETOOLONG)])
def test_a_bad_folder_gives_an_error_code_and_nothing_else(sandbox, folder, error):
    (sandbox.folder / "link").symlink_to(sandbox.folder)
    (sandbox.folder / "file").touch()
    (sandbox.folder / "open").mkdir()
    (sandbox.folder / "open").chmod(0o777)
    host = ScriptedHost(sandbox, start=False, env={"JITTOP_DIR": f"{sandbox.folder}/{folder}"})
    assert host.ask("start", "Test VM") == -error
    host("add", 1, "counter", "still works")
    wait_for(lambda: SANITIZE or len(host.threads()) == 1)
    host.finish()


def test_a_relative_folder_is_found(sandbox):
    host = ScriptedHost(sandbox, env={"JITTOP_DIR": "elsewhere/"})
    assert (sandbox.folder / "elsewhere" / f"{host.pid}.sock").exists()
    assert host.report()["pid"] == host.pid


def test_a_long_label_is_cut_between_characters_and_marked(host):
    host("add", 1, "counter", "x" * 1024)
    host("add", 2, "counter", "é" * 2000)
    assert by_name(host.report(), "counters", "value") == {"x" * 1024: 1, "é" * 510 + "…": 2}


def test_rows_past_a_million_go_to_an_overflow_row(sandbox, host):
    host("many", 1_000_500, 2, "table")
    host("threads", 100_000, "counter", "one too many")
    text = sandbox.jittop("report", "--filter=overflow", host.pid).stdout
    assert "(overflow) 1,000 " in " ".join(text.split()) and "1,000,000 rows" in text
    counters = by_name(host.report("--filter=overflow"), "counters", "value")
    assert counters == {"(overflow)": 2 * 4 * 100_000}


def test_no_frame_is_over_a_mebibyte(host):
    host("many", 150_000, 2**63, "table")
    client = Client(host.socket)
    client.sample()
    assert client.largest <= 2**20 and set(client.values("table").values()) == {2**63}


def test_tables_past_a_thousand_are_summed(host):
    host("many", 1010, 3)
    assert by_name(host.report(), "jittop.overflow", "count") == {"(overflow)": 30}


def test_rules_past_the_limit_or_without_an_id_are_refused(host):
    assert host.ask("rule", None, "counters", None, "message") == -errno.EINVAL
    answers = [host.ask("rule", number, "counters", None, "message", None, 1e9)
               for number in range(257)]
    assert answers == [0] * 256 + [-errno.ENOSPC]
    assert host.report()["findings"] == []


def test_without_memory_only_the_new_rows_names_are_lost(sandbox):
    host = ScriptedHost(sandbox, command=[STATIC_HOST])
    host("add", 1, "tally", "table", "early")
    host("bind", AS_COUNTERS, 4, None)
    host("starve", 1)
    host("many", 5000, 2, "table")
    host("bind", AS_COUNTERS, 8, None, "bound")
    host("bump", 0, 11)
    host("describe", "table", None, 0, "help")
    assert "out of memory" in sandbox.jittop("report", host.pid).stderr
    host("starve", 0)
    report = host.report()
    counts = by_name(report, "table", "count")
    assert sum(counts.values()) == 10_001 and counts["(overflow)"] > 0 and counts["early"] == 1
    assert sum(by_name(report, "counters", "value").values()) == 11
    host.finish()


def test_libuv_is_untouched_until_a_viewer_comes(host):
    assert sorted(os.listdir(f"/proc/{host.pid}/fd")) == ["0", "1", "2"]
