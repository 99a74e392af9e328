"""Exits and listings that are read from outside, against JavaScriptCore's own profiler."""
import json
import shutil
from collections import Counter

import pytest

from javascript.recording import RecordingProbe
from javascriptcore.vm import IN_STEP, Profile, exits
from probing import needs_perf
from slow_programs import lines_marked

pytestmark = [needs_perf,
              pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")]

# Each function loses its bet too seldom to be discarded, so its code and its counts stay.
BETS = """
function width(box) {
    return box.inner.width; // exit
}
function area(box) {
    let sum = 0;
    for (let i = 0; i < 300; i++) sum = (sum * 31 + i) & 0xffff;
    return sum + width(box);
}
function twice(n) { return n + n; }
function repeat(work, input, count) { for (let i = 0; i < count; i++) work(input); }
noInline(area); noInline(twice); noFTL(twice); noDFG(repeat);
const usual = {inner: {width: 1}};
repeat(area, usual, 20000); repeat(twice, 1, 20000);
repeat(area, {inner: {height: 1, width: 1}}, 7);
print("ready");
"""


def test_exits_that_are_read_from_outside_equal_the_profilers(sandbox):
    (sandbox.folder / "bets.js").write_text(
        BETS + "readline(); repeat(twice, 2 ** 30, 5); print('ready'); readline();")
    host = sandbox.spawn(["jsc", IN_STEP, "-p", "profile.json", "bets.js"])
    assert host.stdout.readline(), host.stderr.read()
    (before,) = sandbox.report(host.pid, "--duration", "200ms")["tables"]["exits"]
    assert (before["count"], before["line"]) == (
        7, *lines_marked(sandbox.folder / "bets.js", "exit"))

    host.stdin.write("\n")
    host.stdin.flush()
    assert host.stdout.readline()
    report = sandbox.report(host.pid, "--duration", "200ms")
    host.communicate("\n")
    expected = Profile(sandbox.folder / "profile.json").exits
    assert exits(report) == expected and {key[5] for key in expected} == {"DFG", "FTL"}


def test_a_listing_has_the_profilers_bytecode_and_the_exits_where_guards_lead(sandbox):
    script = sandbox.folder / "bets.js"
    script.write_text(BETS + "do repeat(area, usual, 1000); while (!readFile('stop'));")
    (sandbox.folder / "stop").write_text("")
    host = sandbox.spawn(["jsc", IN_STEP, "--alwaysGeneratePCToCodeOriginMap=1",
                          "-p", "profile.json", script])
    assert host.stdout.readline(), host.stderr.read()
    probe = RecordingProbe(sandbox, host.pid)

    def listed(name):
        wanted = [each["id"] for each in probe.by_type["listing"]
                  if probe.functions[each["function"]].name.startswith("area#")]
        return [item for each in probe.by_type["listed"] if each["id"] in wanted
                for item in each.get(name, ())]
    probe.until(lambda: listed("exits") and listed("instructions") and listed("bytecodes"))
    (sandbox.folder / "stop").write_text("now")
    host.communicate()

    database = json.loads((sandbox.folder / "profile.json").read_text())
    assert {(probe.functions[function].name, index, text.split()[0])
            for function, index, _, text in listed("bytecodes")} == {
        (f"{entry['inferredName']}#{entry['hash']}", each["bytecodeIndex"], each["opcode"])
        for entry in database["bytecodes"] if entry["inferredName"] in ("area", "width")
        for each in entry["bytecode"]}
    assert "op_get_by_id inner" in {text for *_, text in listed("bytecodes")}

    ramps = Counter(text.split()[0] for address, _, text, *_ in listed("instructions")
                    if address in {each[0] for each in listed("exits")})
    assert ramps == {"push": len(listed("exits"))}
    (taken,) = (row for row in probe.table("jittop.instructions") if row["exits"])
    (site,) = (each for each in listed("exits") if each[0] == int(str(taken["address"]), 0))
    assert (taken["exits"], site[1], site[2], site[5]) == (
        7, "op_get_by_id", "BadCache", *lines_marked(script, "exit"))
    assert site[0] in {each[5] for each in listed("instructions") if each[2].startswith("j")}
    inlined = {probe.stack_chains[each[3]][0].name.split("#")[0]
               for each in listed("instructions") if each[3]}
    assert inlined == {"area", "width"}
