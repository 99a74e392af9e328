"""The LuaJIT adapter's figures, against jit.dump's in the same process."""
import json
import re
from collections import Counter

import pytest

from luajit.vms import (ENV, PROGRAMS, Dump, every_luajit, line_of, lint, notes, one_luajit,
                        totals, watch)
from support import by_name

# Older versions of jit.dump give these bytecodes by number, as listed in jit.vmdef.
NUMBERED = {"50": "UCLO", "51": "FNEW", "71": "VARG", "72": "ISNEXT"}
UNPATCHED = {"JFORI": "FORI", "JFORL": "FORL", "JITERL": "ITERL", "JFUNCF": "FUNCF"}

# Gives the adapter a wrong address for every trace, which is how an unknown layout would look.
UNKNOWN_LAYOUT = """
    local util = require("jit.util")
    local tracemc = util.tracemc
    util.tracemc = function(trace) return tracemc(trace), 1 end
    require("jittop")
    util.tracemc = tracemc
"""


def dumped(sandbox, luajit, mode, *arguments, flags=(), options=()):
    dump = sandbox.folder / "dump"
    result = watch(sandbox, [luajit, *options, f"-jdump=T{mode},{dump}", *arguments], *flags)
    return result.report, Dump(dump)


def without_folder(label):
    return re.sub(r"^[^/:]*/", "", label)


def tally(report, table):
    counts = Counter()
    for name, count in by_name(report, table, "count").items():
        counts[without_folder(name)] += count
    return counts


def assert_traces_match(report, dump):
    counters = by_name(report, "counters", "value")
    ours = [counters[name] for name in
            ("traces started", "traces compiled", "traces aborted", "flushes")]
    assert ours == [dump.events[what] for what in ("start", "stop", "abort", "flush")]
    assert +Counter(by_name(report, "code", "count")) == dump.traces
    assert tally(report, "fallbacks") == dump.fallbacks

    reasons, sites = Counter(), Counter()
    for (line, reason), count in dump.aborts.items():
        reason = re.sub(r"(?<=bytecode )\d+", lambda number: NUMBERED[number[0]], reason)
        reasons[reason] += count
        sites[f"{line}: {reason}"] += count
    assert by_name(report, "aborts", "count") == reasons
    assert tally(report, "abort sites") == sites


@one_luajit
def test_luacheck_matches_jit_dump(sandbox, luajit):
    report, dump = dumped(sandbox, luajit, "tx", *lint(1)[:-20])
    assert dump.events["flush"] > 0 and dump.events["abort"] > 1000
    assert_traces_match(report, dump)
    assert totals(report)["exits"] == dump.events["exit"]

    # jit.dump tells the line only of an exit from which a side trace starts.
    ours, theirs = Counter(), Counter()
    for row in report["tables"]["exits"]:
        ours[without_folder(row["origin"])] += row["count"]
    for site in dump.exits.keys() & dump.exit_lines.keys():
        theirs[dump.exit_lines[site]] += dump.exits[site]
    assert sum(theirs.values()) > dump.events["exit"] / 2
    assert theirs - ours == {}


@every_luajit
def test_code_sizes_match_jit_dump_for_each_kind_of_trace(sandbox, luajit):
    twice = f"dofile('{PROGRAMS}/mixed.lua') jit.flush() dofile('{PROGRAMS}/mixed.lua')"
    report, dump = dumped(sandbox, luajit, "tm", "-e", twice)
    assert len(dump.bytes) == 3 and dump.live != dump.bytes
    assert by_name(report, "code", "bytes") == dump.bytes
    assert by_name(report, "code", "live") == dump.live
    assert_traces_match(report, dump)
    assert line_of("mixed.lua", "falls back") in by_name(report, "fallbacks")


@every_luajit
def test_every_exit_has_the_line_and_bytecode_at_which_its_side_trace_starts(sandbox, luajit):
    report, dump = dumped(sandbox, luajit, "tbx", PROGRAMS / "mixed.lua",
                          options=["-Ohotexit=1", "-e", "collectgarbage('stop')"])
    ours, theirs = Counter(), Counter()
    for row in report["tables"]["exits"]:
        ours[without_folder(row["origin"]), row["bytecode"], row["opcode"]] += row["count"]
    for site, count in dump.exits.items():
        position, opcode = dump.exit_bytecodes[site]
        opcode = "ITERN" if opcode == "JLOOP" else UNPATCHED.get(opcode, opcode)
        theirs[dump.exit_lines[site], position, opcode] += count
    assert ours == theirs
    inlined = {row["function"] for row in report["tables"]["exits"]
               if row["origin"] == "luajit/mixed.lua:4"}
    assert inlined == {"luajit/mixed.lua:2"}


