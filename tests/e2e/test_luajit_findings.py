"""Real troubles of LuaJIT raise their finding, and health raises none."""
import re

import pytest

from luajit.vms import (ENV, PROGRAMS, ROOMY, every_luajit, line_number, line_of, lint, one_luajit,
                        started, watch)
from probing import Probe, needs_perf, share, total
from slow_programs import attach
from support import by_name

TROUBLES = PROGRAMS / "troubles.lua"
READY = ["-e", "print() io.flush()"]

# With CPU time, a finding would also need a cost, which these short programs do not have.
COUNTS_ONLY = ("--cpu", "0")


def findings(report):
    return {finding["id"]: finding for finding in report["findings"]}


def flushes(report):
    counters = by_name(report, "counters", "value")
    return {name: value for name, value in counters.items() if "flushes " in name and value}


def attached(sandbox, *command):
    return attach(sandbox, command, seconds=0.55)[0]["findings"]


def with_module(sandbox, *command):
    variables = {**ENV, **sandbox.adapter_env()}
    return attached(sandbox, "env", *map("=".join, variables.items()), *command)


@needs_perf
@one_luajit
@pytest.mark.parametrize("findings_of, kind, rule, words", [
    (attached, "maker", "blacklisted-function", "makes a closure"),
    (attached, "branch", "fallback", "makes a closure"),
    (attached, "detour", "side-trace-loop", "which is side trace"),
    (with_module, "closure", "blacklisted-loop", "makes a closure"),
    (attached, "vararg", "blacklisted-loop", "Name the parameters"),
    (attached, "short", "blacklisted-loop", "Handle the short case"),
    (attached, "struct", "blacklisted-loop", "by pointer"),
    (attached, "pattern", "stitched-call", "string.sub"),
    (with_module, "builtin", "stitched-call", "every call of math.fmod"),
    (attached, "callback", "ffi-callbacks", "Write the loop in Lua"),
    (attached, "error", "throwing", "Return nil"),
    (attached, "load", "costly-builtin", "Load it once"),
    (attached, "join", "string-building", "table.concat"),
    (attached, "queue", "shifting-array", "Remove from the end"),
    (attached, "grow", "table-growth", "table.new"),
    (attached, "garbage", "collecting", "makes tables that the trace"),
    (attached, "excluded", "jit-off-function", "jit.off"),
])
def test_the_only_finding_has_the_line_and_a_cure(sandbox, luajit, findings_of, kind, rule, words):
    finding, = findings_of(sandbox, luajit, TROUBLES, kind, "slow")
    assert (finding["id"], finding["file"]) == (rule, str(TROUBLES))
    # A function is excluded as a whole.
    assert finding["line"] == line_number("troubles.lua", kind) - (kind == "excluded")
    assert words in " ".join([finding["message"], finding["advice"], *finding["evidence"]])
    assert finding["share"] > 0.2


def rows_of(sandbox, luajit, kind, way, condition):
    """The rows of a kind of trouble, without those of its driver, once they meet the condition.
    The driver is under jit.off, which also blocks the way back to it from a loop."""
    leaving = line_number("troubles.lua", "leaving")
    host = started(sandbox, [luajit, TROUBLES, kind, way, 500 if way == "cured" else 1])
    probe = Probe(sandbox, host.pid, hz=4999, interval=10)

    def rows():
        own = [row for row in probe.cpu() if row.get("function") not in ("drive", "dispatch")
               and row.get("line") != leaving]
        return condition(own) and own
    found = probe.until(rows)
    host.kill()
    return found


# The kinds whose findings take long to show, or are raised by other tests' programs.
OTHER_CAUSES = {"blocked": "blocked-code", "cold": "interpreted", "reload": "busy-compiler",
                "exits": "slow-exits", "off": "jit-off", "hook": "debug-hook",
                "flush": "repeated-flushes"}
CAUSES = {"closure": "blacklisted-loop", "maker": "blacklisted-function", "branch": "fallback",
          "detour": "side-trace-loop", "pattern": "stitched-call", "callback": "ffi-callbacks",
          "error": "throwing", "load": "costly-builtin", "join": "string-building",
          "queue": "shifting-array", "grow": "table-growth", "garbage": "collecting",
          "excluded": "jit-off-function", **OTHER_CAUSES}


@needs_perf
@one_luajit
@pytest.mark.parametrize("kind, cause", OTHER_CAUSES.items())
def test_a_trouble_has_much_of_the_time_under_its_cause(sandbox, luajit, kind, cause):
    rows_of(sandbox, luajit, kind, "slow",
            lambda rows: total(rows, cause=cause) > max(20e6, total(rows) / 4))


