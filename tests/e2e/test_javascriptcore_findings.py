"""Each way in which JavaScriptCore is slow gives one finding, at its line."""
import shutil

import pytest

from javascriptcore.vm import IN_STEP, SCRIPTS, notes, stock, watch
from probing import needs_perf, share
from slow_programs import attach, lines_marked

pytestmark = [needs_perf,
              pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")]

TROUBLES = SCRIPTS / "troubles.js"


def findings_of(sandbox, kind, *options, **span):
    return attach(sandbox, ["jsc", *options, TROUBLES, "--", kind], **span)[0]["findings"]


@pytest.mark.parametrize("kind, rule, cure", [
    ("regexp", "regexp-interpreted", "lookbehind"),
    ("exceptions", "exceptions", "return a value"),
    ("with", "dynamic-scope", "with block"),
    ("eval", "eval", "function once"),
    ("property", "slow-property", "same properties"),
    ("element", "slow-element", "Map"),
    ("delete", "slow-delete", "Map"),
    ("arithmetic", "slow-arithmetic", "Number()"),
    ("classes", "slow-prototypes", "class once"),
    ("garbage", "collecting", "typed array"),
    ("copies", "slow-copies", "in place"),
    ("locale", "slow-locale", "Intl.NumberFormat"),
    ("enumeration", "slow-enumeration", "for-of"),
    ("proxy", "slow-proxy", "behind the Proxy"),
])
def test_the_first_finding_has_the_line_and_the_cure(sandbox, kind, rule, cure):
    options = ["--alwaysGeneratePCToCodeOriginMap=1"] if kind == "proxy" else []
    first, *others = findings_of(sandbox, kind, *options)
    assert (first["id"], first["file"]) == (rule, str(TROUBLES))
    assert first["line"] in lines_marked(TROUBLES, kind)
    assert first["share"] > 0.15 and cure in first["advice"]
    assert not others


def test_a_program_that_follows_the_advice_has_no_finding(sandbox):
    assert findings_of(sandbox, "cured") == []


def test_a_hot_function_that_is_held_back_is_named(sandbox):
    (finding,) = findings_of(sandbox, "plain", "--maximumOptimizationCandidateBytecodeCost=1",
                             seconds=1.1)
    assert (finding["id"], finding["line"]) == ("never-optimised", *lines_marked(TROUBLES, "plain"))
    assert "Baseline" in finding["message"]


def test_a_function_that_is_too_large_is_named(sandbox):
    (finding,) = findings_of(sandbox, "large", IN_STEP)
    assert (finding["id"], finding["file"], finding["line"]) == (
        "too-large", str(sandbox.folder / "steps.js"), 3)
    assert finding["share"] > 0.5 and "Split" in finding["advice"]


@pytest.mark.parametrize("option, rule, flag", [
    ("--useJIT=0", "jit-off", "JSC_useJIT=0"),
    ("--useDFGJIT=0", "jit-off", "JSC_useDFGJIT=0"),
    ("--useRegExpJIT=0", "regexp-jit-off", "JSC_useRegExpJIT=0")])
def test_a_compiler_that_is_off_is_blamed_and_not_the_code(sandbox, option, rule, flag):
    (finding,) = findings_of(sandbox, "cured", option)
    assert finding["id"] == rule and flag in finding["advice"]


def test_full_executable_memory_is_one_finding(sandbox):
    script = """
        const all = Array.from({length: 2000}, (_, k) =>
            new Function(`let x = ${k}; for (let i = 0; i < 500; i++) x += i; return x`));
        for (let round = 0; ; round++) { all.forEach(each => each()); round == 2 && print(); }"""
    report, _ = attach(sandbox, ["jsc", IN_STEP, "--jitMemoryReservationSize=500000", "-e", script])
    (finding,) = report["findings"]
    assert finding["id"] == "executable-memory-full"
    assert "JSC_jitMemoryReservationSize" in finding["advice"]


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
    report, finding = hot_catch(sandbox, 250000)
    rows = report["tables"]["jittop.cpu"]
    assert (finding["id"], finding["line"]) == ("exceptions", 1)
    assert finding["share"] == pytest.approx(share(rows, line=1), abs=0.2)
    assert not notes(report, "exits")


def test_a_hot_catch_is_found_by_its_exits_without_sampling(sandbox):
    _, finding = hot_catch(sandbox, 70000, "--cpu", "0")
    assert (finding["id"], finding["line"]) == ("exit-storm", 3)
