"""The probe's reader against JavaScriptCore's own clocks, profiler and statistics."""
import json
import re
import shutil
from pathlib import Path

import pytest

from javascriptcore.vm import (IN_STEP, SCRIPTS, altered_copy, embedder_path, library_of,
                               link_buffer_stats)
from probing import Probe, assert_phases_agree, needs_perf, share, shares, total
from slow_programs import lines_marked

pytestmark = [needs_perf,
              pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")]


def named(prefix):
    return lambda function: bool(function) and function.startswith(prefix)


def probed(sandbox, command, samples, env=None):
    """Starts a program, and once it has printed a line, gives the rows of so many samples."""
    host = sandbox.spawn(command, env)
    assert host.stdout.readline(), host.stderr.read()
    probe = Probe(sandbox, host.pid)
    return host, probe, probe.until_samples(samples)


def test_an_embedders_phases_agree_with_its_own_clock(sandbox):
    script = SCRIPTS / "phases.js"
    (sandbox.folder / "allowed").write_text("compiled\nhelper\ncollecting\n")
    options = {"JSC_jitAllowList": "allowed", "JSC_useConcurrentJIT": "0",
               "JSC_useConcurrentGC": "0", "JSC_numberOfGCMarkers": "1"}
    host = sandbox.spawn([embedder_path(), script.read_text()], options)
    host.stdout.readline()
    rows = Probe(sandbox, host.pid).until_end()
    assert_phases_agree(rows, json.loads(host.stdout.readline()), {
        "compiled": {"function": named("compiled#"), "state": "compiled", "tier": "FTL"},
        "interpreted": {"function": named("interpreted#"), "state": "interpreted", "tier": "LLInt"},
        "helper": {"function": named("helper#"), "state": "runtime",
                   "line": lines_marked(script, "helper")[0]},
        "collecting": {"state": "gc"}})
    assert set(shares(rows, "file")) == {"app://embedded.js", None}

    interpreted = [row for row in rows if row["state"] == "interpreted"]
    assert {"op_mul", "op_add", "op_bitand", "op_jless"} <= set(shares(interpreted, "opcode"))


TWO_LINES = """
function mix(point) {
    for (let i = 0; i < 1000; i++) {
        point.a = point.a % 7 + point.b % 5 + point.a % 3 + point.b % 11; // busy


        point.b = point.b % 13 + point.a % 17 + point.b % 19 + point.a % 23; // busy
    }
}
print("ready");
for (const point = {a: 1, b: 2}; ;) mix(point);
"""


@pytest.mark.parametrize("options, tier", [
    (["--useJIT=0"], "LLInt"), (["--useDFGJIT=0"], "Baseline"),
    (["--useFTLJIT=0", "--alwaysGeneratePCToCodeOriginMap=1"], "DFG"),
    (["--alwaysGeneratePCToCodeOriginMap=1"], "FTL")])
def test_each_tier_gives_the_sampled_line(sandbox, options, tier):
    script = sandbox.folder / "mix.js"
    script.write_text(TWO_LINES)
    _, probe, rows = probed(sandbox, ["jsc", IN_STEP, *options, "./mix.js"], 200)
    busy = [share(rows, tier=tier, file=str(script), line=line)
            for line in lines_marked(script, "busy")]
    assert min(busy) > 0.2 and sum(busy) > 0.75, (shares(rows, "line"), shares(rows, "tier"))
    assert not probe.notes.get("jittop.cpu")


INLINED = """
function weigh(items, i) {
    return items[i].box.weight % 7 + items[i + 1].box.weight % 5 + items[i + 2].box.weight; // busy
}
function sum(items) {
    let total = 0;
    for (let i = 0; i < 990; i++)
        total += weigh(items, i);
    return total;
}
noInline(sum);
const items = Array.from({length: 1000}, (_, weight) => ({box: {weight}}));
for (let round = 0; ; round++) { sum(items); if (round === 1000) print("ready"); }
"""


@pytest.mark.parametrize("option", ["--useFTLJIT=0", "--useFTLJIT=1"])
def test_optimised_code_without_a_map_is_placed_by_its_guards(sandbox, option):
    script = sandbox.folder / "weigh.js"
    script.write_text(INLINED)
    _, probe, rows = probed(sandbox, ["jsc", IN_STEP, option, script], 150)
    assert share(rows, function=named("weigh#"), line=lines_marked(script, "busy")[0]) > 0.5
    assert "JSC_alwaysGeneratePCToCodeOriginMap=1" in probe.notes["jittop.cpu"]


NAMES = """
class Größe { constructor() { for (let i = 0; i < 1e5; i++) this.n = i % 7; } }
const 日本 = () => { let x = 0; /* 🙂 */ for (let i = 0; i < 1e5; i++) x += i % 7; return x; };
const all = [() => new Größe(), 日本, () => { for (let i = 0; i < 1e5; i++) globalThis.n = i % 7; }];
all.forEach(each => each());
print([Größe, 日本, all[2]].map(each => $vm.codeBlockFor(each).match(/#\\w+/)).join(""));
readline();
for (;;) all.forEach(each => each());
"""


def test_hashes_are_those_that_the_vm_would_print(sandbox):
    """The VM remembers a hash once it has printed it, so another process is the oracle."""
    (sandbox.folder / "names.js").write_text(NAMES)
    oracle = sandbox.spawn(["jsc", "--useDollarVM=1", "--useJIT=0", "names.js"])
    hashes = re.findall(r"#\w+", oracle.stdout.readline())
    (sandbox.folder / "names.js").write_text(re.sub(r"print.*\nreadline.*", "print();", NAMES))
    _, _, rows = probed(sandbox, ["jsc", "--useJIT=0", "names.js"], 200)
    expected = [name + text for name, text in zip(["Größe", "日本", "<anonymous>"], hashes)]
    assert len(expected) == 3 and set(expected) <= set(shares(rows, "function"))


def test_code_that_is_freed_and_reused_never_keeps_its_old_name(sandbox):
    _, _, rows = probed(sandbox, ["jsc", SCRIPTS / "reuse.js"], 700)
    names = [name for name in shares(rows, "function") if name and name[:5] in ("sorts", "joins")]
    assert len(names) >= 8
    assert total(rows, function=named("sorts"), symbol="sort") > 0
    assert total(rows, function=named("joins"), symbol="join") > 0
    assert total(rows, function=named("joins"), symbol="sort") == 0
    assert total(rows, function=named("sorts"), symbol="join") == 0
    assert max(total(rows, function=name) for name in names) < 0.1e9


def test_sizes_equal_link_buffer_stats(sandbox):
    script = "print($vm.linkBufferStats().slice(0, 0)); print($vm.linkBufferStats()); readline()"
    host = sandbox.spawn(["jsc", IN_STEP, "--useDollarVM=1", SCRIPTS / "exits.js", "-e", script])
    printed = ""
    while "Total" not in printed:
        printed += host.stdout.readline()
    probe = Probe(sandbox, host.pid, hz=0)
    probe.until(lambda: probe.table("code"))
    sizes = {row["name"]: (row["bytes"], row["count"]) for row in probe.table("code")}
    assert sizes == link_buffer_stats(printed) and sizes["FTL"] > (0, 0)
    assert re.fullmatch(r"JavaScriptCore \d+\.\d+\.\d+", probe.hello["vm"])


COUNTED = """
function step(x) { return x.a * 3 + 1; }
noInline(step);
print("ready"); readline();
let sum = 0;
for (const a of [1, 1.5, "2"]) for (let i = 0; i < 1e6; i++) sum += step({a});
print(sum, numberOfDFGCompiles(step), $vm.linkBufferStats().match(/\\w+: \\d+.* count \\d+/g)
    .map(line => line.replace(/:.* count/, "")).sort());
"""


def test_the_output_and_the_vms_counts_are_the_same_watched_or_not(sandbox):
    def output(is_watched):
        host = sandbox.spawn(["jsc", IN_STEP, "--useDollarVM=1", "--useConcurrentGC=0",
                              "-e", COUNTED])
        host.stdout.readline()
        probe = is_watched and Probe(sandbox, host.pid)
        if probe:
            probe.until(lambda: True)
        said = host.communicate("\n")
        assert not probe or total(probe.until_end(), state="compiled") > 0
        return host.returncode, said

    alone = output(False)
    assert alone[0] == 0 and "FTL" in alone[1][0]
    assert output(True) == alone


def test_a_clock_that_a_time_namespace_shifts_costs_no_name(sandbox):
    host = sandbox.spawn(["unshare", "--user", "--map-root-user", "--time", "--monotonic=100000",
                          "--fork", "jsc", "--useJIT=0", "-e", TWO_LINES])
    assert host.stdout.readline(), host.stderr.read()
    probe = Probe(sandbox, int(Path(f"/proc/{host.pid}/task/{host.pid}/children").read_text()))
    assert share(probe.until_samples(120), function=named("mix#")) > 0.9
    assert not probe.notes.get("jittop.cpu")


def test_a_library_whose_tables_are_not_found_still_gives_functions(sandbox):
    altered_copy(library_of(shutil.which("jsc")), sandbox.folder, b"op_enter\0", b"op_entre\0")
    altered_copy(sandbox.folder / library_of(shutil.which("jsc")).name, sandbox.folder,
                 b"\0Total\0", b"\0Totem\0")
    _, probe, rows = probed(sandbox, ["jsc", "--useJIT=0", "-e", TWO_LINES], 100,
                            {"LD_LIBRARY_PATH": str(sandbox.folder)})
    assert share(rows, function=named("mix#"), file="[Command Line]") > 0.5
    assert set(shares(rows, "opcode")) == {None}
    assert probe.table("code") == [] and "No code sizes" in probe.notes["code"]