@needs_perf
@one_luajit
@pytest.mark.parametrize("kind, cause", CAUSES.items())
def test_a_cure_has_no_sample_with_the_cause(sandbox, luajit, kind, cause):
    """Each cure does its trouble's work, so a single sample of that cause would be a mistake."""
    rows = rows_of(sandbox, luajit, kind, "cured", lambda rows: total(rows, function=bool) > 20e6)
    assert total(rows, cause=cause) == 0


@needs_perf
@one_luajit
def test_a_cure_has_no_finding_under_the_module_either(sandbox, luajit):
    assert with_module(sandbox, luajit, TROUBLES, "closure", "cured") == []


@needs_perf
@one_luajit
def test_flushes_of_an_empty_cache_blame_no_limit_from_outside(sandbox, luajit):
    finding, = attached(sandbox, luajit, TROUBLES, "flush", "slow")
    assert finding["id"] == "repeated-flushes" and "jit.flush" in finding["advice"]


@needs_perf
@one_luajit
def test_a_loop_that_is_too_long_is_named_before_it_is_blacklisted(sandbox, luajit):
    finding, = attached(sandbox, luajit, TROUBLES, "long", "slow")
    assert finding["file"] == "generated" and "maxrecord" in finding["advice"]


@needs_perf
@one_luajit
@pytest.mark.parametrize("options, rule", [
    (["-joff"], "jit-off"),
    (["-O0"], "optimisations-off"),
    (["-e", "debug.sethook(function() end, 'l')"], "debug-hook"),
    (["-e", f"dofile('{PROGRAMS}/crowded.lua')"], "no-code-addresses"),
])
def test_a_setting_is_blamed_and_not_the_code(sandbox, luajit, options, rule):
    finding, = attached(sandbox, luajit, *options, TROUBLES, "closure", "cured")
    assert finding["id"] == rule and finding["share"] > 0.5


@needs_perf
@one_luajit
def test_luachecks_flushes_are_found_from_outside_and_the_advice_ends_them(sandbox, luajit):
    before, _ = attach(sandbox, [luajit, *READY, *lint(100)], seconds=0.8)
    finding, = before["findings"]
    assert re.search("max(mcode|trace) is too low", finding["message"])
    rows = [row for row in before["tables"]["jittop.cpu"] if row["state"] != "kernel"]
    assert share(rows, function=None, symbol=None) < 0.1

    assert re.findall(r"-O\w+=\d+", finding["advice"]) == ROOMY
    after = watch(sandbox, [luajit, *ROOMY, *lint(1)]).report
    assert flushes(after) == {} and after["findings"] == []


@every_luajit
def test_a_lack_of_addresses_is_not_blamed_on_maxmcode(sandbox, luajit):
    code = f"dofile('{PROGRAMS}/crowded.lua') for _ = 1, 1000 do end"
    report = watch(sandbox, [luajit, "-e", code], *COUNTS_ONLY).report
    assert set(flushes(report)) == {"flushes on request", "flushes without addresses"}
    assert list(findings(report)) == ["no-code-addresses"]


@every_luajit
@pytest.mark.parametrize("limit, options", [
    ("maxmcode", ["-Omaxmcode=64", "-Omaxtrace=65000"]),
    ("maxtrace", ["-Omaxmcode=65536", "-Omaxtrace=20"]),
])
def test_flushes_name_the_limit_that_was_hit(sandbox, luajit, limit, options):
    code = f"""collectgarbage("stop")
               for _ = 1, 125 do
                  dofile("{PROGRAMS}/mixed.lua") coroutine.wrap(loadfile("{PROGRAMS}/mixed.lua"))()
               end"""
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
    assert by_name(report, "blacklisted loops", "count") == {
        "(command line):2: NYI: bytecode FNEW at (command line):2": 1}


@every_luajit
def test_an_exit_that_gets_no_side_trace_is_a_storm(sandbox, luajit):
    report = watch(sandbox, [luajit, PROGRAMS / "storm.lua", 100000]).report
    storm = findings(report)["exit-storm"]
    assert f"{storm['file']}:{storm['line']}".endswith(line_of("storm.lua", "the exit"))


@needs_perf
@one_luajit
def test_a_storm_of_exits_has_its_line_from_outside_too(sandbox, luajit):
    finding, = attached(sandbox, luajit, *READY, PROGRAMS / "storm.lua", 10 ** 9)
    assert (finding["id"], finding["line"]) == ("slow-exits", line_number("storm.lua", "the exit"))


@one_luajit
def test_a_healthy_program_raises_nothing_though_its_collector_makes_many_exits(sandbox, luajit):
    report = watch(sandbox, [luajit, PROGRAMS / "healthy.lua"], "--interval", "50ms",
                   *COUNTS_ONLY).report
    busiest = max(report["tables"]["exits"], key=lambda row: row["count"])
    assert busiest["reason"] == "GC step" and busiest["count"] > 50000
    assert report["findings"] == []
