"""Replays. Their clock is the test's, so whole screens can be compared."""
import re

import pytest

from screens import lacks, lines, shows
from support import JITTOP
from wire import SECOND, START, Stream, save


@pytest.fixture
def recording(sandbox):
    """100 samples, 10 minutes apart but for the last 20, so nothing plays unless it is asked to."""
    stream = Stream()
    for number in range(1, 101):
        stream.sample(600 * min(number, 80) + max(0, number - 80), {
            ("code", "DFG"): (2048 * number, number), ("code", "Thunk"): (512, 4),
            ("exits", ("op_add", "Overflow", "f.js:3")): 30 * number,
            ("exits", ("op_call", "BadType", "g.js:9")): 10 * number}, last=number == 100)
    return save(sandbox.folder / "recording", stream)


def at_sample(number):
    return shows(f"op_add {30 * number:,}")


def test_the_first_screen_answers_without_a_key(terminal, recording):
    terminal.open([JITTOP, "replay", recording])
    terminal.wait_for(at_sample(1))
    terminal.press("}")
    terminal.wait_for(lambda screen: lines(screen)[:12] == [
        "jittop 4121 program.js · Test VM replay 13:10:20/13:10:20 1x ended",
        "code 200.50 KB +2.00 KB/s exits 4,000 +40/s",
        "No findings · 3 rules watch its counts",
        "1 Overview 2 Code 3 Exits",
        "PROFILE SIZE▼ COUNT AVG SHARE GROWTH LAST MINUTE",
        "DFG 200.00 KB 100 2,048 99.8% 2.00 KB/s",
        "Thunk 512 B 4 128 0.2% 0 B/s",
        "Total 200.50 KB 104 1,974 100.0% 2.00 KB/s",
        "EXITING OPCODE EXITS▼ RATE SHARE LAST MINUTE",
        "op_add 3,000 30/s 75.0%",
        "op_call 1,000 10/s 25.0%",
        "Total 4,000 40/s 100.0%"])


@pytest.mark.parametrize("source", ["{0} replay recording", "cat recording | {0} replay -"])
def test_step_seek_and_speed(terminal, recording, source):
    terminal.open(source.format(JITTOP))
    terminal.wait_for("/13:10:20")
    for keys, number in ((". . .", 4), (",", 3), ("]", 10), ("}", 100), ("Left", 90), ("{", 1)):
        terminal.press(*keys.split())
        terminal.wait_for(at_sample(number))
    terminal.press("}", "Left", "Left", *"++++++")
    terminal.wait_for(at_sample(80), "300x", "paused")
    terminal.press("p")
    terminal.wait_for(at_sample(100), "300x", "ended")


def test_a_reset_holds_while_the_replay_goes_back_and_forth(terminal, recording):
    terminal.open([JITTOP, "replay", recording])
    terminal.wait_for(at_sample(1))
    for keys, number in (("....r....", 4), (",", 3)):
        terminal.press(*keys)
        terminal.wait_for(at_sample(number), "Since your reset")
    terminal.press("{")
    terminal.wait_for(at_sample(1), lacks("Since your reset"))
    terminal.press(*".......")
    terminal.wait_for(at_sample(3), "Since your reset")
    terminal.press("u")
    terminal.wait_for(at_sample(8), lacks("Since your reset"))


def test_a_history_has_axes_and_marks_resets_and_findings(sandbox, terminal):
    stream, count = Stream(), 0
    for second in range(1, 131):
        count += 60_000 if 100 < second <= 110 else 600
        stream.sample(second, {("exits", ("op_add", None, "f.js:3")): count},
                      **{"reset": START + 30 * SECOND} if second >= 30 else {})
    terminal.open([JITTOP, "replay", save(sandbox.folder / "recording", stream)])
    terminal.wait_for("1 Overview")
    terminal.press("}", "3", "Enter", "Enter")
    # 65 columns for 130 seconds.
    terminal.wait_for("at most 60.0k/s", "origin", f"60.0k/s┤{' ' * 50}{'█' * 5}\n",
                      re.compile("0/s└.{15}R.{34}!").search, shows("0:02 0:34 1:06 1:38 2:10"))


def test_a_finding_in_a_worker_shows_on_the_first_screen_and_first_in_a_report(sandbox, terminal):
    parent, worker = Stream(pid=10), Stream(pid=11, parent=10)
    parent.sample(1)
    worker.sample(1, {("exits", ("op_add",)): 10**6})
    path = save(sandbox.folder / "recording", parent, worker)
    terminal.open([JITTOP, "replay", path])
    terminal.wait_for("! Exit storm")
    assert sandbox.jittop("report", path).stdout.split("\n\n")[1].startswith("! Exit storm")


def test_the_code_that_a_child_inherits_is_no_growth(sandbox, terminal):
    stream = Stream()
    stream.sample(0.001, {("code", "DFG"): (2**20, 1)})
    stream.sample(1.001, {("code", "DFG"): (2**20 + 1024, 2)})
    terminal.open([JITTOP, "replay", save(sandbox.folder / "recording", stream)])
    terminal.wait_for("1 Overview")
    terminal.press("}", "2", "Enter")
    terminal.wait_for("at most 1.00 KB/s")


def test_a_cut_recording_says_so(sandbox, terminal, recording):
    recording.write_bytes(recording.read_bytes()[:-100])
    terminal.open([JITTOP, recording])
    terminal.wait_for("The recording is cut short")


def test_a_live_process_can_be_watched_through_a_pipe(terminal, host):
    terminal.open(f"{JITTOP} record --interval 50ms --output - {host.pid} | {JITTOP} replay -")
    terminal.wait_for("1 Overview")
    host("add", 30, "exit", "op_add")
    terminal.wait_for(at_sample(1))
    terminal.press("q")
    terminal.wait_for_prompt()
