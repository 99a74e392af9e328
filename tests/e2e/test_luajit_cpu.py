"""The probe's reader against LuaJIT's own clocks, profiler and statistics."""
import json
import math
from collections import Counter

import pytest

from luajit.vms import (PROGRAMS, ROOMY, every_build, every_luajit, line_number, lint, one_luajit,
                        started)
from probing import Probe, assert_phases_agree, needs_perf, share, shares, total
from spinners import obey
from support import BUILD

pytestmark = needs_perf

OBEDIENT = "print() io.flush() for line in io.lines() do loadstring(line)() print('done') " \
           "io.flush() end"


def user_time(rows):
    return [row for row in rows if row["state"] != "kernel"]


def values(probe, table, key):
    return {row["name"]: row[key] for row in probe.table(table)}


@every_build
def test_phases_agree_with_the_programs_own_clock(sandbox, luajit):
    host = started(sandbox, [luajit, PROGRAMS / "phases.lua"])
    compiled, interpreted, helper = (line_number("phases.lua", marker)
                                     for marker in ("compiled", "interpreted", "helper"))
    probe = Probe(sandbox, host.pid)
    # A C function has no line until a look at Lua's stack has caught it running.
    probe.until(lambda: total(probe.cpu(), symbol="string.gsub", line=helper))
    rows = probe.until_samples(1000)
    (sandbox.folder / "stop").touch()
    assert_phases_agree(rows, json.loads(host.stdout.readline()), {
        "compiled": {"state": "compiled", "tier": "root trace",
                     "function": f"luajit/phases.lua:{compiled}"},
        "interpreted": {"state": "interpreted", "function": f"luajit/phases.lua:{interpreted}"},
        "helper": {"state": "runtime", "symbol": "string.gsub", "line": helper},
        "collecting": {"state": "gc"}})
    assert set(shares(rows, "file")) <= {str(PROGRAMS / "phases.lua"), None}

    loop = [row for row in rows if row.get("function") == f"luajit/phases.lua:{interpreted}"]
    body = share(loop, opcode=lambda name: name in ("MULVN", "ADDVV"), line=interpreted + 3)
    turn = share(loop, opcode="FORL", line=interpreted + 2)
    assert body > 0.3 and body + turn > 0.95, shares(loop, "opcode")


PROFILED = """
    local profile, counts = require("jit.profile"), {}
    local function count(thread, samples, state)
       local file = profile.dumpstack(thread, "pl", 1):match("^(/.*):") or "none"
       counts[file] = (counts[file] or 0) + samples
       counts[state] = (counts[state] or 0) + samples
    end
    require("luacheck")
    print() io.flush() io.read()
    profile.start("i1", count)
    dofile(arg[0])
    profile.stop()
    for key, samples in pairs(counts) do print(key, samples) end
    os.exit()"""


@one_luajit
def test_luacheck_is_named_as_by_luajits_own_profiler(sandbox, luajit):
    host = started(sandbox, [luajit, *ROOMY, "-e", PROFILED, *lint(4)],
                   {"LUA_PATH": "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua;;"})
    probe = Probe(sandbox, host.pid)
    probe.until(lambda: True)
    obey(host, "", waits=False)
    rows = user_time(probe.until_end())
    counts = Counter({key: int(samples) for key, samples in map(str.split, host.stdout)})
    samples = sum(counts[state] for state in "NICGJ")
    assert share(rows, function=bool) >= 0.9, shares(rows, "symbol")

    # That profiler takes few samples, so each figure may be off by its chance error.
    ours = {**shares(rows, "file"), "G": share(rows, state="gc")}
    for key in filter(lambda key: "/" in key or key == "G", counts):
        theirs = counts[key] / samples
        error = 0.03 + 4 * math.sqrt(max(theirs, ours.get(key, 0)) / samples)
        # It also charges string.find to other files than a clock around the caller does.
        finding = share(rows, file=key, symbol="string.find", state="runtime")
        assert ours.get(key, 0) - finding - error <= theirs <= ours.get(key, 0) + error, key


