"""Every whole stack of a program that spins or waits under known calls is exactly those calls."""
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from objdump import assert_objdump_agrees
from probing import UNKNOWN, Probe, chain, chains, growth, needs_perf, share, total
from ruby.rubies import (ALL, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, WITH_JIT, WITH_YJIT, WITH_ZJIT,
                         catch_up, each, go_on, probed, tier_of, without_symbols)
from slow_programs import lines_marked
from support import wait_for
from wire import SECOND

pytestmark = needs_perf

STACKS, WAITS = PROGRAMS / "stacks.rb", PROGRAMS / "waits.rb"
HOLD = [("Object#spin", "spin"), ("block in Object#hold", "hold"), ("Object#stay", "stay"),
        ("Object#hold", "hold")]
MAIN = [("<main>", "main")]
PATTERNS = {"pattern": r"/\A(?:\w+ )*\z/", "constant": r"/\A(?:\w+[/ ])*\z/",
            "built": "(pattern built at run time)",
            "interpolated": "(pattern built at run time, or in another file)"}

# A method of Ruby's own has no line.
CALLS = {
    "classes": [*HOLD, ("Billing::Taxes#tax", "tax"),
                ("block (2 levels) in Billing::Cart#total", "inner"), ("Array#zip", None),
                ("block in Billing::Cart#total", "inner"), ("Array#cycle", None),
                ("Billing::Cart#total", "outer"), ("Billing::Cart.checkout", "checkout"),
                ("Object#classes", "classes"), *MAIN],
    "fiber": [*HOLD, ("block in Object#fiber", "fiber"), ("Fiber#resume", None),
              ("Object#fiber", "fiber"), *MAIN],
    "enumerator": [*HOLD, ("block in Object#enumerator", "enumerator"),
                   ("Enumerator::Generator#each", None), ("Enumerator#each", None),
                   ("Enumerator#next", None), ("Object#enumerator", "enumerator"), *MAIN],
    "evaluated": [*HOLD, ("Object#evaluated", "evaluated"), ("Binding#eval", None),
                  ("Object#evaluated", "evaluated"), *MAIN],
    "thread": [*HOLD, ("block in Object#thread", "thread")],
    "native": [("Marshal.dump", None), ("block in Object#native", "native"),
               ("Object#stay", "stay"), ("Object#native", "native"), *MAIN],
    **{scene: [(name, None), ("String#match?", None), (f"block in Object#{scene}", scene),
               ("Object#stay", "stay"), (f"Object#{scene}", scene), *MAIN]
       for scene, name in PATTERNS.items()},
}


def is_whole(row):
    return "stack" in row and row["stack"][-1] != UNKNOWN


class Scenes:
    def __init__(self, sandbox, ruby, env=None):
        self.host, self.probe = probed(sandbox, ruby.command(STACKS.name), env)

    def play(self, scene, innermost, count=10, **labels):
        """The rows of at least so many whole stacks that begin with one of these functions."""
        go_on(self.host, scene)
        assert self.host.stdout.readline(), self.host.stderr.read()
        catch_up(self.probe)
        before = self.probe.table("jittop.stacks")

        def enough():
            rows = [row for row in growth(before, self.probe.table("jittop.stacks"))
                    if is_whole(row) and chain(row)[0] in innermost and row["state"] != "compiler"]
            return total(rows, **labels) >= count * SECOND / self.probe.hz and rows
        rows = self.probe.until(enough)
        self.host.send_signal(signal.SIGUSR1)
        return rows


def assert_calls(scenes, scene):
    calls = CALLS[scene]
    labels = {"thread": "a name of more than fifteen bytes"} if scene == "thread" else {}
    rows = scenes.play(scene, [calls[0][0]], **labels)
    for row in rows:
        assert chain(row) == tuple(name for name, _ in calls)
        for frame, (_, mark) in list(zip(row["stack"], calls))[1:]:
            assert (frame.builtin, frame.own) == (not mark, bool(mark)), frame
            if mark:
                assert frame.file == str(STACKS) and frame.line in lines_marked(STACKS, mark)
    return rows


