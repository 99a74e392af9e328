"""The views of CPU time, on recordings whose figures the tests choose."""
import re

import pytest

from screens import lacks, lines, replay, shows, wait_for_selection
from wire import SECOND, Stream, cpu

AUTH, ROUTER = "/app/auth.lua", "/app/router.lua"

# The milliseconds that each row takes of every second.
ROWS = {
    ("jittop.cpu", ("interpreted", None, "check", AUTH, "8", None, "FNEW")): 400,
    ("jittop.cpu", ("interpreted", None, "check", AUTH, "9", None, "CALL")): 100,
    cpu("runtime", "check", AUTH, 8, "new_closure"): 100,
    cpu("compiled", "route", ROUTER, 3, tier="trace"): 270,
    cpu("runtime", "route", ROUTER, 4, "find"): 30,
    cpu("gc"): 100,
}


def program(seconds=20):
    stream = Stream(command="vm app.lua", level=2)
    stream.declare("complete", table="jittop.cpu")
    for second in range(1, seconds + 1):
        stream.sample(second, {
            **{row: second * share * SECOND // 1000 for row, share in ROWS.items()},
            ("code", "trace"): (4096, 2),
            ("exits", ("TGETS", None, None, "route", *[None] * 5, ROUTER, "3")): 12 * second})
    return stream


def test_the_first_screen_has_the_split_functions_code_and_exits(terminal):
    replay(terminal, program())
    terminal.wait_for(shows(
        "interpreted 50% compiled 27% runtime 13% gc 10%",
        "No findings · 50% of CPU: auth.lua:8",
        "1 Overview c CPU 2 Code 3 Exits 4 Opcodes",
        "FUNCTION FILE CPU▼ NOT COMPILED EXITS/S LAST 20 s",
        "check auth.lua 60.0% 83.3% 0",
        "route router.lua 30.0% 0.0% 12",
        "(gc) - 10.0% - -",
        "PROFILE", "trace 4.00 KB 2", "EXITING OPCODE", "TGETS 240 12/s"))


@pytest.mark.parametrize("language", ["C.UTF-8", "C"])
def test_the_split_can_be_read_without_colour(terminal, language):
    def bar_matches_legend(screen):
        bar, *legend = screen.splitlines()[1].split()
        shares = {fill: int(share[:-1]) for fill, share in zip(legend[::3], legend[2::3])}
        return sorted(shares.values()) == [10, 13, 27, 50] and all(
            abs(bar.count(fill) - len(bar) * share / 100) <= 1 for fill, share in shares.items())

    replay(terminal, program(), env={"NO_COLOR": "1", "LANG": language})
    terminal.wait_for("ended", bar_matches_legend)


def test_enter_goes_from_a_function_to_its_lines_and_then_to_its_helpers(terminal):
    replay(terminal, program(), keys="c Enter")
    terminal.wait_for(shows("Within function check, file auth.lua", "PLACE", "auth.lua:8 50.0%",
                            "auth.lua:9 10.0%", "Total 60.0%"))
    terminal.press("Enter")
    terminal.wait_for(shows("interpreted - - FNEW 40.0%", "runtime - new_closure - 10.0%"))
    terminal.press("Enter")
    terminal.wait_for("opcode FNEW", "Rate over the last 20 s, at most 40.0%")
    terminal.press("Escape", "Escape", "Escape")
    terminal.wait_for(shows("check auth.lua 60.0%", "route"))


def test_sort_filter_grouping_and_reset_work_on_time(terminal):
    stream = program()
    stream.sample(21, {cpu("gc"): 3 * SECOND})
    replay(terminal, stream, keys="c I")
    terminal.wait_for(shows("(gc)", "route", "check"))
    terminal.press("I", "/", "r", "o", "u", "Enter")
    terminal.wait_for(shows("route router.lua 28.6%", "Total of matches"))
    terminal.press("Escape", "b", "b")
    terminal.wait_for(shows("interpreted - 47.6%", "compiled trace 25.7%"))
    terminal.press(",", "r", ".")
    terminal.wait_for(shows("gc 100%"), shows("STATE", "gc - 100.0%", "Total"))


def test_opcodes_have_their_time_where_the_vm_counts_no_executions(terminal):
    stream = program()
    stream.sample(21, {("opcodes", "ADD"): 7})
    replay(terminal, stream, keys="4")
    terminal.wait_for(shows("ADD 7"))
    terminal.press(",")
    terminal.wait_for("The interpreter's share", shows("FNEW 40.0%", "CALL 10.0%", "Total 50.0%"))
    terminal.press("Enter")
    terminal.wait_for(shows("check auth.lua 40.0%"))


def test_distorted_time_is_marked_wherever_it_shows(terminal):
    stream = program(1)
    stream.declare("distortion", text="Statistics slow the program.")
    stream.sample(2)
    stream.sample(60)
    replay(terminal, stream, keys=",")
    terminal.wait_for("Statistics slow", shows("distorted:"), "DISTORTED▼")
    terminal.press(".")
    terminal.wait_for(lacks("Statistics slow"), shows("distorted:"), "DISTORTED▼")
    terminal.press("c")
    terminal.wait_for("Statistics slow", "DISTORTED▼")


def test_without_samples_there_is_no_split_and_the_reason_stays(terminal):
    stream = Stream(level=2)
    stream.declare("note", table="jittop.cpu", text="Sampling is refused; lift it so.")
    for second in (1, 60):
        stream.sample(second, {cpu("unknown"): second * SECOND})
    replay(terminal, stream)
    terminal.wait_for("ended", "Sampling is refused; lift it so.", lacks("unknown 100%"))


def test_without_functions_the_native_symbols_lead(terminal):
    stream = Stream(level=2)
    stream.sample(1, {cpu("runtime", symbol="hash_find"): 3 * SECOND, cpu("compiled"): SECOND})
    replay(terminal, stream)
    terminal.wait_for(shows("SYMBOL", "hash_find 75.0%", "(compiled) 25.0%"))


def test_the_sparklines_of_steady_rows_differ_as_the_rows_do(terminal):
    replay(terminal, program())
    terminal.wait_for("ended", lambda screen: re.findall(
        r"^ (?:check|route|\(gc\)) .*([▁-█])\1{10}$", screen, re.M) == ["▇", "▄", "▂"])


def worker(pid, interpreted, seconds=12):
    """Its one function is interpreted for this many percent of its time."""
    stream = Stream(pid=pid, parent=100, command="nginx: worker process", level=2)
    for second in range(1, seconds + 1):
        stream.sample(second, {
            cpu("interpreted", "check", AUTH, 8): second * SECOND * interpreted // 100,
            cpu("compiled", "check", AUTH, 9): second * SECOND * (100 - interpreted) // 100,
            ("code", "trace"): (1024, 1)})
    return stream


@pytest.mark.parametrize("troubled, words", [
    (100, "(in the master)"), (102, "(in 1 of 3 workers)")])
def test_a_rare_finding_counts_processes_as_the_header_does(terminal, troubled, words):
    master = Stream(pid=100, command="nginx: master process", level=2)
    streams = [master, *(worker(pid, 10, 1) for pid in (101, 102, 103))]
    for stream in streams:
        stream.sample(2, {("exits", ("op",)): 10**6 * (stream.pid == troubled)})
    replay(terminal, *streams)
    terminal.wait_for("100 nginx, 3 workers", words)


def test_a_profile_that_one_worker_counts_and_another_measures_is_one_row(terminal):
    measured = Stream(pid=102, parent=100, level=2)
    measured.table("code", "name", [("bytes", "counter", "bytes")])
    measured.row("code", "trace", kind="gauge")
    measured.sample(1, {("code", "trace"): 2048})
    replay(terminal, worker(101, 10, 1), measured, keys="2")
    terminal.wait_for(shows("trace 3,072 3.00 KB", "Total 3,072"), lacks("AVG"))


def test_the_header_counts_the_notes_that_their_view_shows(terminal):
    stream = Stream(level=2)
    for table, text in ((None, "One."), ("opcodes", "Two."), ("exits", "Three."),
                        ("code", "Three.")):
        stream.declare("note", table=table, text=text)
    stream.sample(1)
    replay(terminal, stream, keys="6")
    terminal.wait_for("3 notes (6)", lambda screen: re.findall(r"^ (\w+)\.$", screen, re.M) == [
        "One", "Two", "Three"])


def test_functions_of_one_name_in_two_files_have_their_exits_apart(terminal):
    stream = Stream(level=2)
    stream.sample(1, {("exits", ("op", None, None, "count", *[None] * 5, file, "1")): count
                      for file, count in (("/shop/lib/count.lua", 9), ("/blog/lib/count.lua", 4))})
    replay(terminal, stream, keys="3 b")
    terminal.wait_for(shows("count shop/lib/count.lua 9", "count blog/lib/count.lua 4"))


def test_workers_are_summed_the_odd_one_is_marked_and_enter_gives_each(terminal):
    master = Stream(pid=100, command="nginx: master process", level=2)
    master.sample(1)
    replay(terminal, master, worker(101, 10), worker(102, 90), worker(103, 10), worker(104, 10))
    summed = ("100 nginx, 4 workers", shows("compiled 70% interpreted 30%"), shows("trace 4.00 KB"),
              "Sum of 4 workers; 102 differs: interpreted 90% of its time, the others 10%")
    terminal.wait_for(*summed)
    terminal.press("Enter")
    terminal.wait_for(shows("all nginx, 4 workers", "100", "101", "102"), lambda screen: [
        line.split()[0] for line in lines(screen) if line.endswith("differs")] == ["102"])
    terminal.press("Down", "Down", "Down", "Enter")
    terminal.wait_for("102 nginx worker", shows("interpreted 90% compiled 10%"))
    terminal.press("Escape")
    terminal.wait_for("COMMAND")
    terminal.press("Escape")
    terminal.wait_for(*summed)
    terminal.press("Down")
    wait_for_selection(terminal, "check")