@every_luajit
def test_light_mode_counts_all_but_exits_and_says_so(sandbox, luajit):
    report, dump = dumped(sandbox, luajit, "tx", PROGRAMS / "mixed.lua", flags=["--light"])
    assert_traces_match(report, dump)
    assert dump.events["exit"] > 0 and report["tables"]["exits"] == []
    assert "--light" in notes(report, "exits")


@every_luajit
def test_an_unknown_layout_loses_only_the_places_of_exits(sandbox, luajit):
    report, dump = dumped(sandbox, luajit, "txm", PROGRAMS / "mixed.lua",
                          options=["-E", "-e", f"package.cpath = os.getenv('LUA_CPATH')"
                                               f"{UNKNOWN_LAYOUT}"])
    assert_traces_match(report, dump)
    assert by_name(report, "code", "bytes") == dump.bytes
    assert report["tables"]["exits"] == [
        {"opcode": "unresolved", "reason": "unresolved", "count": dump.events["exit"]}]
    assert "not located" in notes(report, "exits")


@every_luajit
def test_rows_do_not_multiply_when_trace_numbers_are_reused(sandbox, luajit):
    code = f"for _ = 1, 50 do dofile('{PROGRAMS}/mixed.lua') collectgarbage() end"
    report = watch(sandbox, [luajit, "-e", code]).report
    assert totals(report)["stop"] > 400
    assert len(report["tables"]["exits"]) < 40


@every_luajit
def test_a_blacklisted_function_is_listed_apart_from_loops(sandbox, luajit):
    code = """local function make(i)
                 return function() return i end
              end
              local function drive() for i = 1, 300000 do make(i) end end
              jit.off(drive) drive()"""
    report = watch(sandbox, [luajit, "-e", code]).report
    assert by_name(report, "blacklisted functions", "count") == {
        "(command line):1: NYI: bytecode FNEW at (command line):2": 1}
    assert by_name(report, "blacklisted loops") == {}


@one_luajit
def test_a_call_that_blocks_during_recording_is_not_compile_time(sandbox, luajit):
    # The loop is hot after one turn, so the recorder sleeps through the next ones.
    code = """local ffi = require("ffi") ffi.cdef("int usleep(int)") ffi.C.usleep(0)
              for _ = 1, 4 do ffi.C.usleep(100000) end
              io.write(os.clock())"""
    result = watch(sandbox, [luajit, "-Ohotloop=1", "-e", code])
    compile_seconds = by_name(result.report, "timers", "nanoseconds")["compile"] / 1e9
    assert totals(result.report)["stop"] > 0
    assert 0 < compile_seconds < float(result.stdout)


@one_luajit
@pytest.mark.parametrize("chunk, padding, label", [
    ('"@/srv/app/cache/init.lua"', 0, "cache/init.lua:1"),
    ('"@./main.lua"', 300, "main.lua:301"),
    ('"@main.lua"', 70000, "main.lua:70001"),
    ('"=a name"', 0, "a name:1"),
    ('"views/page.html"', 0, '[string "views/page.html"]:1'),
    ('"=" .. ("é"):rep(5000) .. "a"', 0, "..." + "é" * 99 + "a:1"),
])
def test_exits_are_labelled_by_file_and_line(sandbox, luajit, chunk, padding, label):
    code = f'loadstring(("\\n"):rep({padding}) .. "for i = 1, 100 do end", {chunk})()'
    report = watch(sandbox, [luajit, "-e", code]).report
    assert [row["origin"] for row in report["tables"]["exits"]] == [label]


@one_luajit
@pytest.mark.parametrize("source", ["--hunter2\\nLOOP", "local key = 'hunter2' LOOP",
                                    "local function hunter2() LOOP end hunter2()"])
def test_the_text_of_evaluated_code_reaches_no_label(sandbox, luajit, source):
    loop = "for i = 1, 3e5 do local _ = function() return i end end for _ = 1, 99 do end"
    program = sandbox.folder / "evaluate.lua"
    program.write_text(f'loadstring("{source.replace("LOOP", loop)}")()')
    report = watch(sandbox, [luajit, program]).report
    assert report["tables"]["exits"] and report["tables"]["abort sites"]
    assert "hunter2" not in json.dumps(report)


@one_luajit
@pytest.mark.parametrize("name", ["nil", "'=page' .. i", "'@/nowhere/' .. i"])
def test_ever_new_code_shares_one_row_and_leaves_room_for_files(sandbox, luajit, name):
    code = f"""for i = 1, 2000 do loadstring("for _ = 1, 99 do end --" .. i, {name})() end
               dofile("{PROGRAMS}/mixed.lua")"""
    report = watch(sandbox, [luajit, "-e", code], "--cpu=0").report
    rows = [row for row in report["tables"]["exits"] if "mixed" not in row["origin"]]
    assert len(rows) < 520 and len(report["tables"]["exits"]) > len(rows)
    assert sum(row["count"] for row in rows if row["origin"] == "(other code)") > 1400


