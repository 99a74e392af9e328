"""Every way into a Lua process, and that the process cannot tell."""
import json
import re
from collections import Counter

import pytest

from luajit.vms import (ADAPTER, DEMO, ENV, PROGRAMS, every_luajit, installed, line_of, notes,
                        one_luajit, totals, watch)
from probing import needs_perf
from support import BUILD, JITTOP, by_name, cached

MIXED = PROGRAMS / "mixed.lua"
COUNT_MIXED = f"io.write(require('count')(loadfile('{MIXED}')))"
every_lua = pytest.mark.parametrize("lua", installed("luajit") + installed("lua5.[1-4]"))


@every_lua
@pytest.mark.parametrize("own", ["greeting = 'hello'", "@init.lua", "", "error('stop here')",
                                 "this is no Lua", "@missing.lua"])
def test_the_users_lua_init_does_what_it_does_without_jittop(sandbox, lua, own):
    (sandbox.folder / "init.lua").write_text("greeting = 'from a file'")
    command, env = [lua, "-e", "print(greeting)"], {**ENV, "LUA_INIT": own}
    plain = sandbox.execute(command, env=env)
    watched = sandbox.run(command, env=env)
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert watched.stderr.startswith(plain.stderr.partition("\n")[0])


@one_luajit
def test_traces_of_the_users_lua_init_are_counted_with_a_note(sandbox, luajit):
    result = watch(sandbox, [luajit, "-e", ""], env={"LUA_INIT": COUNT_MIXED})
    counts = json.loads(result.stdout)
    assert totals(result.report) == counts
    assert f"LUA_INIT, which started {counts['start']} traces" in notes(result.report, "code")


@every_lua
def test_no_global_is_added_and_nothing_is_printed(sandbox, lua):
    command = [lua, "-e", "for name in pairs(_G) do print(name) end"]
    watched = sandbox.execute(command, env={**ENV, **sandbox.adapter_env()})
    assert sorted(watched.stdout.split()) == sorted(sandbox.execute(command).stdout.split())
    assert (watched.returncode, watched.stderr) == (0, "")


@pytest.mark.parametrize("lua", installed("lua5.[1-4]"))
def test_puc_lua_loads_no_library_of_ours(sandbox, lua):
    code = "io.write(io.open('/proc/self/maps'):read('*a'))"
    result = sandbox.execute([lua, "-e", code], env=sandbox.adapter_env())
    assert "libc" in result.stdout and "libjittop" not in result.stdout


@pytest.mark.parametrize("lua", installed("lua5.1"))
def test_requiring_the_module_in_puc_lua_only_gives_a_cause(sandbox, lua):
    result = sandbox.execute([lua, "-e", "print(require('jittop').start())"], env=ENV)
    assert result.stdout.startswith("nil\tjittop: this is not LuaJIT")
    assert not sandbox.sockets.exists()


@one_luajit
def test_a_process_that_cannot_read_the_adapter_runs_on(sandbox, luajit):
    gone = sandbox.adapter_env()["LUA_INIT"].replace("/init.lua", "/gone.lua")
    result = sandbox.execute([luajit, "-e", "print(1)"], env={"LUA_INIT": gone})
    assert (result.returncode, result.stdout, result.stderr) == (0, "1\n", "")


@one_luajit
def test_nested_installations_do_not_load_each_other_forever(sandbox, luajit):
    env = sandbox.adapter_env()
    env["JITTOP_USER_LUA_INIT"] = env["LUA_INIT"]
    result = sandbox.execute([luajit, "-e", "print(1)"], env={**ENV, **env})
    assert (result.returncode, result.stdout, result.stderr) == (0, "1\n", "")


@every_luajit
def test_jv_prints_every_trace_and_can_be_turned_off(sandbox, luajit):
    log = sandbox.folder / "log"
    once = watch(sandbox, [luajit, f"-jv={log}", MIXED]).report
    assert len(log.read_text().splitlines()) == totals(once)["start"]

    code = "require('jit.v').off()"
    assert totals(watch(sandbox, [luajit, f"-jv={log}", "-e", code, MIXED]).report)["start"] > 0
    assert log.read_text() == ""


