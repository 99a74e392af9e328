"""A command on a terminal behaves the same alone, under `run --batch` and under the dashboard."""
import os
import shlex
import signal
import sys

import pytest

from screens import lacks, shows
from scripted_host import SCRIPTED_HOST, script
from support import JITTOP, has_ended, wait_for

BATCH, DASHBOARD = f"{JITTOP} run --batch --output report --", f"{JITTOP} run --output report --"
EVERY_WAY = pytest.mark.parametrize("prefix", ["", BATCH, DASHBOARD],
                                    ids=["alone", "batch", "dashboard"])
WAIT = "until [ -e go ]; do sleep 0.02; done"


def python(text):
    return shlex.join([sys.executable, "-c", text])


def start(sandbox, terminal, prefix, text):
    """Runs a shell script, and returns its pid."""
    (sandbox.folder / "command").write_text(f"echo $$ >pid.new; mv pid.new pid\n{text}\n")
    terminal.open(f"stty -g >before; {prefix} sh command")
    wait_for((sandbox.folder / "pid").exists)
    return int((sandbox.folder / "pid").read_text())


def assert_ends(terminal, status):
    terminal.enter('echo "status $?"; stty -g | cmp - before && echo same modes')
    terminal.wait_for(shows(f"status {status}", "same modes"))


@EVERY_WAY
def test_ctrl_c_ends_a_scripts_loop(sandbox, terminal, prefix):
    (sandbox.folder / "loop").write_text(
        f"for i in 1 2; do {prefix} sh -c 'echo >>rounds; exec sleep 600'; done")
    terminal.open("stty -g >before; bash loop")
    wait_for((sandbox.folder / "rounds").exists)
    terminal.press("C-c")
    assert_ends(terminal, 130)
    assert (sandbox.folder / "rounds").read_text() == "\n"


@EVERY_WAY
def test_ctrl_z_stops_the_command_and_bg_lets_it_finish(sandbox, terminal, prefix):
    start(sandbox, terminal, prefix, "exec " + python(
        "import os, time\nopen('ready', 'w')\n"
        "while not os.path.exists('go'): time.sleep(0.02)\nprint('fini' + 'shed'); exit(7)"))
    wait_for((sandbox.folder / "ready").exists)
    terminal.press("C-z")
    assert_ends(terminal, 148)
    # After any command but a builtin, the shell would forget a job that has ended.
    terminal.enter("bg; : >go; wait %1")
    terminal.wait_for("finished")
    assert_ends(terminal, 7)


def test_fg_brings_the_dashboard_back(sandbox, terminal):
    start(sandbox, terminal, DASHBOARD, "exec sleep 600")
    terminal.wait_for("1 Overview")
    terminal.press("C-z")
    assert_ends(terminal, 148)
    terminal.enter("bg")
    terminal.enter("fg")
    terminal.wait_for("1 Overview")
    terminal.press("C-c")
    assert_ends(terminal, 130)


def test_a_command_goes_on_printing_while_jittop_alone_is_stopped(sandbox, terminal):
    start(sandbox, terminal, DASHBOARD, f"{WAIT}; seq 50000; touch done")
    terminal.wait_for("1 Overview")
    shell = terminal.tmux("display", "-p", "#{pane_pid}").strip()
    with open(f"/proc/{shell}/task/{shell}/children") as children:
        os.kill(int(children.read()), signal.SIGSTOP)
    (sandbox.folder / "go").touch()
    wait_for((sandbox.folder / "done").exists)
    terminal.enter("fg")
    terminal.wait_for(shows("49999", "50000"))
    assert [line for line in terminal.screen("-S-1000").split() if line.isdigit()][-900:] == [
        str(number) for number in range(49101, 50001)]


