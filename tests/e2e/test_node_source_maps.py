"""Places in a program that was compiled from TypeScript, from outside and from inside."""
import json
import os
import shutil
import signal
import subprocess

import pytest

from node.nodes import (ENV, IN_STEP, NEWEST, PROGRAMS, SUPPORTED, TYPESCRIPT, marked_lines, on,
                        watched_env)
from probing import Probe, needs_perf, shares
from support import JITTOP, wait_for

[HOT_LINE] = marked_lines("shop.ts", "hot")
TRANSPILE = """
    const ts = require(process.argv[1]), source = fs.readFileSync(process.argv[2], "utf8");
    const compile = (map) => ts.transpileModule(source, { fileName: "shop.ts", compilerOptions: {
        module: "commonjs", target: "es2020", removeComments: true, sourceRoot: "../my src",
        inlineSources: true, [map]: true } });
    console.log(JSON.stringify([compile("sourceMap"), compile("inlineSourceMap")]));"""


@pytest.fixture(scope="module")
def compiled():
    if not SUPPORTED or not TYPESCRIPT.exists():
        pytest.skip("this needs Node and node-typescript")
    return json.loads(subprocess.check_output(
        [SUPPORTED[0].path, "-e", TRANSPILE, TYPESCRIPT, PROGRAMS / "shop.ts"]))


def lay_out(sandbox, output):
    """Writes a project as the compiler would, and returns the paths of the original and the map."""
    for folder in "my src", "out":
        (sandbox.folder / folder).mkdir()
    (sandbox.folder / "out/shop.js").write_text(output["outputText"])
    if "sourceMapText" in output:
        (sandbox.folder / "out/shop.js.map").write_text(output["sourceMapText"])
    return shutil.copy(PROGRAMS / "shop.ts", sandbox.folder / "my src"), (
        sandbox.folder / "out/shop.js.map")


def command(node, rounds):
    return [node.path, "--no-concurrent-recompilation", "-e",
            f"require('./out/shop.js').run({rounds})"]


def generated_place(sandbox, compiled):
    lines = compiled[0]["outputText"].splitlines()
    return (str(sandbox.folder / "out/shop.js"),
            1 + next(index for index, line in enumerate(lines) if ".price;" in line))


def hottest_place(sandbox, node, before_attaching=lambda: None):
    program = sandbox.spawn(command(node, "Infinity"))
    program.stdout.readline()
    before_attaching()
    probe = Probe(sandbox, program.pid)
    rows = [row for row in probe.until_samples(60) if "Megamorphic" in row.get("symbol", "")]
    program.kill()
    return next(iter(shares(rows, "file"))), next(iter(shares(rows, "line"))), probe.notes


def places_of_exits(sandbox, node):
    [report] = sandbox.run(command(node, 1), env=ENV).reports
    return {(row["file"], row["line"]) for row in report["tables"]["exits"]
            if row["reason"] == "wrong map" and row["origin"].startswith("total")}


@needs_perf
@on(NEWEST)
@pytest.mark.parametrize("form", [0, 1], ids=["file", "inline"])
def test_places_are_those_of_the_original(sandbox, node, compiled, form):
    original, _ = lay_out(sandbox, compiled[form])
    assert places_of_exits(sandbox, node) == {(original, HOT_LINE)}
    assert hottest_place(sandbox, node)[:2] == (original, HOT_LINE)


@needs_perf
@on(NEWEST)
def test_the_screen_opens_the_original(sandbox, node, compiled):
    lay_out(sandbox, compiled[0])
    program = sandbox.spawn(command(node, "Infinity"))
    program.stdout.readline()
    sandbox.terminal.open([JITTOP, "--interval", "100ms", program.pid])
    sandbox.terminal.wait_for(f"shop.ts:{HOT_LINE} meets objects of many shapes")
    sandbox.terminal.press("c", "v")
    sandbox.terminal.wait_for("function total(basket: Basket): number {")


