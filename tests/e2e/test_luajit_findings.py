"""Real troubles of LuaJIT raise their finding, and health raises none."""
import re

import pytest

from luajit.vms import DEMO, PROGRAMS, every_luajit, line_of, one_luajit, totals, watch
from support import by_name

# With CPU time, a finding would also need a cost, which these short programs do not have.
COUNTS_ONLY = ("--cpu", "0")


def findings(report):
    return {finding["id"]: finding for finding in report["findings"]}


def flushes(report):
    counters = by_name(report, "counters", "value")
    return {name: value for name, value in counters.items() if "flushes " in name and value}


@every_luajit
def test_the_advice_for_luachecks_flushes_ends_them(sandbox, luajit):
    before = watch(sandbox, [luajit, DEMO, 1]).report
    finding, = (finding for id, finding in findings(before).items() if id.endswith("-flushes"))
    assert re.search("max(mcode|trace) is too low", finding["message"])

    options = re.findall(r"-O\w+=\d+", finding["advice"])
    after = watch(sandbox, [luajit, *options, DEMO, 1]).report
    assert flushes(after) == {} and finding["id"] not in findings(after)
    assert totals(after)["bytes"] < totals(before)["bytes"] / 2


@every_luajit
@pytest.mark.parametrize("limit, options", [
    ("maxmcode", ["-Omaxmcode=64", "-Omaxtrace=65000"]),
    ("maxtrace", ["-Omaxmcode=65536", "-Omaxtrace=20"]),
])
def test_flushes_name_the_limit_that_was_hit(sandbox, luajit, limit, options):
    code = f"collectgarbage('stop') for _ = 1, 250 do dofile('{PROGRAMS}/mixed.lua') end"
    report = watch(sandbox, [luajit, *options, "-e", code], *COUNTS_ONLY).report
    count = by_name(report, "counters", "value")["flushes"]
    assert flushes(report) == {f"flushes at {limit}": count}
    assert f"{limit} is too low" in findings(report)[f"{limit}-flushes"]["message"]


@every_luajit
def test_flushes_by_the_program_blame_no_limit(sandbox, luajit):
    code = f"""for _ = 1, 3 do dofile('{PROGRAMS}/mixed.lua') jit.flush() end
               coroutine.wrap(function() debug.setmetatable(1, {{}}) end)()"""
    report = watch(sandbox, [luajit, "-e", code], *COUNTS_ONLY).report
    assert flushes(report) == {"flushes on request": 4}
    assert list(findings(report)) == ["requested-flushes"]


@every_luajit
@pytest.mark.parametrize("flags", [[], ["--light"]])
def test_a_blacklisted_loop_is_named_with_its_line_and_reason(sandbox, luajit, flags):
    report = watch(sandbox, [luajit, PROGRAMS / "blacklisted.lua"], *COUNTS_ONLY, *flags).report
    loop, closure = (line_of("blacklisted.lua", marker) for marker in ("the loop", "the closure"))
    assert list(by_name(report, "blacklisted loops")) == [
        f"{loop}: NYI: bytecode FNEW at {closure}"]
    assert [(finding["id"], finding["message"]) for finding in report["findings"]] == [
        ("blacklisted-loop", "blacklisted.lua:7 makes a closure, so its loop is never compiled")]


@one_luajit
@pytest.mark.parametrize("loop", [
    "while i < 300000 do BODY end",
    "for _ in ipairs(list) do BODY end",
    "for _ in pairs(list) do BODY end",
])
def test_every_kind_of_loop_is_seen_to_be_blacklisted(sandbox, luajit, loop):
    code = ("local i, list = 0, {} for n = 1, 300000 do list[n] = n end\n"
            + loop.replace("BODY", "i = (function() return i + 1 end)()"))
    report = watch(sandbox, [luajit, "-e", code]).report
    assert list(by_name(report, "blacklisted loops")) == [
        "(command line):2: NYI: bytecode FNEW at (command line):2"]


@every_luajit
def test_an_exit_that_gets_no_side_trace_is_a_storm(sandbox, luajit):
    report = watch(sandbox, [luajit, PROGRAMS / "storm.lua", 100000]).report
    storm = findings(report)["exit-storm"]
    assert f"{storm['file']}:{storm['line']}".endswith(line_of("storm.lua", "the exit"))


@every_luajit
def test_a_healthy_program_raises_nothing_though_its_collector_makes_many_exits(sandbox, luajit):
    report = watch(sandbox, [luajit, PROGRAMS / "healthy.lua"], "--interval", "50ms",
                   *COUNTS_ONLY).report
    busiest = max(report["tables"]["exits"], key=lambda row: row["count"])
    assert busiest["reason"] == "GC step" and busiest["count"] > 50000
    assert report["findings"] == []
