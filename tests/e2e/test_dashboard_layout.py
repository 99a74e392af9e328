"""Whatever a host sends, the screen stays easy to read."""
import re

import pytest

from scripted_host import PERCENT
from screens import lacks, lines, replay, shows
from support import JITTOP
from wire import SECOND, Stream, cpu, save

COUNT = ("counter", "count")


def test_a_table_of_the_hosts_own_shows_every_value_and_groups_by_each_label(terminal):
    stream = Stream(level=2)
    stream.table("caches", "site shape", [("hits", *COUNT), ("misses", *COUNT)])
    stream.sample(1, {("caches", ("a", "round")): (50, 1), ("caches", ("a", "flat")): (30, 2),
                      ("caches", ("b", "round")): (20, 40)})
    replay(terminal, stream)
    terminal.wait_for(shows("CACHES: SITE SHAPE HITS▼ MISSES"))
    terminal.press("7")
    terminal.wait_for(shows("SITE SHAPE HITS▼ MISSES", "a round 50 1", "a flat 30 2"))
    for keys, wanted in (("b", ["a 80 3", "b 20 40", "Total 100 43"]), ("s", ["b 20", "a 80"]),
                         ("b", ["round 70 41", "flat 30 2"]),
                         ("Enter", ["Within shape round", "SITE", "a 50 1", "b 20 40"]),
                         ("Enter", ["site a shape round", "hits 50 misses 1"])):
        terminal.press(keys)
        terminal.wait_for(shows(*wanted))


def test_an_empty_view_has_no_tab_but_its_key_says_why(terminal):
    stream = Stream()
    stream.sample(1, {("counters", "calls"): 1})
    replay(terminal, stream, keys="Tab")
    terminal.wait_for("AVG RATE", lambda screen: "1 Overview 5 Counters" in lines(screen))
    terminal.press("3")
    terminal.wait_for("No exits have been reported", shows("1 Overview 3 Exits 5 Counters"))


def test_every_tab_and_table_has_its_whole_name(terminal):
    names = [f"a table with the number {number}" for number in range(6)]
    streams = [Stream(pid=pid, level=2) for pid in (10, 11)]
    for stream in streams:
        stream.declare("note", text="A note.")
        stream.sample(1, {cpu("gc"): SECOND, ("code", "x"): (1, 1), **{
            (table, "x"): 1 for table in ["exits", "opcodes", "counters", *names]}})
    replay(terminal, *streams, keys="7 Right Right Right")
    tabs = "1 Overview c CPU 2 Code 3 Exits 4 Opcodes 5 Counters 6 Findings 7 Tables 8 Processes"
    terminal.wait_for(shows(f"← {names[2]} {names[3]} →"),
                      lambda screen: tabs in " ".join(lines(screen)))


def test_a_note_leaves_the_first_screen_after_a_while_and_a_new_one_comes(terminal):
    stream = Stream()
    stream.declare("note", text="Counting slows it; --light does not.")
    stream.sample(1, {("code", "x"): (1, 1)})
    stream.sample(600)
    stream.sample(900)
    stream.declare("note", text="Traces are no longer counted.")
    stream.sample(1200)
    terminal.open([JITTOP, "replay", save(terminal.sandbox.folder / "recording", stream)])
    terminal.wait_for("--light")
    terminal.press(".")
    terminal.wait_for("1 note (6)", lacks("--light"))
    terminal.press("6")
    terminal.wait_for("--light")
    terminal.press("1", "}")
    terminal.wait_for("PROFILE", "Traces are no longer counted.")


def test_hundreds_of_zeros_are_hidden_until_asked_for(terminal):
    stream = Stream()
    stream.sample(1, {("counters", f"c{number}"): int(number == 7) for number in range(245)})
    replay(terminal, stream, keys="5")
    terminal.wait_for(shows("c7 1", "Rows that are zero are hidden; z shows them."))
    terminal.press("/", "c", "2", "4", "4", "Enter")
    terminal.wait_for(shows("c244 0"))
    terminal.press("Escape", "z")
    terminal.wait_for(shows("c7 1", "c0 0"), "1/245")


def test_a_tiny_ratio_has_a_low_sparkline_and_a_large_one_a_high(terminal, host):
    for name, hits in (("tiny", 1), ("large", 999)):
        host("ratio", name, f"{name} hits", "tries")
        host("describe", "counters", name, PERCENT)
        host("set", hits, "gauge", f"{name} hits")
    host("set", 1000, "gauge", "tries")
    terminal.open([JITTOP, "--interval=50ms", host.pid])
    terminal.wait_for(re.compile(r"tiny +0.1% .*▁▁\n").search,
                      re.compile(r"large +99.9% .*▇▇\n").search)


LONG = "com.example.shop.checkout.pricing.{}.StandardDiscountCalculator.applyAllDiscounts"


@pytest.mark.parametrize("first, second, marks", [
    ({"id": "71"}, {"id": "72"}, ("71", "72")),
    ({"address": "0xaaa"}, {"address": "0xbbb"}, ("0xaaa", "0xbbb")),
    ({"file": "/shop/lib/count.js"}, {"file": "/blog/lib/count.js"}, ("shop/", "blog/")),
    ({"function": LONG.format("retail")}, {"function": LONG.format("trade")}, ("retail", "trade")),
    ({"origin": LONG + " <- caller:1"}, {"origin": LONG + " <- caller:2"}, ("er:1", "er:2")),
])
def test_no_two_sites_look_alike(terminal, first, second, marks):
    common = {"opcode": "op_get_by_identifier", "reason": "BadConstantCache", "origin": LONG,
              "function": LONG, "tier": "DFG", "bytecode": "12", "id": "1", "address": "0x1",
              "watchpoint": "false", "file": "/shop/lib/count.js", "line": "4"}
    stream = Stream(level=2)
    stream.sample(1, {("exits", tuple({**common, **site}.values())): count
                      for site, count in ((first, 9000), (second, 8000))})
    replay(terminal, stream, keys="3 Enter")
    terminal.wait_for("Within", *(re.compile(f"{mark}.* {count},000 ").search
                                  for mark, count in zip(marks, (9, 8))))