@one_luajit
def test_jit_attach_keeps_its_behaviour(sandbox, luajit):
    code = """local seen = {}
              local function handler(name) return function() seen[name] = true end end
              local first, second, parser = handler("first"), handler("second"), handler("parser")
              jit.attach(first, "trace") jit.attach(second, "trace") jit.attach(first)
              jit.attach(parser, "bc") loadstring("") jit.flush()
              print(seen.first, seen.second, seen.parser)
              seen = {} jit.attach(second) jit.attach(parser) loadstring("") jit.flush()
              print(next(seen), pcall(function() jit.attach(1) end))
              jit.attach(function() error("mine", 0) end, "trace") jit.flush()"""
    plain = sandbox.execute([luajit, "-e", code])
    watched = sandbox.run([luajit, "-e", code], env=ENV)
    assert plain.stdout.startswith("nil\ttrue\ttrue\nnil\tfalse") and "mine" in plain.stderr
    assert (watched.stdout, watched.stderr) == (plain.stdout, plain.stderr)
    assert by_name(watched.reports[0], "counters", "value")["flushes"] == 3


@every_luajit
def test_a_required_module_serves_a_late_viewer_the_full_totals(sandbox, luajit):
    code = f"require('jittop') {COUNT_MIXED} io.flush() io.read()"
    process = sandbox.spawn([luajit, "-e", code], env=ENV)
    counts = json.loads(process.stdout.readline())
    report = sandbox.report(process.pid)
    assert totals(report) == counts
    assert report["vm"] == "LuaJIT 2.1"


@one_luajit
def test_the_mode_may_be_typed_in_any_case(sandbox, luajit):
    code = f"require('jittop') {COUNT_MIXED} io.flush() io.read()"
    process = sandbox.spawn([luajit, "-e", code], env={**ENV, "JITTOP_MODE": "Light"})
    counts = json.loads(process.stdout.readline())
    assert totals(sandbox.report(process.pid)) == {**counts, "exits": 0}


@one_luajit
def test_loading_twice_counts_once(sandbox, luajit):
    code = f"package.loaded.jittop = nil assert(require('jittop').start()) {COUNT_MIXED}"
    result = watch(sandbox, [luajit, "-e", code])
    assert totals(result.report) == json.loads(result.stdout)


@one_luajit
def test_a_socket_that_cannot_be_made_is_reported_only_when_asked(sandbox, luajit):
    (sandbox.folder / "file").touch()
    result = sandbox.execute([luajit, "-l", "jittop", "-e", "print(require('jittop').start())",
                              MIXED], env={**ENV, "JITTOP_DIR": str(sandbox.folder / "file")})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("nil\tjittop: cannot listen in $JITTOP_DIR")


@every_luajit
def test_a_late_require_keeps_earlier_handlers_and_owns_up_to_earlier_traces(sandbox, luajit):
    code = """local function spin() for _ = 1, 200 do end end
              local exits = 0
              spin()
              jit.attach(function() exits = exits + 1 end, "texit")
              require("jittop")
              spin() spin() io.write(exits)"""
    result = watch(sandbox, ["env", "-u", "LUA_INIT", luajit, "-e", code])
    assert result.report["tables"]["exits"] == [
        {"opcode": "unresolved", "reason": "unresolved", "count": int(result.stdout)}]
    assert "require it first" in notes(result.report, "code")


@every_luajit
def test_a_handler_that_displaces_ours_is_noticed(sandbox, luajit):
    code = f"""local attach = jit.attach
               require("jittop") dofile("{MIXED}")
               attach(function() end, "trace")
               jit.flush() collectgarbage() dofile("{MIXED}")"""
    report = watch(sandbox, ["env", "-u", "LUA_INIT", luajit, "-e", code]).report
    assert "no longer counted" in notes(report, "counters")
    assert "unresolved" in {row["reason"] for row in report["tables"]["exits"]}


@one_luajit
def test_states_on_several_threads_add_up_exactly_and_free_their_code(sandbox, luajit):
    code = f"""require("jittop")
               io.write(require("count")(function() for _ = 1, 20 do dofile("{MIXED}") end end))"""
    result = watch(sandbox, [BUILD / "bin" / "luajit-embedder", code])
    states = [Counter(json.loads(line)) for line in result.stdout.splitlines()]
    assert len(states) == 8
    assert totals(result.report) == sum(states, Counter())
    assert set(by_name(result.report, "code", "live").values()) == {0}


@every_luajit
def test_a_forked_child_appears_by_itself_with_its_own_counts(sandbox, luajit):
    result = watch(sandbox, [luajit, PROGRAMS / "fork.lua"])
    printed = dict(line.split(" ", 1) for line in result.stdout.splitlines())
    assert len(printed) == 2
    assert {str(report["pid"]): totals(report) for report in result.reports} == {
        pid: json.loads(counts) for pid, counts in printed.items()}