@each(WITH_JIT + ALL[:1])
def test_a_stack_has_every_call_with_its_class_line_and_tier(sandbox, ruby):
    scenes = Scenes(sandbox, ruby)
    for scene in CALLS:
        assert_calls(scenes, scene)

    for row in scenes.play("tiers", ["Object#spin"]):
        tiers = {frame.name: frame.tier for frame in row["stack"]}
        assert tiers["Object#spin"] == tiers["Object#tiers"] == tier_of(ruby)
        assert tiers["Object#leaving"] == tiers["<main>"] == "interpreter"

    for row in scenes.play("turns", ["Object#left_leaf", "Object#right_leaf"], 60):
        leaf, through, caller = chain(row)[:3]
        assert (through, caller) == ("Object#through", leaf.replace("leaf", "caller"))

    rows = scenes.play("after_c_method", ["Object#late_leaf", "block in Object#after_c_method"])
    assert share(rows, stack=lambda stack: stack[0].name == "Object#late_leaf") > 0.5

    # The JITs call this helper without storing where they are.
    rows = scenes.play("helper", ["String#==", "Object#compare"], 30)
    assert share(rows, stack=lambda stack: next(frame.line for frame in stack if frame.own)
                 in lines_marked(STACKS, "compare")) > 0.9

    # Their tiers would show only further up the native stack than a sample reaches.
    for row in scenes.play("deep_tiers", ["Object#spin"]):
        tiers = {frame.name: frame.tier for frame in row["stack"]}
        assert tiers["Object#left_early"] in ("interpreter", None)
        assert tiers["Object#deep_tiers"] in (tier_of(ruby), None)

    # YJIT's code for the costly line shows no line, and ZJIT has no code for it at all.
    if ruby not in WITH_ZJIT:
        cheap, rows = lines_marked(STACKS, "cheap"), scenes.play("unchecked", ["Object#mask"], 40)
        assert share(rows, stack=lambda stack: stack[0].line in cheap and not stack[0].near) < 0.35


@each(NEWEST)
def test_a_ruby_without_symbols_has_the_same_stacks(sandbox, ruby):
    scenes = Scenes(sandbox, ruby, without_symbols(sandbox, ruby))
    for scene in "classes", "fiber", "thread", "native", "pattern":
        assert_calls(scenes, scene)


@each(NEWEST)
def test_a_function_knows_its_gem_and_a_long_name_keeps_its_place(sandbox, ruby):
    (commands := sandbox.folder / "bundle" / "bin").mkdir(parents=True)
    shutil.copy(Path(ruby.path).with_name("rake"), commands)
    row = Scenes(sandbox, ruby).play("packages", ["Object#spin"], 3)[0]
    long, library, *others = row["stack"][len(HOLD):-2]
    assert long.name.startswith("Object#long_namename") and long.name.endswith("…")
    assert (long.file, long.line, long.own) == ("/srv/app/long.rb", 7, True)
    assert library.file.startswith("/") and library.file.endswith("/rubygems/kernel_require.rb")
    assert [(frame.package, frame.own) for frame in (library, *others)] == [
        ("rubygems", False), (None, False), (None, True), (None, True), ("rails", False),
        ("net-http", False)]


@each(WITH_YJIT[:1] + NEWEST + WITH_ZJIT)
def test_no_walk_of_rdoc_ends_before_the_root(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command("document.rb", gems=True))
    go_on(host)
    rows = [row for row in probe.until_stacks(300) if "stack" in row]
    # A sample whose frames could not be copied keeps one function, and perhaps what that called.
    assert not [row for row in rows if not is_whole(row) and len(row["stack"]) > 4]
    whole = [row for row in rows if is_whole(row)]
    assert total(whole) > total(rows) / 2
    assert {chain(row)[-1] for row in whole} == {"<main>"}
    assert not any("freed" in name for row in whole for name in chain(row)[-3:])
    assert share(whole, stack=lambda stack: any(
        (frame.name, frame.package) == ("RDoc::RDoc#document", "rdoc") for frame in stack)) > 0.9


@each(WITH_YJIT[:1] + NEWEST)
def test_freed_code_does_not_keep_its_name(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command("reuse.rb"))
    assert share(probe.until_samples(100), file="older.rb") > 0.5
    go_on(host)
    host.stdout.readline()
    catch_up(probe)
    rows = probe.until_samples(150)
    assert share(rows, file="newer.rb", function=lambda name: name.startswith("newer")) > 0.5
    assert not total(rows, file="older.rb")
    assert not total(rows, function=lambda name: "older" in (name or ""))


@each([ruby for ruby in NEWEST if ruby.release >= (3, 3)])
def test_ractors_that_take_turns_on_one_native_thread_have_their_own_stacks(sandbox, ruby):
    program = """def spin(left = 200_000) = (left -= 1 while left > 1)
                 def odd = (spin; sleep 0.0001); def even = (spin; sleep 0.0001)
                 Ractor.new { odd while true }; Ractor.new { even while true }
                 puts; $stdout.flush; sleep"""
    _, probe = probed(sandbox, ruby.plus("-W0").command(program), {"RUBY_MAX_CPU": "1"})
    probe.until_stacks(20)
    rows = []

    def has_seen_both():  # One may keep the thread for a tenth of a second.
        rows.extend(row for row in probe.until_stacks(100) if chain(row)[:1] == ("Object#spin",))
        return len({chain(row) for row in rows if is_whole(row)}) > 1
    probe.until(has_seen_both)
    assert {chain(row) for row in rows if is_whole(row)} == {
        ("Object#spin", name, "block in <main>") for name in ("Object#odd", "Object#even")}
    assert share(rows, stack=lambda stack: stack[-1] != UNKNOWN) > 0.5


