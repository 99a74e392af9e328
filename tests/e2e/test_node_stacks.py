"""Node's whole stacks: exactly under a known chain of calls, and on real programs against V8's own
profiler and the program's clock."""
import json
import math
from collections import Counter
from pathlib import Path

import pytest

from node.nodes import (BAILOUT, ENV, NATIVES, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, SUPPORTED,
                        TYPESCRIPT, attach_probe, marked_lines, on)
from probing import chain, growth, needs_perf, share, shares, total
from support import LIBDIR

pytestmark = needs_perf

DEBIAN_PACKAGES = Path("/usr/share/nodejs")


def calls(name):
    return lambda stack: name in [frame.name for frame in stack or ()]


@on(SUPPORTED)
def test_every_sample_under_a_known_chain_is_that_chain(sandbox, node):
    def call(name, tier, is_inlined=False):
        return name, marked_lines("chain.js", name)[0], tier, is_inlined

    def builtin(name):
        return name, 0, None, False

    callers = (
        call("generator", "Ignition"), builtin("Generator.prototype.next"),
        call("Holder", "Ignition"), call("toJSON", "Ignition"), builtin("JSON.stringify"),
        call("callback", "Ignition"), builtin("Array.prototype.sort"),
        call("inlined", "TurboFan", True), call("turboFan", "TurboFan"),
        call("maglev", "Maglev" if node.major >= 24 else "TurboFan"),
        call("sparkplug", "Sparkplug"), call("ignition", "Ignition"))
    _, probe = attach_probe(sandbox, node.command("chain.js", flags=[NATIVES]), hz=4999)
    probe.until(lambda: total(probe.cpu(), function="leaf"))
    rows = [row for row in probe.until_stacks(1000) if "stack" in row]

    assert {chain(row)[:-len(callers) - 1] for row in rows} == {("spin",), ("leaf", "spin")}
    for row in rows:
        *frames, root = row["stack"][-len(callers) - 1:]
        assert tuple((each.name, each.line, each.tier, each.inlined) for each in frames) == callers
        assert (root.name, root.package, root.own) == ("processImmediate", "node", False)
        assert row["thread"] == "main"


@on(NEWEST)
def test_code_that_is_first_met_during_a_collection_gets_its_name_later(sandbox, node):
    moving = sandbox.folder / "moving"
    moving.touch()
    sandbox.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    _, probe = attach_probe(sandbox, node.command("chain.js", flags=[NATIVES]),
                            prefix=["env", f"LD_PRELOAD={LIBDIR}/libmoving_source.so"])
    probe.until_samples(100)
    moving.unlink()
    probe.until(lambda: any(chain(row)[-2:] == ("ignition", "processImmediate")
                            for row in probe.table("jittop.stacks")))


@on(OLDEST_AND_NEWEST)
def test_builtins_have_the_names_that_users_know(sandbox, node):
    _, probe = attach_probe(sandbox, node.command("builtins.js"), hz=2999)

    def named_as_their_callers():
        stacks = [row.get("stack", ()) for row in probe.table("jittop.stacks")]
        return {callee.name for stack in stacks for callee, caller in zip(stack, stack[1:])
                if callee.builtin and caller.own and callee.name == caller.name}

    count = (PROGRAMS / "builtins.js").read_text().count('"() {')
    probe.until(lambda: len(named_as_their_callers()) == count)


