"""Whole stacks, of programs that run or wait under a known chain of calls."""
import math
import re
from collections import Counter

import pytest

from luajit.vms import PROGRAMS, every_build, line_number, one_luajit, started
from probing import Probe, chain, needs_perf, share

pytestmark = needs_perf

CHAINS = PROGRAMS / "chains.lua"
MAIN = "luajit/chains.lua"


def probed(sandbox, luajit, scene, *options):
    return Probe(sandbox, started(sandbox, [luajit, *options, CHAINS, scene]).pid, interval=20)


def sampled(probe, count):
    """The rows of so many samples whose stacks are whole. A sample that could not be captured,
    as on a busy machine, has no callers."""
    def whole():
        rows = [row for row in probe.table("jittop.stacks") if chain(row)[-1:] not in ((), (None,))]
        return sum(row["nanoseconds"] for row in rows) * probe.hz >= count * 1e9 and rows
    return probe.until(whole)


def at(marker):
    return line_number("chains.lua", marker)


@every_build
def test_a_stack_leads_through_every_kind_of_frame(sandbox, luajit):
    stack, = {row["stack"] for row in sampled(probed(sandbox, luajit, "kinds"), 50)}
    assert [(frame.name, frame.line) for frame in stack] == [
        ("spin", at("spin")), ("Account:settle", at("settle")), ("variadic", at("variadic")),
        ("pcall", 0), ("__index", at("index")), ("compare", at("compare")), ("table.sort", 0),
        ("sorter", at("sorter")), ("coroutine.resume", 0), ("callback", at("callback")),
        ("FFI call", 0), ("worker", at("worker")), ("coroutine.resume", 0),
        ("scenes.kinds", at("kinds")), (MAIN, at("main"))]
    assert [frame.tier for frame in stack] == ["root trace"] + [None] * 14
    assert {(frame.builtin, frame.own, frame.file) for frame in stack} == {
        (True, False, None), (False, True, str(CHAINS))}


@one_luajit
def test_a_deep_stack_is_whole_and_a_deeper_one_is_cut(sandbox, luajit):
    rows = sampled(probed(sandbox, luajit, "deep"), 10)
    assert set(map(chain, rows)) == {("spin", *["descend"] * 901, "scenes.deep", MAIN)}

    probe = probed(sandbox, luajit, "too_deep")
    long, = probe.until(lambda: {chain(row) for row in probe.table("jittop.stacks")
                                 if len(chain(row)) > 2})
    assert long == ("spin", *["descend"] * (len(long) - 2), None)


@every_build
@pytest.mark.parametrize("option", ["-joff", "-jon"])
def test_no_stack_is_shown_that_never_existed(sandbox, luajit, option):
    real = re.compile("(((((leaf )?spread )?pcall )?guarded |math.abs )countdown countdown "
                      f"countdown |(countdown ){{0,3}})scenes.brief {MAIN}")
    probe = probed(sandbox, luajit, "brief", option)
    if option == "-joff":  # The briefest call has about one sample in a hundred.
        probe.until(lambda: any(chain(row)[:2] == ("leaf", "spread")
                                for row in probe.table("jittop.stacks")))
    seen = {" ".join(chain(row)) for row in sampled(probe, 300)}
    assert [each for each in seen if not real.fullmatch(each)] == []


@every_build
def test_a_trace_shows_the_frames_that_it_has_inlined(sandbox, luajit):
    rows = sampled(probed(sandbox, luajit, "inlined"), 100)
    stacks = {tuple((frame.name, frame.tier, frame.inlined) for frame in row["stack"]): row["stack"]
              for row in rows}
    deepest = (("store", "root trace", True), ("record", "root trace", True),
               ("scenes.inlined", "root trace", False), (MAIN, None, False))
    assert deepest in stacks and set(stacks) <= {deepest[skipped:] for skipped in range(3)}
    assert [frame.line for frame in stacks[deepest][1:3]] == [at("record"), at("inlined")]


@every_build
@pytest.mark.parametrize("scene, builtin", [("builtin", "table.concat"), ("random", "math.random")])
def test_a_builtin_that_a_trace_calls_has_its_name_and_its_line(sandbox, luajit, scene, builtin):
    rows = sampled(probed(sandbox, luajit, scene), 50)
    assert {tuple((frame.name, frame.line) for frame in row["stack"][:2])
            for row in rows if row["stack"][0].builtin and row["stack"][1].tier} == {
        ((builtin, 0), (f"scenes.{scene}", at(scene)))}


@every_build
def test_time_in_a_trace_has_its_line_or_else_that_of_its_loop(sandbox, luajit):
    rows = sampled(probed(sandbox, luajit, "lines"), 150)
    for function, expected in [("one_line", (at("one line"), False)),
                               ("two_lines", (at("two lines"), True))]:
        lines = Counter()
        for row in rows:
            frame = row["stack"][0]
            lines[frame.line, bool(frame.near)] += row["nanoseconds"] * (frame.name == function)
        assert max(lines, key=lines.get) == expected
    in_traces = {row["stack"][0].line for row in rows if row["stack"][0].tier}
    assert not in_traces & {at("one line") - 1, at("two lines") + 1, at("not taken")}


@one_luajit
def test_each_caller_of_a_helper_has_the_share_of_its_clock_however_brief_its_turn(sandbox, luajit):
    """The bound is three points: 4.5 standard errors, and half a point for reading the clock."""
    samples = 8100
    host = started(sandbox, [luajit, CHAINS, "shared"])
    callers = "once", "twice", "between"
    rows = [{**row, "caller": caller} for row in sampled(Probe(sandbox, host.pid, 4999), samples)
            for caller in callers if caller in chain(row)]
    host.kill()
    clocks = list(map(float, host.stdout.readlines()[-1].split()))
    assert [share(rows, caller=caller) for caller in callers] == pytest.approx(
        [clock / sum(clocks) for clock in clocks], abs=4.5 * math.sqrt(0.25 / samples) + 0.005)


@every_build
@pytest.mark.parametrize("scene, kind, calls", [
    ("reading", "io", ("file:read", "read_pipe", "pause", "coroutine.resume")),
    ("executing", "child", ("os.execute", "run_child", "pause")),
    ("sleeping", "sleep", ("usleep", "nap", "pause")),
])
def test_a_waiting_thread_has_its_stack_and_its_kind(sandbox, luajit, scene, kind, calls):
    probe = probed(sandbox, luajit, scene)
    expected = (kind, (*calls, f"scenes.{scene}", MAIN))
    probe.until(lambda: expected in {(row.get("kind"), chain(row))
                                     for row in probe.table("jittop.dump") if row["threads"]})


@one_luajit
def test_a_function_whose_file_has_changed_is_named_by_its_line(sandbox, luajit):
    program = sandbox.folder / "app.lua"
    program.write_text("local function old(n)\n print() io.flush() while n do end\nend old(1)")
    host = started(sandbox, [luajit, "app.lua"])
    program.write_text("local function other(key)\n return key\nend")
    assert set(map(chain, sampled(Probe(sandbox, host.pid), 10))) == {("app.lua:1", "app.lua")}