@every_luajit
def test_runaway_recursion_stays_an_ordinary_error(sandbox, luajit):
    assert watch(sandbox, [luajit, PROGRAMS / "overflow.lua"]).stdout == "survived\n"


@every_luajit
@pytest.mark.parametrize("way", ["compiled", "interpreted", "coroutine"])
def test_events_pause_at_the_limit_of_a_stack_and_then_go_on(sandbox, luajit, way):
    command = [luajit, PROGRAMS / "brink.lua", way]
    result = watch(sandbox, command, "--cpu=0")
    assert result.stdout == sandbox.execute(command).stdout
    assert "lower bound" in notes(result.report, "exits")
    assert line_of("brink.lua", "afterwards") in {
        row["origin"] for row in result.report["tables"]["exits"]}


@one_luajit
def test_a_storm_is_counted_in_full_while_the_program_listens_too(sandbox, luajit):
    code = f"""local exits = 0
               jit.attach(function() exits = exits + 1 end, "texit")
               arg = {{ 300000 }} dofile("{PROGRAMS}/storm.lua") print(exits)"""
    command = [luajit, "-e", code]
    result = watch(sandbox, command, "--cpu=0")
    assert result.stdout == sandbox.execute(command).stdout
    assert totals(result.report)["exits"] == int(result.stdout)


@one_luajit
def test_no_module_but_ours_stays_loaded(sandbox, luajit):
    command = [luajit, "-e", "for name in pairs(package.loaded) do print(name) end"]
    plain = sandbox.execute(command).stdout.split()
    assert sorted(watch(sandbox, command).stdout.split()) == sorted([*plain, "jittop"])


@every_luajit
def test_events_leave_no_garbage_in_the_programs_heap(sandbox, luajit):
    # A flush frees no traces, so their share of the heap is compared with a plain run's.
    code = """local function spin() for _ = 1, 200 do end end
              local function drive() for _ = 1, 1000 do jit.flush() spin() end end
              jit.off(drive) drive() collectgarbage() collectgarbage("stop")
              local before = collectgarbage("count") drive()
              print(collectgarbage("count") - before)"""
    plain = float(sandbox.execute([luajit, "-e", code]).stdout)
    assert float(watch(sandbox, [luajit, "-e", code]).stdout) == pytest.approx(plain, abs=1)


@one_luajit
def test_the_installed_module_is_where_lua_looks_for_modules(sandbox, luajit):
    prefix = sandbox.folder / "prefix"
    assert sandbox.execute(["cmake", "--install", BUILD, "--prefix", prefix]).returncode == 0
    modules = prefix / cached("CMAKE_INSTALL_LIBDIR") / "lua" / "5.1"
    code = "assert(require('jittop').start()) io.write(io.open('/proc/self/maps'):read('*a'))"
    result = sandbox.execute([luajit, "-e", code], env={**ENV, "LUA_CPATH": f"{modules}/?.so"})
    assert f"{modules.parents[1]}/libjittop.so" in result.stdout
    assert str(ADAPTER) not in result.stdout


@one_luajit
@needs_perf
def test_the_demo_quietly_shows_a_costly_line_beside_code_and_exits(sandbox, terminal, luajit):
    process = sandbox.spawn([luajit, DEMO], env={**ENV, **sandbox.adapter_env()})
    sandbox.wait_for_agent(process.pid)
    terminal.open([JITTOP, "--interval", "200ms", process.pid])
    terminal.wait_for(lambda screen: re.search(r"% of CPU: demo.lua:\d+ makes a closure", screen),
                      "side trace", "EXITING OPCODE")
    process.terminate()
    assert process.communicate() == ("", "")


@one_luajit
@pytest.mark.parametrize("arguments", [["many"], ["-1"], ["1", "2"]])
def test_the_demo_explains_a_wrong_argument(sandbox, luajit, arguments):
    result = sandbox.execute([luajit, DEMO, *arguments])
    assert result.returncode == 2 and "number of rounds" in result.stderr


@every_luajit
@pytest.mark.parametrize("option, is_said", [("-joff", True), ("-jon", False)])
def test_a_jit_that_is_off_is_named_as_a_cause_of_no_code(sandbox, luajit, option, is_said):
    report = watch(sandbox, [luajit, option, "-e", "for _ = 1, 1000 do end"]).report
    assert ("the JIT is off" in notes(report, "code")) == is_said