@on(NEWEST)
def test_each_function_knows_its_package(sandbox, node):
    """The bundle's map gives its first line to a package, and its second to the program."""
    store = "node_modules/.pnpm/@shop+tax@1.0.0/node_modules/@shop/tax"
    files = {
        "main.js": "console.log(1); require('@shop/tax')(require('./bundle'))",
        f"{store}/index.js": "module.exports = new Function('next', 'next()')",
        "bundle.js": "function pad() { for (let i = 0; ; i = (i + 1) & 255) globalThis.i = i }\n"
                     "module.exports = function print() { pad() }\n"
                     "//# sourceMappingURL=bundle.map",
        "bundle.map": json.dumps({"mappings": "AAAA;ACAA", "sources": [
            "webpack://app/./node_modules/left-pad/index.js", "src/print.ts"]})}
    for name, text in files.items():
        (sandbox.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (sandbox.folder / name).write_text(text)
    (sandbox.folder / "node_modules/@shop").mkdir()
    (sandbox.folder / "node_modules/@shop/tax").symlink_to(sandbox.folder / store)
    _, probe = attach_probe(sandbox, [node.path, "main.js"])
    stack = probe.until(lambda: next((row["stack"] for row in probe.table("jittop.stacks")
                                      if chain(row)[:1] == ("pad",)), None))
    assert [(frame.package, frame.own) for frame in stack[:5]] == [
        ("left-pad", False), (None, True), ("@shop/tax", False), (None, True), ("node", False)]


@on(NEWEST)
def test_an_express_route_has_the_share_that_its_own_clock_gives(sandbox, node):
    if not (DEBIAN_PACKAGES / "express").exists() or not (DEBIAN_PACKAGES / "ajv").exists():
        pytest.skip("node-express and node-ajv are not installed")
    command = ["env", f"NODE_PATH={DEBIAN_PACKAGES}", *node.command("express.js")]
    program, probe = attach_probe(sandbox, command)

    def look():
        probe.until(lambda: True)
        print(file=program.stdin, flush=True)
        rows = probe.table("jittop.stacks")
        return rows, *map(int, program.stdout.readline().split())

    before, began, spent_before = look()
    probe.until(lambda: total(growth(before, probe.table("jittop.stacks")), thread="main") > 1e9)
    after, ended, spent = look()
    rows = [row for row in growth(before, after) if row.get("thread") == "main"]
    four_deviations = 4 * math.sqrt(0.25 / 1000)
    # The time between two readings of the clock includes that of one reading.
    ours = share(rows, stack=calls("validate")) + share(rows, stack=calls("threadTime")) / 2
    assert ours == pytest.approx((spent - spent_before) / (ended - began), abs=four_deviations)

    stack = max((row for row in rows if calls("validate")(row.get("stack"))
                 and row["stack"][0].package == "ajv"), key=lambda row: row["nanoseconds"])["stack"]
    own = [(frame.name, frame.line) for frame in stack if frame.own]
    assert own[0] == ("validate", *marked_lines("express.js", "compile")) and own[1][0] == "order"
    assert {"express", "node"} <= {frame.package for frame in stack}


def typescript(sandbox, node, *flags):
    """The result of a run on one thread, and its stacks as (names, is cut, nanoseconds)."""
    if not TYPESCRIPT.exists():
        pytest.skip("node-typescript is not installed")
    command = node.command("typescript.js", flags=["--single-threaded", *flags])
    result = sandbox.run(command, "--cpu", "997", env=ENV)
    [report] = result.reports
    names = [frame["function"] for frame in report["frames"]]
    return result, [({names[index] for index in row["frames"]}, row.get("truncated", False),
                     row["nanoseconds"]) for row in report["stacks"]
                    if row["state"] not in ("gc", "unknown") and (row["frames"]
                                                                  or row.get("truncated"))]


@on(SUPPORTED[:1])
def test_typescript_reaches_the_root_agrees_with_v8s_trace_and_raises_nothing(sandbox, node):
    result, stacks = typescript(sandbox, node, "--trace-deopt")
    [report] = result.reports
    assert report["findings"] == []
    assert not any("--cpu-prof" in note["text"] or "paused" in note["text"]
                   for note in report["notes"])
    traced, counted = Counter(BAILOUT.findall(result.stdout)), Counter()
    for row in report["tables"]["exits"]:
        assert "opcode" in row and "function" in row
        counted[row["action"], row["reason"]] += row["count"]
    assert traced.total() > 100 and counted == traced

    states = shares(report["tables"]["jittop.cpu"], "state")
    assert states["gc"] > 0.02 and states["compiler"] > 0.02
    assert sum(time for _, is_cut, time in stacks if is_cut) < 0.05 * sum(
        time for _, _, time in stacks)


def times_with_callees(profile):
    """Samples by function in a profile of V8's, in which recursion counts once."""
    nodes = {each["id"]: each for each in profile["nodes"]}
    callers = {1: frozenset()}
    for each in profile["nodes"]:
        for child in each.get("children", ()):
            callers[child] = callers[each["id"]] | {nodes[child]["callFrame"]["functionName"]}
    return Counter(name for sample in profile["samples"] for name in callers[sample])


@on(NEWEST)
def test_typescripts_large_functions_have_the_shares_that_v8s_profiler_gives(sandbox, node):
    _, stacks = typescript(sandbox, node, "--cpu-prof", "--cpu-prof-name=profile")
    theirs = times_with_callees(json.loads((sandbox.folder / "profile").read_text()))
    ours = Counter()
    for names, _, time in stacks:
        ours.update(dict.fromkeys(names, time))
    phases = "createProgram", "getPreEmitDiagnostics", "emit"
    large = [*phases, "parseSourceFile", "bindSourceFile", "checkSourceFile", "checkExpression"]
    assert {name: ours[name] / sum(map(ours.get, phases)) for name in large} == pytest.approx(
        {name: theirs[name] / sum(map(theirs.get, phases)) for name in large}, abs=0.05)
