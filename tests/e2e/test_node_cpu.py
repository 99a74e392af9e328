"""Node's reader for the probe, against programs' own clocks."""
import json
from collections import Counter

from node.nodes import (ALL, IN_STEP, NATIVES, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, SUPPORTED,
                        attach_probe as attach, marked_lines, on)
from probing import assert_phases_agree, chain, needs_perf, share, shares, total

pytestmark = needs_perf


def user_time(rows):
    return [row for row in rows if row["state"] != "kernel"]


@on(ALL)
def test_each_phase_has_its_share_its_tier_and_its_line(sandbox, node):
    program, probe = attach(sandbox, node.command("phases.js", flags=[NATIVES]))
    rows = probe.until_samples(1200)
    sizes = {row["name"]: row["bytes"] for row in probe.table("code")}
    probe.close()
    program.kill()
    clocks = sum(map(Counter, map(json.loads, program.stdout)), Counter())

    phases = {name: {"function": name} for name in clocks}
    phases["optimized"] = {"function": lambda name: name in ("optimized", "step")}
    assert_phases_agree(rows, clocks, phases)
    assert probe.hello["vm"] == f"Node {node.version}"

    def at_mark(function, mark, **labels):
        own = [row for row in rows if row.get("function") == function]
        return share(own, file=str(PROGRAMS / "phases.js"),
                     line=marked_lines("phases.js", mark)[0], **labels)

    assert at_mark("step", "inlined", state="compiled", tier="TurboFan") > 0.9
    assert total(rows, function="step") > total(rows, function="optimized")
    assert at_mark("matching", "matching", state="compiled", tier="RegExp") > 0.9
    assert at_mark("assembled", "assembled", state="compiled", tier="Wasm") > 0.9
    assert at_mark("unoptimized", "unoptimized", tier="Sparkplug") > 0.9
    assert at_mark("helped", "helped", symbol="v8::internal::Builtin_JsonParse") > 0.9
    if node in SUPPORTED:
        assert all(0 < sizes[tier] < 1 << 20 for tier in ("Sparkplug", "TurboFan", "RegExp"))
    else:
        assert "Node 20 to 26" in probe.notes["exits"]


@on(SUPPORTED)
def test_the_interpreter_has_its_line_and_opcodes(sandbox, node):
    _, probe = attach(sandbox, node.command("slow.js", "arithmetic", flags=["--jitless"]))
    rows = user_time(probe.until_samples(150))
    [line] = marked_lines("slow.js", "arithmetic")
    assert share(rows, state="interpreted", tier="Ignition", function="mix", line=line) > 0.9
    opcodes = set(shares(rows, "opcode"))
    assert {"MulSmi", "Add", "BitwiseAndSmi"} <= opcodes and "Div" not in opcodes
    assert probe.table("flags") == [{"flag": "--jitless", "set": 1}]


@on([node for node in SUPPORTED if node.major >= 24])
def test_maglev_charges_an_inline_cache_to_the_line_that_called_it(sandbox, node):
    flags = [*IN_STEP, "--max-opt=2"]
    _, probe = attach(sandbox, node.command("slow.js", "megamorphic", flags=flags))
    probe.until(lambda: total(probe.cpu(), tier="Maglev"))
    rows = [row for row in probe.until_samples(150) if "StoreIC" in row.get("symbol", "")]
    [line] = marked_lines("slow.js", "megamorphic")
    assert share(rows, tier="Maglev", function="hit", line=line) > 0.9, rows


@on([node for node in SUPPORTED if node.major >= 24])
def test_maglev_gives_a_call_in_a_loop_its_own_line(sandbox, node):
    flags = [*IN_STEP, "--max-opt=2"]
    _, probe = attach(sandbox, node.command("slow.js", "compiling", flags=flags))
    labels = {"tier": "Maglev", "function": "formula", "state": "compiler"}
    probe.until(lambda: total(probe.cpu(), **labels) > 50e6)
    assert not total(probe.cpu(), **labels, symbol="v8::internal::Builtin_FunctionConstructor",
                     line=lambda line: [line] != marked_lines("slow.js", "compiling"))


@on([node for node in SUPPORTED if node.major >= 24])
def test_maglevs_own_time_has_its_true_line_or_says_that_it_has_not(sandbox, node):
    (sandbox.folder / "loop.js").write_text("""
        function mix(hash) {
            for (let i = 0; i < 1e4; i++)
                hash = (hash % 1009 + hash % 1013 + hash % 1019 + hash % 1021 + i) | 0;
            return hash;
        }
        for (let round = 0; ; round++) mix(1), round || console.log("ready");""")
    _, probe = attach(sandbox, [node.path, *IN_STEP, "--max-opt=2", "--no-maglev-inlining",
                                "loop.js"])
    probe.until(lambda: total(probe.cpu(), function="mix", tier="Maglev"))
    rows = [row for row in probe.until_stacks(150) if chain(row)[:1] == ("mix",)]
    assert share(rows, stack=lambda stack: stack[0].near or stack[0].line in (0, 4)) > 0.95, rows
    assert node.major > 24 or "Maglev" in probe.notes["jittop.cpu"]


@on(NEWEST)
def test_the_workers_of_a_process_are_sampled(sandbox, node):
    start = (f"new (require('worker_threads').Worker)({json.dumps(str(PROGRAMS / 'slow.js'))}, "
             "{ argv: ['arithmetic'] })")
    _, probe = attach(sandbox, [node.path, "-e", start])
    rows = user_time(probe.until_samples(200))
    assert share(rows, function="mix") > 0.7, shares(rows, "function")


@on(OLDEST_AND_NEWEST)
def test_code_that_is_freed_and_replaced_never_keeps_its_name(sandbox, node):
    """Each function runs once, for a while, and all the earlier ones are garbage by then."""
    churn = """
        console.log("ready");
        for (let n = 0; ; n++) {
            new Function(`return function f${n}() {
                let x = ${n};
                for (let i = 0; i < 5e6; i++) x = (x * 31 + i) & 0xffff; return x; }`)()();
            gc();
        }"""
    _, probe = attach(sandbox, [node.path, "--expose-gc", "-e", churn])
    spans = [probe.until_samples(150) for _ in range(4)]
    numbers = [sorted({int(row["function"][1:]) for row in rows
                       if row.get("function", "").lstrip("f").isdigit()}) for rows in spans]
    assert all(numbers), spans
    assert all(later[0] >= earlier[-1] for earlier, later in zip(numbers, numbers[1:])), numbers


@on(NEWEST)
def test_a_node_that_ends_keeps_its_last_code_sizes(sandbox, node):
    wait = "for (let i = 0; i < 3e6; i++); console.log('ready'); process.stdin.resume()"
    program, probe = attach(sandbox, [node.path, *IN_STEP, "-e", wait])
    probe.until(lambda: probe.table("code"))
    program.stdin.close()
    probe.until_end()
    assert sum(row["bytes"] for row in probe.table("code")) > 0
