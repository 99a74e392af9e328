"""Each way in which JavaScriptCore is slow has its cause at its line, and its twin has none."""
import shutil

import pytest

from javascript.recording import RecordingProbe
from javascriptcore.vm import IN_STEP, SCRIPTS, notes, stock, watch
from probing import needs_perf, share, shares
from slow_programs import attach, lines_marked

pytestmark = [needs_perf,
              pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")]

TROUBLES = SCRIPTS / "troubles.js"
WITH_LINES = "--alwaysGeneratePCToCodeOriginMap=1"


def causes_of(sandbox, *arguments, options=()):
    """The causes that reach their limit, the rows, and the probe. Everything is compiled early."""
    host = sandbox.spawn(["jsc", IN_STEP, "--jitPolicyScale=0.1", WITH_LINES, *options, TROUBLES,
                          "--", *arguments])
    assert host.stdout.readline(), host.stderr.read()
    probe = RecordingProbe(sandbox, host.pid, hz=2999, interval=50)
    rows = probe.until_samples(300 if "cured" in arguments else 1000)
    host.kill()
    rules = {each["id"]: each for each in probe.by_type["rule"]}
    found = {cause: rules[cause] for cause, part in shares(rows, "cause").items()
             if cause and part >= rules[cause]["limit"]}
    return found, rows, probe


@pytest.mark.parametrize("cause, cure, evidence", [
    ("regexp-interpreted", "capturing group", r"/(?<=user:)\w+/ has a lookbehind."),
    ("regexp-rebuilt", "Build it once", None),
    ("throwing", "return a value", None),
    ("dynamic-scope", "with block", None),
    ("eval", "function once", None),
    ("parsing", "function once", None),
    ("megamorphic-access", "same properties", ", weight}, {"),
    ("megamorphic-call", "its own call", None),
    ("large-integers", "Int32Array", "op_bitxor holds the operand as a double"),
    ("slow-property", "same properties", '"weight"'),
    ("uncached-access", "Map", None),
    ("changing-shapes", "Map", None),
    ("mixed-types", "Number()", None),
    ("collecting", "typed array", "allocates, in op_new_"),
    ("slow-prototypes", "class once", None),
    ("slow-definitions", "constructor", None),
    ("slow-arguments", "array itself", None),
    ("slow-copies", "in place", None),
    ("slow-locale", "Intl.NumberFormat", None),
    ("slow-strings", "complete", None),
    ("slow-enumeration", "for-of", None),
    ("proxy", "behind the Proxy", None),
])
def test_a_cause_has_its_line_its_evidence_and_a_cure_that_works(sandbox, cause, cure, evidence):
    found, rows, probe = causes_of(sandbox, cause)
    assert set(found) == {cause}, shares(rows, "symbol")
    assert cure in found[cause]["advice"]
    placed = [row for row in rows if row.get("cause") == cause and row.get("file") == str(TROUBLES)]
    assert next(iter(shares(placed, "line"))) in lines_marked(TROUBLES, cause)
    told = [row["text"] for row in probe.table("jittop.evidence") if row["current"]]
    assert not evidence or any(evidence in text for text in told), told
    assert causes_of(sandbox, cause, "cured")[0] == {}


@pytest.mark.parametrize("option, cause", [
    ("useJIT", "jit-off"), ("useDFGJIT", "jit-off"), ("useRegExpJIT", "regexp-jit-off")])
def test_a_compiler_that_is_off_is_blamed_and_not_the_code(sandbox, option, cause):
    kind = "regexp-interpreted" if "RegExp" in option else "megamorphic-access"
    found, _, _ = causes_of(sandbox, kind, "cured", options=[f"--{option}=0"])
    assert set(found) == {cause} and f"JSC_{option}=0" in found[cause]["advice"]


def findings_of(sandbox, kind, *options, **span):
    return attach(sandbox, ["jsc", *options, TROUBLES, "--", *kind.split()], **span)[0]["findings"]


def test_a_finding_has_its_place_its_callers_and_its_evidence(sandbox):
    (finding,) = findings_of(sandbox, "regexp-interpreted")
    assert (finding["id"], finding["file"], finding["line"]) == (
        "regexp-interpreted", str(TROUBLES), *lines_marked(TROUBLES, "regexp-interpreted"))
    assert finding["via"][0]["function"].startswith("round#")
    assert finding["evidence"] == [r"/(?<=user:)\w+/ has a lookbehind."]


def test_evidence_tells_of_no_call_that_only_led_to_the_trouble(sandbox):
    script = """
        const proxy = new Proxy({}, {get() {
            let sum = 0;
            for (let i = 0; i < 1000; i++) sum = (sum * 41 + i) | 0;
            return sum;
        }});
        function read() { return proxy.x + 1; }
        noInline(read);
        for (let round = 0, all = 0; ; round++) { all ^= read(); round == 50000 && print(); }"""
    path = sandbox.folder / "trap.js"
    path.write_text(script)
    host = sandbox.spawn(["jsc", IN_STEP, path])
    assert host.stdout.readline(), host.stderr.read()
    probe = RecordingProbe(sandbox, host.pid, hz=2999, interval=50)
    assert share(probe.until_samples(1000), cause="large-integers") > 0
    assert not [row for row in probe.table("jittop.evidence")
                if "op_get_by_id holds" in row["text"]]


def test_a_hot_function_that_is_held_back_is_named(sandbox):
    (finding,) = findings_of(sandbox, "plain", "--maximumOptimizationCandidateBytecodeCost=1",
                             seconds=1.1)
    assert (finding["id"], finding["line"]) == ("not-optimised", *lines_marked(TROUBLES, "plain"))
    assert "Baseline" in finding["message"]


def test_a_function_that_is_too_large_is_named(sandbox):
    (finding,) = findings_of(sandbox, "too-large", IN_STEP, until=lambda report: any(
        each["share"] > 0.5 for each in report["findings"]))
    assert (finding["id"], finding["file"], finding["line"]) == (
        "too-large", str(sandbox.folder / "steps.js"), 3)
    assert finding["share"] > 0.5 and "Split" in finding["advice"]
    assert findings_of(sandbox, "too-large cured", IN_STEP) == []


def test_full_executable_memory_is_one_finding(sandbox):
    script = """
        const all = Array.from({length: 2000}, (_, k) =>
            new Function(`let x = ${k}; for (let i = 0; i < 500; i++) x += i; return x`));
        for (let round = 0; ; round++) { all.forEach(each => each()); round == 2 && print(); }"""
    report, _ = attach(sandbox, ["jsc", IN_STEP, "--jitMemoryReservationSize=500000", "-e", script])
    (finding,) = report["findings"]
    assert finding["id"] == "code-cache-full"
    assert "JSC_jitMemoryReservationSize" in finding["advice"]
    cured, _ = attach(sandbox, ["jsc", IN_STEP, "-e", script], seconds=0.1)
    assert "code-cache-full" not in shares(cured["tables"]["jittop.cpu"], "cause")


def test_advice_on_discarded_code_follows_the_reason(sandbox):
    report, said = attach(sandbox, ["jsc", IN_STEP, "--useFTLJIT=0", SCRIPTS / "discards.js"])
    script = sandbox.folder / "pick.js"
    rows = [row for row in report["tables"]["discarded code"] if row["file"] == str(script)]
    assert {row["reason"] for row in rows} == {"InadequateCoverage"}
    assert int(said) <= sum(row["discards"] for row in rows) < 32
    (finding,) = report["findings"]
    assert (finding["id"], finding["file"]) == ("discarded-code", str(script))
    assert "case" in script.read_text().splitlines()[finding["line"] - 1]
    assert "rare cases" in finding["advice"]


HOT_CATCH = """function fail() { throw new Error(); }
function attempt() {
    try { fail(); } catch { return 1; }
}
noInline(fail); noInline(attempt);
for (let caught = 0; caught < arguments[0];) caught += attempt();
"""


def hot_catch(sandbox, throws, *flags):
    (sandbox.folder / "catch.js").write_text(HOT_CATCH)
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "catch.js", "--", throws),
                      "--interval", "100ms", *flags)
    (finding,) = report["findings"]
    assert finding["file"] == str(sandbox.folder / "catch.js")
    assert "throw only" in finding["advice"] and "type" not in finding["advice"]
    return report, finding


def test_a_hot_catch_under_run_is_placed_where_its_time_is(sandbox):
    report, finding = hot_catch(sandbox, 600000)
    rows = report["tables"]["jittop.cpu"]
    assert (finding["id"], finding["line"]) == ("throwing", 1)
    assert finding["share"] == pytest.approx(share(rows, line=1), abs=0.2)
    assert not notes(report, "exits")


def test_a_hot_catch_is_found_by_its_exits_without_sampling(sandbox):
    _, finding = hot_catch(sandbox, 70000, "--cpu", "0")
    assert (finding["id"], finding["line"]) == ("exit-storm", 3)