@one_luajit
@pytest.mark.parametrize("flags, is_exact", [([], False), (["--exact"], True)])
def test_a_storm_of_exits_is_counted_in_full_only_on_request(sandbox, luajit, flags, is_exact):
    exits = 300_000
    report, = sandbox.run([luajit, PROGRAMS / "storm.lua", exits], "--cpu=0", *flags,
                          env=ENV).reports
    assert (totals(report)["exits"] >= exits) == is_exact
    assert ("--exact" in notes(report, "exits")) != is_exact


@one_luajit
def test_counting_goes_on_after_a_storm_of_traces_with_the_code_that_is_live(sandbox, luajit):
    code = f"""for _ = 1, 3e4 do jit.flush() end
               local function idle() local ends = os.clock() + 1.2
                  repeat local _ = {{}} until os.clock() > ends end
               jit.off(idle) for _ = 1, 99 do end idle()
               collectgarbage("stop") dofile("{PROGRAMS}/mixed.lua") jit.off()
               local util, bytes = require("jit.util"), 0
               for trace = 1, 99 do bytes = bytes + #(util.tracemc(trace) or "") end
               print(bytes)"""
    result = watch(sandbox, [luajit, "-e", code], "--cpu=0")
    assert by_name(result.report, "counters", "value")["flushes"] < 3e4
    assert "lower bound" in notes(result.report, "counters")
    assert sum(by_name(result.report, "code", "live").values()) == int(result.stdout)


@one_luajit
def test_stripped_and_built_in_functions_have_no_made_up_line(sandbox, luajit):
    code = """local plain = loadstring("for i = 1, 100 do end", "=plain")
              loadstring(string.dump(plain, true), "=stripped")()
              table.move({}, 1, 100, 2)"""
    report = watch(sandbox, [luajit, "-e", code]).report
    stripped, builtin = sorted((row["origin"] for row in report["tables"]["exits"]),
                               key=lambda origin: "builtin" in origin)
    assert stripped in ("stripped", "?") and builtin == "builtin:move"


@every_luajit
def test_without_jit_vmdef_counts_stay_exact_and_a_note_tells_how_to_get_names(sandbox, luajit):
    code = "io.write(require('count')(function() require('mixed') end))"
    result = watch(sandbox, [luajit, "-e", code], env={"LUA_PATH": f"{PROGRAMS}/?.lua"})
    assert totals(result.report) == json.loads(result.stdout)
    assert "trace error 7" in by_name(result.report, "aborts")
    assert all(row["opcode"].isupper() for row in result.report["tables"]["exits"])
    assert "LUA_PATH" in notes(result.report)


@one_luajit
def test_numbered_files_with_one_function_at_different_lines_stay_apart(sandbox, luajit):
    function = "local function run(n)", "for i = 1, n do local _ = function() return i end end"
    for number in 1, 2:
        lines = ["", "", function[1], "end return run"]
        lines[number - 1] = function[0]
        (sandbox.folder / f"mod{number}.lua").write_text("\n".join(lines))
    code = 'for number = 1, 2 do dofile("mod" .. number .. ".lua")(200000) end'
    tables = watch(sandbox, [luajit, "-e", code]).report["tables"]
    assert {row["file"] for row in tables["abort sites"] if row["line"] == 3} == {
        f"{sandbox.folder}/mod{number}.lua" for number in (1, 2)}


@one_luajit
def test_files_of_one_name_and_strings_that_begin_alike_stay_apart(sandbox, luajit):
    source = "local n = ...\nfor i = 1, n do local _ = function() return i end end\n" \
             "for _ = 1, 100 do end"
    for site in "shop", "blog":
        (sandbox.folder / site / "lib").mkdir(parents=True)
        (sandbox.folder / site / "lib" / "count.lua").write_text(source)
    code = f"""for _, site in ipairs({{"shop", "./blog"}}) do
                  loadfile(site .. "/lib/count.lua")(200000)
                  loadstring([[{source}]] .. "--" .. site)(200000)
               end"""
    tables = watch(sandbox, [luajit, "-e", code]).report["tables"]
    for table, line in ("exits", 3), ("abort sites", 2), ("blacklisted loops", 2):
        rows = [row for row in tables[table] if row["line"] == line]
        *files, first, second = sorted({row["file"] for row in rows})
        assert files == [f"{sandbox.folder}/{site}/lib/count.lua" for site in ("blog", "shop")]
        assert re.fullmatch(r"(\[string [0-9a-f]{8}\]){2}", first + second)
    assert {row["origin"] for row in tables["exits"] if row["file"] in files} == {"lib/count.lua:3"}
    assert {(row["reason"], row["abort_file"] == row["file"], row["abort_line"], row["count"])
            for row in tables["blacklisted loops"]} == {("NYI: bytecode FNEW", True, "2", 1)}