@on(NEWEST)
@pytest.mark.parametrize("escapes", [True, False], ids=["escaped", "plain"])
def test_a_bundle_on_one_line_has_each_of_its_files(sandbox, node, escapes):
    """The map is written out here: column 0 is line 1 of a file, and 16 is line 17 of another."""
    bundle = ("function a(x){ ;}function größe𝒙(x){return x.v}"
              "%PrepareFunctionForOptimization(größe𝒙);"
              "größe𝒙({v:1});größe𝒙({v:1});%OptimizeFunctionOnNextCall(größe𝒙);größe𝒙({v:1});"
              "größe𝒙({w:0,v:1})\n//# sourceMappingURL=maps/bundle%20map.json")
    source_map = {"version": 3, "names": ["mappings", "sources"],
                  "sourcesContent": ['{"sources": ["other.ts"], "mappings": "AAAA"}'],
                  "sources": ["../a.ts", None, '../src/"grün" 😀.ts'], "mappings": "AAAA,gBEgBA"}
    (sandbox.folder / "maps").mkdir()
    (sandbox.folder / "maps/bundle map.json").write_text(
        json.dumps(source_map, ensure_ascii=escapes, indent=1), encoding="utf-8")
    (sandbox.folder / "bundle.js").write_text(bundle, encoding="utf-8")
    [report] = sandbox.run([node.path, "--allow-natives-syntax", "bundle.js"], env=ENV).reports
    [row] = report["tables"]["exits"]
    assert (row["function"], row["file"], row["line"]) == (
        "größe𝒙", f'{sandbox.folder}/src/"grün" 😀.ts', 17)


@on(NEWEST)
def test_a_large_map_is_not_read_into_the_program(sandbox, node, compiled):
    original, map_file = lay_out(sandbox, compiled[0])
    source_map = json.loads(map_file.read_text())
    map_file.write_text(json.dumps({"padding": "x" * (40 << 20), **source_map}))
    program = ("require('./out/shop.js').run(1); const peak = () => process.resourceUsage().maxRSS;"
               "const before = peak(); process.on('SIGUSR2', () => console.log(peak() - before));"
               "console.log('waiting'); process.stdin.resume()")
    host = sandbox.spawn([node.path, *IN_STEP, "-e", program], env=watched_env(sandbox))
    assert [host.stdout.readline() for _ in range(2)] == ["ready\n", "waiting\n"]
    wait_for(lambda: original in sandbox.jittop("report", "--format", "json", host.pid).stdout)
    host.send_signal(signal.SIGUSR2)
    assert int(host.stdout.readline()) < 20 << 10


@needs_perf
@on(NEWEST)
def test_a_map_of_a_later_build_is_not_used(sandbox, node, compiled):
    def rebuild():
        script = sandbox.folder / "out/shop.js"
        script.write_text("// One more line moves all others.\n" + script.read_text())
        map_file.write_text(map_file.read_text().replace('"mappings":"', '"mappings":";'))

    _, map_file = lay_out(sandbox, compiled[0])
    file, line, notes = hottest_place(sandbox, node, rebuild)
    assert (file, line) == generated_place(sandbox, compiled)
    assert "out/shop.js is of another build" in notes[None]


@needs_perf
@on(NEWEST)
@pytest.mark.parametrize("damage", ["cut short", "a pipe", "too large"])
def test_a_map_that_cannot_be_used_leaves_the_generated_place(sandbox, node, compiled, damage):
    _, map_file = lay_out(sandbox, compiled[0])
    if damage == "a pipe":
        map_file.unlink()
        os.mkfifo(map_file)
    else:
        os.truncate(map_file, 150 if damage == "cut short" else 1 << 30)

    generated = generated_place(sandbox, compiled)
    assert places_of_exits(sandbox, node) == {generated}
    file, line, notes = hottest_place(sandbox, node)
    assert (file, line) == generated
    assert "source map of out/shop.js" in notes[None]
