"""The dashboard on a live host, in a real terminal."""
import pytest

import profiles
from scripted_host import HAS_BYTECODE, HAS_ID, PERCENT, WATCHPOINT, ScriptedHost
from screens import click, lacks, lines, shows, wait_for_selection
from support import JITTOP


def attach(terminal, host, *keys, flags=(), **options):
    terminal.open([JITTOP, "--interval=50ms", *flags, host.pid], **options)
    terminal.wait_for("1 Overview")
    if keys:
        terminal.press(*keys)


@pytest.fixture
def code(host):
    for name, size, count in (("Baseline", 1000, 3), ("DFG", 500, 10), ("Thunk", 2000, 1)):
        host("code_add", name, size, count)
    return host


@pytest.fixture
def exits(host):
    for count, opcode, function, bytecode in ((5, "op_add", "f", 30), (50, "op_add", "g", 7),
                                              (20, "op_call", "f", 4), (1, "op_call", "f", 100)):
        host("add", count, "exit", opcode, "BadType", f"inner:1 <- {function}:{bytecode}",
             function, "DFG", bytecode, 3, 0xbeef, HAS_BYTECODE | HAS_ID | WATCHPOINT)
    host("add", 2, "recompilations", "f")
    host("add", 1, "recompilations", "never exits")
    return host


def test_the_code_view_gives_the_published_figures(terminal, host):
    profiles.feed(host)
    attach(terminal, host, "2", size=(100, 32))
    terminal.wait_for("BYTES", profiles.are_shown)


def test_keys_change_the_order(terminal, code):
    attach(terminal, code, "2")
    terminal.wait_for(shows("DFG", "Baseline", "Thunk", "Total 10,000 9.77 KB 14 714"))
    for key, order in (("I", "Thunk Baseline DFG"), ("s", "DFG Baseline Thunk"),
                       (">", "Thunk Baseline DFG"), ("<", "DFG Baseline Thunk"),
                       ("F6", "Thunk Baseline DFG")):
        terminal.press(key)
        terminal.wait_for(shows(*order.split()))
    terminal.wait_for("AVG▼")


def test_a_reset_counts_from_now_in_this_viewer_alone_and_can_be_undone(terminal, code):
    attach(terminal, code, "2", "r")
    terminal.wait_for(shows("Total 0 0 B 0 -"))
    code("code_add", "Thunk", 24)
    terminal.wait_for(shows("Thunk 24 24 B 1 24 100.0%"))
    assert code.report()["tables"]["code"][0]["bytes"] == 5000
    terminal.press("u")
    terminal.wait_for(shows("Total 10,024 9.79 KB 15"))


def test_a_reset_counts_from_the_key_and_not_from_the_last_sample(terminal, code):
    terminal.open([JITTOP, "--interval=1h", code.pid])
    terminal.wait_for("1 Overview")
    code("code_add", "DFG", 7)
    terminal.press("2", "r")
    terminal.wait_for("Since your reset")
    code("code_add", "DFG", 1)
    code.finish()
    terminal.wait_for(shows("Total 1 1 B"))


def test_undoing_returns_to_the_hosts_reset(terminal, code):
    attach(terminal, code, "2")
    code("reset")
    code("code_add", "DFG", 7)
    terminal.wait_for("Since the VM's reset", shows("Total 7 7 B 1"))
    terminal.press("r")
    terminal.wait_for(shows("Total 0 0 B"))
    terminal.press("u")
    terminal.wait_for(shows("Total 7 7 B 1"))


def test_the_selection_stays_on_its_row_and_shows_its_help(terminal, code):
    code("describe", "code", "Baseline", 0, "The first tier.")
    attach(terminal, code, "2", "j")
    terminal.wait_for("The first tier.")
    code("code_add", "Baseline", 10**6)
    terminal.wait_for(shows("Baseline", "DFG", "Thunk"))
    wait_for_selection(terminal, "Baseline")


def test_a_long_table_scrolls_and_keeps_its_total(terminal, host):
    for number in range(200):
        host("add", number, "tally", "calls", f"f{number}")
    # A first sample would bring the bar of CPU time, and so shorten a page.
    attach(terminal, host, "7", flags=["--cpu=0"])
    for key, name in (("G", "f0"), ("Up", "f1"), ("Home", "f199"), ("NPage", "f183"),
                      ("PPage", "f199"), ("End", "f0"), ("g", "f199")):
        terminal.press(key)
        wait_for_selection(terminal, name)
        terminal.wait_for(shows("Total 19,900"))


def test_filter_zero_rows_and_exact_numbers(terminal, code):
    code("code_add", "Empty", 0)
    attach(terminal, code, "2", "/", "t", "H", "x", "BSpace", "Enter")
    terminal.wait_for(shows("Thunk 2,000", "Total of matches 2,000"))
    terminal.press("Escape")
    terminal.wait_for(shows("Thunk", "Empty", "Total"))
    terminal.press("z", "e")
    terminal.wait_for(shows("Thunk 2,000 2,000 B", "Total"))


def test_enter_drills_from_an_opcode_to_a_site_and_escape_goes_back(terminal, exits):
    attach(terminal, exits, "3")
    terminal.wait_for(shows("op_add 55", "op_call 21", "Total 76"))
    terminal.press("Enter")
    terminal.wait_for(shows("BadType inner:1 <- g:7", "BadType inner:1 <- f:30", "Total 55"))
    terminal.press("Down", "Enter")
    details = "bytecode 30 id 3 address 0xbeef watchpoint yes origin inner:1 inlined in f:30"
    terminal.wait_for("Rate over the last", lambda screen: details in " ".join(lines(screen)))
    terminal.press("Escape")
    terminal.wait_for("Within opcode op_add")
    terminal.press("Escape")
    terminal.wait_for("EXITING OPCODE")