TRACES = """
    local util, counts, bytes = require("jit.util"), 0, 0
    collectgarbage("stop") dofile("%s") jit.off()
    for trace = 1, 1000 do
       if util.traceinfo(trace) then counts, bytes = counts + 1, bytes + #util.tracemc(trace) end
    end
    print(counts, bytes) io.flush() io.read() jit.flush() io.read()"""


@every_build
def test_a_sleeping_process_shows_no_time_and_the_code_that_jit_util_does(sandbox, luajit):
    host = sandbox.spawn([luajit, "-e", TRACES % (PROGRAMS / "mixed.lua")])
    count, size = map(int, host.stdout.readline().split())
    probe = Probe(sandbox, host.pid)
    for _ in range(3):
        probe.until(lambda: True)
    sizes, counters = values(probe, "code", "bytes"), values(probe, "counters", "value")
    assert all(sizes[kind + " trace"] for kind in ("root", "side", "stitched"))
    assert sum(sizes.values()) == size
    assert sum(value for name, value in counters.items() if name.startswith("live ")) == count
    assert values(probe, "limits", "used")["maxtrace"] == count
    assert total(probe.cpu(), function=bool) == 0

    obey(host, "", waits=False)
    probe.until(lambda: not any(values(probe, "code", "bytes").values()))
    counters = values(probe, "counters", "value")
    assert {name: value for name, value in counters.items() if "flush" in name} == {"flushes": 1}


@every_luajit
@pytest.mark.parametrize("option", ["-jon", "-joff"])
def test_code_that_was_freed_and_reused_loses_its_name(sandbox, luajit, option):
    host = started(sandbox, [luajit, option, "-e", OBEDIENT])
    probe = Probe(sandbox, host.pid)
    probe.until(lambda: True)
    for name in "first", "again", "third":
        loop = "local t = os.clock() repeat for _ = 1, 1e6 do end until os.clock() > t + 0.15"
        obey(host, f"jit.flush() collectgarbage() loadstring({loop!r}, '={name}')()")
        probe.until(lambda: total(probe.cpu(), file=name) > 0.1e9)
    assert all(total(probe.cpu(), file=name) < 0.2e9 for name in ("first", "again", "third"))


TWO_CALLERS = """local text = ("x"):rep(3000)
    local function often() for _ = 1, 3 do text:find("%d") end end
    local function seldom() text:find("%d") end
    print() io.flush()
    while true do often() seldom() end"""


@one_luajit
def test_a_c_function_counts_for_each_line_that_calls_it(sandbox, luajit):
    host = started(sandbox, [luajit, "-e", TWO_CALLERS])
    probe = Probe(sandbox, host.pid, interval=20)
    probe.until(lambda: total(probe.cpu(), symbol="string.find", line=2) >
                total(probe.cpu(), symbol="string.find", line=3) > 0.05e9)
    assert share(user_time(probe.cpu()), line=lambda line: line in (2, 3)) > 0.8


def test_a_stripped_program_with_a_state_on_each_thread_is_read(sandbox):
    embedder = BUILD / "bin" / "luajit-static-embedder"
    if not embedder.exists():
        pytest.skip("needs LuaJIT's static library")
    code = "io.write('\\n') io.flush() while true do for _ = 1, 1e6 do end end"
    probe = Probe(sandbox, started(sandbox, [embedder, code]).pid)
    probe.until(lambda: values(probe, "limits", "limit").get("maxtrace") == 4 * 1000)
    rows = user_time(probe.until_samples(100))
    assert share(rows, state="compiled", file=lambda file: file and "io.write" in file) > 0.9


@one_luajit
def test_a_file_is_found_after_the_program_has_left_its_folder(sandbox, luajit):
    (sandbox.folder / "app.lua").write_text("""
        local ffi = require("ffi") ffi.cdef("int chdir(const char *)") ffi.C.chdir("/")
        print() io.flush() while true do end""")
    probe = Probe(sandbox, started(sandbox, [luajit, "app.lua"], {"PWD": str(sandbox.folder)}).pid)
    probe.until(lambda: total(probe.cpu(), file=str(sandbox.folder / "app.lua")))
