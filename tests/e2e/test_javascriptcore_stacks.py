"""JavaScriptCore's stacks. A program stays under one chain of calls, which each sample must be."""
import json
import re
import shutil

import pytest

from javascriptcore.vm import IN_STEP, SCRIPTS, notes, stock, typescript_path
from probing import Probe, needs_perf, share, total
from slow_programs import lines_marked

pytestmark = [needs_perf,
              pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")]


def bare(name):
    return name and re.sub(r"#\w{6}$", "", name)


def names(row, label="stack"):
    return tuple(bare(frame.name) for frame in row.get(label, ()))


def start(sandbox, source, *options, hz=1999):
    """Gives a probe on a script that has printed a line."""
    (sandbox.folder / "main.js").write_text(source)
    host = sandbox.spawn(["jsc", IN_STEP, *options, "main.js"])
    assert host.stdout.readline(), host.stderr.read()
    return Probe(sandbox, host.pid, hz=hz, interval=50)


def stacks(sandbox, source, *options, samples=100):
    """The rows that have frames. Those of the VM's other threads have none."""
    rows = start(sandbox, source, *options).until_stacks(samples)
    found = [row for row in rows if row.get("stack")]
    assert total(found) > 0.8 * total(rows)
    return found


CHAIN = """
function spin(rounds) {
    for (let i = 0, x = 0; i < rounds; i++) x = (x * 31 + i) & 0xffff; // call
}
function middle(rounds) {

    spin(rounds); // call
}
function outer(rounds) {
    middle(rounds); // call
}
noInline(spin); noInline(outer);
function warm() { for (let i = 0; i < 1e5; i++) outer(5); }
warm();
print("ready");
outer(2e9); // call
"""


@pytest.mark.parametrize("option, tier, is_inlined", [
    ("--useJIT=0", "LLInt", False), ("--useDFGJIT=0", "Baseline", False),
    ("--useFTLJIT=0", "DFG", True), ("--useFTLJIT=1", "FTL", True)])
def test_every_frame_has_its_tier_and_the_line_of_its_call(sandbox, option, tier, is_inlined):
    rows = stacks(sandbox, CHAIN, option)
    _, middle, outer, script = lines_marked(sandbox.folder / "main.js", "call")
    assert {(bare(row["stack"][0].name), row["stack"][0].tier) for row in rows} == {("spin", tier)}
    assert {tuple((bare(frame.name), frame.line, frame.tier, frame.inlined)
                  for frame in row["stack"][1:]) for row in rows} == {
        (("middle", middle, tier, is_inlined), ("outer", outer, tier, False),
         ("<global>", script, "LLInt", False))}


THROUGH = """
function spin() { print("ready"); for (;;) {} }
function compare() { spin(); }
function toJSON() { [2, 1].sort(compare); }
class Holder { get value() { JSON.stringify({toJSON}); } }
function* steps() { new Holder().value; }
function replace() { steps().next(); }
function each() { "a".replace(/a/, replace); }
function bound() { [1].forEach(each); }
function Made() { eval("bound.bind(null)()"); }
Reflect.construct(Made, []);
"""


def test_a_stack_goes_through_builtins_callbacks_getters_generators_and_eval(sandbox):
    rows = stacks(sandbox, THROUGH)
    assert {names(row) for row in rows} == {(
        "spin", "compare", "Array.prototype.sort", "toJSON", "JSON.stringify", "Holder.value",
        "steps", "generatorResume", "replace", "String.prototype.replace", "each",
        "Array.prototype.forEach", "bound", "<eval>", "Made", "Reflect.construct", "<global>")}
    assert {bare(frame.name) for frame in rows[0]["stack"] if frame.own} == {
        "spin", "compare", "toJSON", "Holder.value", "steps", "replace", "each", "bound",
        "Made", "<global>"}


def test_a_stack_that_is_too_deep_is_marked_as_cut(sandbox):
    rows = stacks(sandbox, "function down(n) { if (n) down(n - 1); print(); for (;;) {} }"
                           "down(5000)", "--useJIT=0")
    assert {(frozenset(names(row)[:-1]), names(row)[-1]) for row in rows} == {
        (frozenset({"down"}), None)}


SHARED = """
function helper(x) { for (let i = 0; i < 3000; i++) x = (x * 31 + i) & 0xffff; return x; }
function once(x) { return helper(x) + 1; }
function thrice(x) { return helper(helper(helper(x))) + 1; }
function turn(x) { return thrice(once(x)) + 1; }
noInline(helper); noInline(turn);
for (let round = 0, x = 0; ; round++) { x = turn(x); if (round === 8000) print("ready"); }
"""


def test_callers_of_one_helper_share_it_as_they_call_it_in_turns_of_microseconds(sandbox):
    samples = 1200
    rows = [row for row in stacks(sandbox, SHARED, samples=samples) if names(row)[0] == "helper"]
    assert {names(row)[1:] for row in rows} == {(name, "turn", "<global>")
                                                for name in ("once", "thrice")}
    once = share(rows, stack=lambda frames: bare(frames[1].name) == "once")
    assert once == pytest.approx(0.25, abs=5 * (0.25 * 0.75 / samples) ** 0.5)


BUILTINS = r"""
const text = "x".repeat(3000), numbers = Array.from({length: 2000}, (_, i) => i * 7919 % 503);
const json = JSON.stringify(numbers), typed = new Float64Array(numbers);
const works = [function split() { text.split(""); }, function parse() { JSON.parse(json); },
               function format() { new Intl.DateTimeFormat("en"); },
               function sort() { typed.set(numbers); typed.sort(); },
               function match() { /(x+)y/gi.exec(globalThis.short ??= text.slice(0, 200)); }];
for (let round = 0; ; round++) {
    for (const work of works) for (const end = preciseTime() + 0.002; preciseTime() < end;) work();
    if (round === 5) { fullGC(); print("ready"); }
}
"""


def test_builtins_have_the_names_that_users_know(sandbox):
    expected = {("String.prototype.split", "split"), ("JSON.parse", "parse"),
                ("new Intl.DateTimeFormat", "format"), ("TypedArray.prototype.sort", "sort"),
                ("/(x+)y/gi", "match")}
    probe = start(sandbox, BUILTINS, "--jitPolicyScale=0.1")

    def called():
        """A caller whose code the VM has freed before the probe reads it has no name."""
        return {(names(row)[0], next(bare(each.name) for each in row["stack"] if each.own))
                for row in probe.table("jittop.stacks")
                if "stack" in row and row["stack"][0].builtin and row["stack"][-1].own
                and "(unknown function)" not in names(row)}
    probe.until(lambda: called() >= expected)
    assert {caller for name, caller in called() if name.startswith("/")} == {"match"}


def test_a_builtin_that_optimised_code_calls_without_a_frame_is_named(sandbox):
    rows = stacks(sandbox, """
        const object = {a: 1, b: 2, 0: 3};
        function list() { globalThis.kept = Object.keys(object); }
        noInline(list);
        for (let round = 0; ; round++) { list(); if (round === 20000) print("ready"); }""")
    assert {names(row) for row in rows if row.get("symbol") == "keys"} == {
        ("Object.keys", "list", "<global>")}
    assert total(rows, symbol="slow path of op_call") == 0


def test_a_function_knows_its_package(sandbox):
    files = {"node_modules/.pnpm/a@1/node_modules/@scope/inner/lib/x.js": "inner() { for (;;) {} }",
             "node_modules/outer/index.js": "outer() { print('ready'); inner(); }"}
    for name, text in files.items():
        (sandbox.folder / name).parent.mkdir(parents=True)
        (sandbox.folder / name).write_text(f"function {text}")
    rows = stacks(sandbox, "".join(f"load('{name}');" for name in files) + "outer();")
    assert {tuple((frame.package, frame.own) for frame in row["stack"]) for row in rows} == {
        (("@scope/inner", False), ("outer", False), (None, True))}


def test_typescripts_stacks_reach_the_root_and_equal_the_vms_own_trace(sandbox):
    result = sandbox.run(stock("jsc", typescript_path(), SCRIPTS / "inside_typescript.js"))
    (report,) = result.reports
    assert "characters written" in result.stdout and report["findings"] == []
    sites = report["tables"]["exits"]
    assert len(sites) > 100 and all("opcode" in site for site in sites)
    assert sum("line" in site for site in sites) > 0.95 * len(sites)
    assert not notes(report, "exits") and not notes(report, None)

    program = [row for row in report["stacks"] if row["frames"] or row.get("truncated")]
    assert share(program, truncated=None) > 0.95

    # The VM's trace leaves out the callers that a tail call has replaced, even if it was inlined.
    trace = [re.fullmatch(r"(.*)@(?:.*:(\d+):\d+|\[native code\])", line).groups()
             for line in json.loads(result.stdout.splitlines()[-1])]
    expected = [int(line) for _, line in trace[1:] if line]
    spinning = [frames[1:] for frames in ([report["frames"][index] for index in row["frames"]]
                                          for row in program)
                if frames and bare(frames[0]["function"]) == "spin"]
    assert spinning and len(expected) > 20
    for frames in spinning:
        rest = expected[:]
        for callee, frame in zip([{}, *frames], frames):
            if rest and frame.get("line") == rest[0]:
                rest.pop(0)
            else:
                assert callee.get("inlined") or "file" not in frame, (frame, trace)
        assert not rest


# ---- Waiting -------------------------------------------------------------------------------------

@pytest.mark.parametrize("call, builtin, kind", [
    ("sleepSeconds(1000)", "sleepSeconds", "sleep"),
    ("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", "Atomics.wait", "lock"),
    ("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1e6)", "Atomics.wait", "sleep"),
    ("readFile('pipe')", "readFile", "io")])
def test_a_waiting_thread_has_its_stack_and_its_kind_and_the_helpers_are_idle(sandbox, call,
                                                                              builtin, kind):
    sandbox.execute(["mkfifo", "pipe"])
    probe = start(sandbox, f"function block() {{ print('ready');\n{call}; }}\nfullGC(); block();")

    def waits():
        return {(names(row), row["kind"]) for row in probe.table("jittop.waits")
                if row["kind"] != "cpu" and row["nanoseconds"] > 5e7}
    probe.until(lambda: len(waits()) > 1)
    assert waits() == {((builtin, "block", "<global>"), kind), ((), "idle")}


def test_a_callback_that_sleeps_blocks_the_event_loop(sandbox):
    probe = start(sandbox, """
        function tick() { sleepSeconds(0.15); setTimeout(tick, 150); }
        setTimeout(tick, 150); print("ready");""")
    blocked = probe.until(lambda: [row for row in probe.table("jittop.waits") if "cause" in row])
    assert {(names(row), row["cause"]) for row in blocked} == {
        (("sleepSeconds", "tick"), "blocked-event-loop")}
