"""The probe's reader against LuaJIT's own statistics."""
import re

import pytest

from luajit.vms import PROGRAMS, ROOMY, every_build, lint, one_luajit, started
from probing import Probe, chain, needs_perf, share, shares, total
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
def test_the_interpreter_is_split_by_line_and_opcode(sandbox, luajit):
    code = """print() io.flush() local x = 1
              for i = 1, math.huge do
                 x = x * 0.5 + i
              end"""
    rows = user_time(Probe(sandbox, started(sandbox, [luajit, "-joff", "-e", code]).pid)
                     .until_samples(200))
    rows = [row for row in rows if "function" in row]
    assert set(shares(rows, "state")) == {"interpreted"}
    assert {(row["opcode"], row["line"]) for row in rows} == {
        ("MULVN", 3), ("ADDVV", 3), ("FORL", 2)}


@one_luajit
def test_luacheck_is_walked_to_its_root_through_its_packages(sandbox, luajit):
    host = started(sandbox, [luajit, *ROOMY, "-e", "print() io.flush()", *lint(100)])
    rows = [row for row in Probe(sandbox, host.pid).until_stacks(400) if "stack" in row]
    whole = [row["stack"] for row in rows if None not in chain(row)]
    assert {(stack[-1].file, stack[-1].own) for stack in whole} == {
        (str(PROGRAMS / "lint.lua"), True)}
    frames = {frame for stack in whole for frame in stack if not frame.builtin}
    assert {frame.package for frame in frames if not frame.own} <= {"luacheck", "argparse"}
    assert {"luacheck.check_strings", "stages.run"} <= {frame.name for frame in frames}
    assert {"root trace", "side trace", None} <= {frame.tier for frame in frames}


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


FLUSHING = """
    local function twin(name)
       return loadstring("local x = 1\\nfor i = 1, 2e5 do\\nx = x / 3 + i end", "=" .. name)
    end
    local first, second = twin("first"), twin("second")
    local function left() first() end
    local function right() second() end
    local function drive()
       for _ = 1, 100 do left() jit.flush() right() jit.flush() collectgarbage() end
    end
    jit.off(drive) jit.off(left) jit.off(right) print() io.flush()
    while true do drive() end"""


@one_luajit
def test_a_trace_keeps_its_line_though_it_is_flushed_before_its_sample_is_walked(sandbox, luajit):
    """No trace lasts for more than a millisecond or two, and both have the number 1."""
    probe = Probe(sandbox, started(sandbox, [luajit, "-e", FLUSHING]).pid)
    probe.until(lambda: values(probe, "counters", "value")["flushes"] > 20)
    whole = [row for row in probe.until_stacks(150)
             if row["state"] == "compiled" and chain(row)[-1:] not in ((), (None,))]
    assert {chain(row)[:2] for row in whole} == {
        ("first", "(command line):6"), ("second", "(command line):7")}
    assert share(whole, stack=lambda stack: stack[0].line == 3) > 0.5


@one_luajit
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


@pytest.mark.parametrize("program", ["luajit-static-embedder", "luajit-all-static-embedder"])
def test_a_stripped_program_with_a_state_on_each_thread_is_read(sandbox, program):
    embedder = BUILD / "bin" / program
    if not embedder.exists():
        pytest.skip("needs LuaJIT's static library")
    code = "io.write('\\n') io.flush() while true do for _ = 1, 1e6 do end end"
    probe = Probe(sandbox, started(sandbox, [embedder, code]).pid)
    probe.until(lambda: values(probe, "limits", "limit").get("maxtrace") == 4 * 1000)
    rows = [row for row in user_time(probe.until_stacks(100)) if "stack" in row]
    assert share(rows, state="compiled") > 0.9
    whole, = {chain(row) for row in rows if None not in chain(row)}
    assert re.fullmatch(r"\[string [0-9a-f]{8}\]", *whole)


@one_luajit
def test_a_file_is_found_after_the_program_has_left_its_folder(sandbox, luajit):
    (sandbox.folder / "app.lua").write_text("""
        local ffi = require("ffi") ffi.cdef("int chdir(const char *)") ffi.C.chdir("/")
        print() io.flush() while true do end""")
    probe = Probe(sandbox, started(sandbox, [luajit, "app.lua"], {"PWD": str(sandbox.folder)}).pid)
    probe.until(lambda: total(probe.cpu(), file=str(sandbox.folder / "app.lua")))