def test_a_function_shows_its_recompilations_and_its_exits_in_bytecode_order(terminal, exits):
    attach(terminal, exits, "3", "b")
    terminal.wait_for(shows("BadType 76"))
    terminal.press("b")
    terminal.wait_for(shows("g 50", "f 26", "never exits 0"), lambda screen: ["2", "1"] == [
        line.split()[-1] for line in lines(screen) if line[:2] in ("f ", "ne")])
    terminal.press("j", "Enter")
    terminal.wait_for("recompiled 2 times", shows(
        "op_call BadType inner:1 <- f:4", "op_add BadType inner:1 <- f:30",
        "op_call BadType inner:1 <- f:100"))


def test_exits_that_mostly_lack_an_opcode_are_shown_by_reason(terminal, host):
    host("add", 9, "exit", None, "guard_shape")
    host("add", 1, "exit", "once")
    attach(terminal, host)
    terminal.wait_for(shows("guard_shape 9", "(not given) 1"))


def test_a_pause_holds_the_screen_and_loses_nothing_of_a_host_that_ends(terminal, code):
    attach(terminal, code, "2", "p")
    held = ("paused", lacks("ended"), shows("Thunk 2,000", "Total 10,000"))
    terminal.wait_for(*held)
    code("many", 20_000, 1, "table")
    code("code_add", "Late", 1)
    code.finish()
    terminal.press("e")  # its effect shows that the screen was drawn again since
    terminal.wait_for("2,000 B", *held)
    terminal.press("p")
    terminal.wait_for("ended", shows("Late 1", "Total 10,001"))


def test_plus_and_minus_change_the_interval(terminal, host):
    attach(terminal, host, "+", "+")
    terminal.wait_for("live 250 ms")
    terminal.press("-")
    terminal.wait_for("live 100 ms")


def test_the_values_of_a_killed_process_stay_and_are_marked_incomplete(terminal, code):
    attach(terminal, code)
    terminal.wait_for(shows("DFG 4.88 KB"))
    code.process.kill()
    terminal.wait_for("Incomplete", shows("DFG 4.88 KB"))


def test_the_mouse_picks_views_sorts_selects_and_scrolls(terminal, code):
    attach(terminal, code, env={"TERM": "xterm-256color"})
    click(terminal, "2 Code")
    terminal.wait_for("BYTES")
    click(terminal, "PROFILE")
    terminal.wait_for(shows("Baseline", "DFG", "Thunk"))
    click(terminal, "Thunk")
    wait_for_selection(terminal, "Thunk")
    click(terminal, "Thunk", button=64)
    wait_for_selection(terminal, "Baseline")


def test_a_missing_table_says_why_and_a_finding_is_in_the_header(terminal, host):
    host("note", "exits", "Exits need stats mode.")
    host("rule", "deep", "counters", "depth", "Depth {value}", "Recurse less.", 10, 0, 0, 0, 2)
    host("set", 15, "gauge", "depth")
    attach(terminal, host)
    terminal.wait_for("! Depth 15", "Exits need stats mode.")
    host("set", 1, "gauge", "depth")
    terminal.press("6")
    terminal.wait_for("cleared 0:", "Recurse less.")


def test_counters_show_ratios_and_other_tables_are_a_key_away(terminal, host):
    host("ratio", "share", "hits", "tries")
    host("describe", "counters", "share", PERCENT)
    host("add", 1, "counter", "hits")
    host("add", 8, "counter", "tries")
    host("add", 4, "bucket", "versions", 2)
    attach(terminal, host, "5")
    terminal.wait_for(shows("share 12.5% -", "tries 8 0/s", "hits 1 0/s"))
    terminal.press("7")
    terminal.wait_for(shows("2 4"))
    terminal.press("Right")
    terminal.wait_for("page_reclaims")


def test_the_list_follows_processes_and_enter_attaches(sandbox, terminal):
    terminal.open([JITTOP, "--interval=50ms", "--filter=Test VM"], env={"TERM": "xterm-256color"})
    terminal.wait_for("No process")
    parent, other = ScriptedHost(sandbox), ScriptedHost(sandbox)
    other("code_add", "DFG", 2048)
    child = parent.ask("fork")
    parent("start", "Test VM")
    terminal.wait_for(shows(f"{parent.pid} scripted_host", f"{child} └ scripted_host",
                            f"{other.pid} scripted_host"))
    click(terminal, "CODE")
    terminal.wait_for(shows(f"{other.pid} scripted_host Test VM 2.00 KB", f"{parent.pid}",
                            f"{child}"))
    terminal.press("Enter")
    terminal.wait_for(shows("DFG 2.00 KB"))
    terminal.press("Escape")
    terminal.wait_for("COMMAND")


def test_an_unknown_key_is_not_taken_for_the_characters_of_its_sequence(terminal, code):
    attach(terminal, code, "2")
    terminal.press("-l", "\x1b[3;9qI")
    terminal.wait_for("BYTES", shows("Thunk", "Baseline", "DFG"))


def test_a_long_paste_becomes_the_filter_and_the_keys_work_after_it(terminal, code):
    attach(terminal, code, "2", "/")
    terminal.tmux("set-buffer", "x" * 900 + "-end")
    terminal.tmux("paste-buffer")
    terminal.wait_for("xxx-end", "No row matches")
    for _ in range(50):
        terminal.tmux("paste-buffer")
    terminal.press("C-u", "D", "F", "Enter", "e")
    terminal.wait_for(shows("DFG 5,000 5,000 B", "Total of matches"))


def test_the_help_lists_the_keys(terminal, host):
    attach(terminal, host, "?")
    terminal.wait_for(shows("u undo the reset"))
    terminal.press("End")
    terminal.wait_for(shows("? h F1"))
