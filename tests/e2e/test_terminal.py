"""What the dashboard does to a terminal, and `run` under it."""
import os
import re
import signal

import pytest

from scripted_host import SCRIPTED_HOST, script
from screens import lacks, lines, shows
from support import JITTOP, has_ended, wait_for, words


def start(sandbox, terminal, *arguments, **options):
    """Returns the pid of jittop."""
    line = " ".join(words([JITTOP, *arguments]))
    terminal.open(f"stty -g >before; sh -c 'echo $$ >pid; exec \"$@\"' sh {line}", **options)
    terminal.wait_for("1 Overview")
    return int((sandbox.folder / "pid").read_text())


def assert_sane(terminal, status):
    terminal.enter('echo "status $?"; stty -g | cmp - before && echo same modes')
    terminal.wait_for(shows(f"status {status}", "same modes"))
    flags = "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"
    assert terminal.tmux("display", "-p", flags) == "0 0 1\n"


@pytest.mark.parametrize("ending, status", [("q", 0), ("F10", 0), ("C-c", 130), (None, 143)])
def test_every_way_out_leaves_the_terminal_sane(sandbox, terminal, host, ending, status):
    pid = start(sandbox, terminal, host.pid)
    terminal.press(ending) if ending else os.kill(pid, signal.SIGTERM)
    assert_sane(terminal, status)
    host.finish()


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(sandbox, terminal, host):
    start(sandbox, terminal, host.pid)
    terminal.press("C-z")
    assert_sane(terminal, 148)
    terminal.enter("fg")
    terminal.wait_for("1 Overview")
    terminal.press("4")
    terminal.wait_for("does not count executions")


@pytest.mark.parametrize("prefix", ["", "trap '' HUP; "])
def test_a_closed_terminal_ends_the_viewer(sandbox, terminal, host, prefix):
    terminal.open(f"sh -c \"{prefix}echo \\$\\$ >pid; exec {JITTOP} {host.pid}\"",
                  env={"LSAN_OPTIONS": "detect_leaks=0"})  # see Terminal.close
    terminal.wait_for("1 Overview")
    terminal.hang_up()
    wait_for(lambda: has_ended(int((sandbox.folder / "pid").read_text())))


def test_every_view_survives_any_size_and_never_cuts_a_number(sandbox, terminal, host):
    host("add", 123_456_789, "exit", "op_add", "BadType", "inner:1 <- outer:2", "outer")
    host("code_add", "DFG", 987_654_321)
    start(sandbox, terminal, "--interval=50ms", host.pid)
    for size in ((1, 1), (2, 30), (200, 2), (9, 5), (25, 9), (40, 13)):
        terminal.resize(*size)
        terminal.press(*"2 4 5 6 7 8 ? 1 Down Enter 3 Enter Enter 3".split())
        if size[0] == 25:
            terminal.wait_for(shows("op_add 123,456,789"), lambda screen: set(
                re.findall(r"123[\d,]*", screen.partition("\n")[2])) == {"123,456,789"})
    terminal.resize(80, 24)
    terminal.wait_for(shows("op_add 123,456,789"), "7 Tables")


def test_a_hosts_text_cannot_break_the_screen(sandbox, terminal, host):
    for count, label in enumerate([b"\x1b[2J\x1b]0;x\x07", b"a\nb\tc\xff", "日本語のラベル".encode(),
                                   "e\u0301\u202e\x9b".encode(), "広".encode() * 300], 1):
        host("add", 1000 + count, "counter", label)

    def numbers_line_up(screen):
        cells = re.sub("[日本語のラベル広]", "..", screen).replace("\u0301", "").splitlines()
        return len({line.index("1,00") for line in cells if "1,00" in line}) == 1

    start(sandbox, terminal, host.pid)
    terminal.press("5")
    terminal.wait_for("AVG RATE", "1,005", numbers_line_up, shows(
        "e\u0301\\u202e\\u009b 1,004", "日本語のラベル 1,003", "a\\nb\\tc\\xff 1,002",
        "\\x1b[2J\\x1b]0;x\\x07 1,001"))


def test_outside_utf8_the_screen_is_ascii_and_no_color_is_obeyed(sandbox, terminal, host):
    host("code_add", "héllo", 100)
    start(sandbox, terminal, host.pid, env={"LANG": "C", "NO_COLOR": "1"})
    terminal.wait_for("h\\u00e9llo", "quit", str.isascii)
    assert not re.search(r"\x1b\[(\d+;)*3[0-7]m", terminal.screen("-e"))


def test_a_terminal_that_cannot_do_it_is_named(terminal, host):
    terminal.open(f"TERM=dumb {JITTOP} {host.pid}; echo status $?")
    terminal.wait_for('"dumb"', "status 1")


def command(sandbox, text):
    (sandbox.folder / "script").write_text(script(("code_add", "DFG", 2048)))
    (sandbox.folder / "command").write_text(f"{SCRIPTED_HOST} quiet <script\n{text}\n")
    return "run -- sh command"


# Without `true`, the status would be that of the last sleep, which Ctrl-C may have ended.
WAIT = "until [ -e go ]; do sleep 0.02; done; true"


def test_output_is_kept_off_the_dashboard_and_printed_afterwards(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, "seq 1500; echo error >&2; exit 3"))
    terminal.wait_for("ended with status 3", shows("DFG 2.00 KB"), lacks("error"))
    terminal.press("9")
    terminal.wait_for(shows("1499", "1500", "error"))
    terminal.press("q")
    assert_sane(terminal, 3)
    printed = lines(terminal.screen("-S", "-"))
    first = printed.index("1")
    assert printed[first:first + 1501] == [*map(str, range(1, 1501)), "error"]


def test_q_goes_on_as_batch(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, f"echo early; {WAIT}; echo late"))
    terminal.wait_for("DFG")
    terminal.press("q")
    terminal.wait_for(shows("early"))
    (sandbox.folder / "go").touch()
    assert_sane(terminal, 0)
    assert shows("early", "late", "Process")(terminal.screen("-S", "-"))


def test_a_reset_in_the_dashboard_leaves_the_report_whole(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, "").replace("run", "run --output report"))
    terminal.wait_for("ended with status 0", shows("DFG 2.00 KB"))
    terminal.press("r")
    terminal.wait_for("Since your reset", lacks("2.00 KB"))
    terminal.press("q")
    assert_sane(terminal, 0)
    assert shows("DFG 2,048 2.00 KB")((sandbox.folder / "report").read_text())


def test_ctrl_c_reaches_the_command_once(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, f"trap 'echo caught >>log' INT; touch log; {WAIT}"))
    wait_for((sandbox.folder / "log").exists)
    terminal.press("C-c")
    terminal.wait_for(lacks("1 Overview"))
    (sandbox.folder / "go").touch()
    assert_sane(terminal, 0)
    assert (sandbox.folder / "log").read_text() == "caught\n"


def test_redirections_are_kept_under_the_dashboard(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, "wc -l"), "<script >counted")
    terminal.wait_for("ended with status 0")
    assert (sandbox.folder / "counted").read_text() == "2\n"


def test_what_a_process_left_behind_writes_is_not_lost(sandbox, terminal):
    start(sandbox, terminal, command(sandbox, f"({WAIT}; echo straggler) &"))
    terminal.wait_for("ended with status 0")
    terminal.press("q")
    assert_sane(terminal, 0)
    (sandbox.folder / "go").touch()
    terminal.wait_for("straggler")


def test_without_an_agent_the_dashboard_gives_way(terminal):
    terminal.open([JITTOP, "run", "--", "echo", "hello"])
    terminal.wait_for(shows("hello", "jittop: no agent appeared"))