@EVERY_WAY
def test_a_command_that_ignores_ctrl_z_goes_on(sandbox, terminal, prefix):
    start(sandbox, terminal, prefix, "exec " + python(
        "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])\n"
        "open('ready', 'w'); signal.sigwait([signal.SIGTSTP]); exit(7)"))
    wait_for((sandbox.folder / "ready").exists)
    terminal.press("C-z")
    assert_ends(terminal, 7)


@EVERY_WAY
def test_killing_the_job_leaves_nothing_behind(sandbox, terminal, prefix):
    pid = start(sandbox, terminal, prefix, "exec sleep 600")
    shell = terminal.tmux("display", "-p", "#{pane_pid}").strip()
    with open(f"/proc/{shell}/task/{shell}/children") as children:
        os.killpg(int(children.read()), signal.SIGKILL)
    wait_for(lambda: has_ended(pid))


@EVERY_WAY
@pytest.mark.parametrize("reader, is_echoed", [
    (python("import getpass; print(getpass.getpass('Word: '))"), False),
    ("printf 'Word: ' >/dev/tty; head -n 1 /dev/tty", True),
    ("printf 'Word: ' >&2; head -n 1", True)], ids=["password", "tty", "input"])
def test_a_prompt_gets_its_keys(sandbox, terminal, prefix, reader, is_echoed):
    start(sandbox, terminal, prefix, f"{{ {reader}; }} >answer")
    terminal.wait_for(shows("Word:"), lacks("1 Overview"))
    terminal.press(*"q 9 x BSpace r Enter".split())
    assert_ends(terminal, 0)
    assert (sandbox.folder / "answer").read_text() == "q9r\n"
    assert ("q9r" in terminal.screen()) == is_echoed


def test_the_dashboard_returns_after_a_prompt(sandbox, terminal):
    (sandbox.folder / "script").write_text(script(("code_add", "DFG", 2048)))
    start(sandbox, terminal, DASHBOARD,
          f"printf 'Word: '; read word; {SCRIPTED_HOST} quiet <script; {WAIT}; echo late $word")
    terminal.wait_for(shows("Word:"), lacks("1 Overview"))
    terminal.press("x", "Enter")
    terminal.wait_for("1 Overview", "DFG")
    (sandbox.folder / "go").touch()
    terminal.wait_for("ended with status 0")
    terminal.press("q")
    terminal.wait_for(shows("Word: x", "late x"))
    assert_ends(terminal, 0)


EDITOR = """
import curses
def edit(screen):
    curses.raw()
    key = None
    while key != ord('q'):
        screen.erase()
        screen.addstr(3, 5, f'size {screen.getmaxyx()} key {key}')
        key = screen.getch()
curses.wrapper(edit)
"""


@EVERY_WAY
def test_a_full_screen_program_has_the_screen_to_itself(sandbox, terminal, prefix):
    def only(text):
        return lambda screen: screen.rstrip() == f"\n\n\n     {text}"

    start(sandbox, terminal, prefix, "exec " + python(EDITOR))
    terminal.wait_for(only("size (24, 80) key None"))
    terminal.press("C-c")
    terminal.wait_for(only("size (24, 80) key 3"))
    terminal.resize(100, 30)
    terminal.wait_for("size (30, 100)")
    terminal.press("q")
    assert_ends(terminal, 0)


@EVERY_WAY
def test_the_command_finds_the_terminal_as_it_is(sandbox, terminal, prefix):
    start(sandbox, terminal, prefix, "stty -g </dev/tty | cmp - before && "
          "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && [ \"$(stty size)\" = '24 80' ] && exit 7")
    assert_ends(terminal, 7)


@EVERY_WAY
def test_a_command_that_makes_its_own_group_can_read_the_terminal(sandbox, terminal, prefix):
    terminal.open(f"stty -g >before; {prefix} timeout 600 sh -c 'echo Word:; head -n 1 >answer'")
    terminal.wait_for(shows("Word:"), lacks("1 Overview"))
    terminal.press("x", "Enter")
    assert_ends(terminal, 0)
    assert (sandbox.folder / "answer").read_text() == "x\n"