@each(OLDEST_AND_NEWEST)
def test_a_brief_fork_has_its_names_and_no_false_note(sandbox, ruby):
    program = """def now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
                 def job(left = 20_000) = (left -= 1 while left > 1)
                 puts; $stdout.flush; gets
                 4.times { Process.wait(fork { job while now < 0.05 }) }"""
    host, probe = probed(sandbox, ruby.command(program))
    go_on(host)
    rows = probe.until_end()
    assert total(rows, function="Object#job") > 0.1 * SECOND, chains(probe.table("jittop.stacks"))
    assert "laid out" not in (probe.notes.get("jittop.cpu") or "")


# ---- Waiting ----------------------------------------------------------------------------------

KINDS = {"holder": ("sleep", "sleep"), "mutex": ("lock", "Mutex"), "monitor": ("lock", "Mutex"),
         "queue": ("idle", "Queue#pop"), "condition": ("idle", "ConditionVariable#wait"),
         "forever": ("idle", "sleep"), "socket": ("io", "IO#gets"),
         "server": ("idle", "UNIXServer#accept"), "child": ("child", "Process.wait"),
         "fiber": ("sleep", "sleep")}


def own_line(stack):
    return next(frame.line for frame in stack if frame.own)


@each(WITH_YJIT)
def test_each_wait_has_its_kind_its_line_and_its_holder(sandbox, ruby):
    host, probe = probed(sandbox, ruby.command(WAITS.name))

    def waiting():
        return {row["thread"]: row for row in probe.table("jittop.dump")
                if row["threads"] and row.get("thread") in KINDS and row.get("kind") != "cpu"}
    probe.until(lambda: waiting().keys() == KINDS.keys() and
                all("holder" in waiting()[name] for name in ("mutex", "monitor")))
    threads = waiting()
    assert {name: (row["kind"], row["symbol"]) for name, row in threads.items()} == KINDS
    for name, row in threads.items():
        assert is_whole(row) and [own_line(row["stack"])] == lines_marked(WAITS, name)
    for name in "mutex", "monitor":
        assert threads[name]["holder"] == threads["holder"]["stack"]

    go_on(host)
    rows = probe.until(lambda: [row for row in probe.table("jittop.waits")
                                if row.get("symbol") == "global lock" and row["thread"] == "busy"
                                and "Object#spin" in chain(row, "holder")])
    assert {row["kind"] for row in rows} == {"lock"}


# ---- A real server ----------------------------------------------------------------------------

def has_rails():
    code = "%w[railties activerecord sqlite3 puma].each { gem _1 }"
    return ALL and not subprocess.run(["ruby", "-e", code], capture_output=True).returncode


@pytest.mark.skipif(not has_rails(), reason="needs Rails and Puma (Debian: ruby-railties, "
                                            "ruby-activerecord, ruby-sqlite3, puma)")
def test_rails_shows_the_line_of_an_n_plus_one_query_and_pumas_threads_are_idle(sandbox):
    path = sandbox.folder / "puma.sock"
    server = sandbox.spawn(["puma", "--environment=production", "--threads=3:3",
                            f"--bind=unix://{path}", PROGRAMS / "shop.ru"])

    def ask():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(path))
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert b"customer 39" in client.makefile("rb").read()

    while "Ctrl-C" not in (line := server.stdout.readline()):
        assert line, server.stderr.read()
    ask()
    probe = Probe(sandbox, server.pid)
    probe.until(lambda: any("tp" in row.get("thread", "") for row in probe.table("jittop.waits")))
    assert {row["kind"] for row in probe.table("jittop.waits")} <= {"idle", "cpu"}

    for _ in range(10):
        ask()
    catch_up(probe)
    rows = [row for row in probe.table("jittop.stacks") if is_whole(row)]
    query, = lines_marked(PROGRAMS / "shop.ru", "N+1")
    assert share(rows, stack=lambda stack: any(
        (frame.name, frame.line) == ("block in OrdersController#index", query) and
        callee.package == "activerecord" for callee, frame in zip(stack, stack[1:]))) > 0.6


# ---- The code view ----------------------------------------------------------------------------

@each(WITH_JIT)
def test_compiled_code_is_listed_with_rubys_own_bytecode_and_its_exits(sandbox, ruby):
    program = """def sum(left, all = 0)
                   all += (left -= 1) & 7 while left > 1
                   all
                 end
                 99.times { sum(9) }
                 puts RubyVM::InstructionSequence.disasm(method(:sum)).scan(/^\\d+ \\w+/).join(',')
                 $stdout.flush; loop { sum(50_000) }"""
    host = sandbox.spawn(ruby.command(program))
    theirs = [each.split() for each in host.stdout.readline().split(",")]
    listing = wait_for(lambda: sandbox.report(host.pid, "--duration=200ms", "--cpu=997",
                                              "--function=Object#sum").get("listings"))[0]
    assert listing["tier"] == tier_of(ruby)
    assert_objdump_agrees(sandbox, listing)
    assert [(each["bytecode"], each["text"]) for each in listing["bytecodes"]] == [
        (int(index), opcode.removeprefix("zjit_")) for index, opcode in theirs]
    assert {each.get("line") for each in listing["instructions"] if each.get("nanoseconds")} <= {
        1, 2, 3}
    assert ("opt_plus", 2) in {(each["opcode"], each["line"]) for each in listing["exits"]}
