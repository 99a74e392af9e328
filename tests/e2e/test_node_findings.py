"""Each kind of slow JavaScript gets its finding, and neither its twin nor a healthy server does."""
import pytest

from node.nodes import IN_STEP, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, marked_lines, on, watched_env
from probing import needs_perf
from slow_programs import attach

pytestmark = needs_perf

# A kind of slow.js, the rule that must come first, and words that lead to the cure.
WITH_TWINS = [
    ("reoptimized", "recompilation-loop", "prototypes"),
    ("megamorphic", "megamorphic-access", "one shape"),
    ("calls", "megamorphic-call", "as data"),
    ("dictionary", "dictionary-objects", "Object.create(null)"),
    ("large", "too-large", "Split"),
    ("bounds", "out-of-bounds", "Compare the index with 0"),
    ("overrun", "out-of-bounds", "not <="),
    ("collector", "collector", "reuse objects"),
]
OTHERS = [
    ("keys", "megamorphic-key", "use a Map"),
    ("mixed", "mixed-types", "Convert strings once"),
    ("sparse", "uncached-access", "fill arrays from the start"),
    ("proxy", "proxy", "plain object"),
    ("scope", "dynamic-scope", "with statement"),
    ("exceptions", "exceptions", "Return a value"),
    ("compiling", "endless-compiling", "as an argument"),
    ("reshaping", "changing-shapes", "undefined instead of deleting"),
]


def for_each(kinds):
    return pytest.mark.parametrize("kind, rule, cure", kinds, ids=[kind for kind, _, _ in kinds])


def diagnose(sandbox, node, kind, rule, cure):
    report, _ = attach(sandbox, node.command("slow.js", kind, flags=IN_STEP), seconds=0.5,
                       until=lambda report: rule in [each["id"] for each in report["findings"]])
    first = report["findings"][0]
    assert first["id"] == rule, report["findings"]
    assert cure in first["advice"] and first["share"] >= 0.15
    if kind == "large":
        assert "eval from slow.js" in first["message"]
    else:
        assert first["file"] == str(PROGRAMS / "slow.js")
        assert first["line"] in marked_lines("slow.js", kind)
    return report


@on(OLDEST_AND_NEWEST)
@for_each(WITH_TWINS)
def test_the_first_finding_names_the_line_and_the_cure_has_none(sandbox, node, kind, rule, cure):
    slow = diagnose(sandbox, node, kind, rule, cure)
    twin, _ = attach(sandbox, node.command("slow.js", kind, "fixed", flags=IN_STEP))
    assert twin["findings"] == []
    before, after = (f"{report['pid']}.jittop" for report in (twin, slow))
    assert sandbox.jittop("diff", "--check", before, after).returncode == 3
    assert sandbox.jittop("diff", "--check", after, before).returncode == 0


@on(NEWEST)
@for_each(OTHERS)
def test_rarer_troubles_are_named_too(sandbox, node, kind, rule, cure):
    diagnose(sandbox, node, kind, rule, cure)


@on(OLDEST_AND_NEWEST)
def test_a_flag_that_turns_the_optimiser_off_is_named(sandbox, node):
    report, _ = attach(sandbox, node.command("slow.js", "arithmetic", flags=["--no-opt"]))
    [finding] = report["findings"]
    assert finding["id"] == "jit-off" and "--no-opt" in finding["message"]


@on(NEWEST)
def test_with_the_adapter_a_deoptimisation_loop_has_its_reason(sandbox, node):
    variables = [f"{name}={value}" for name, value in watched_env(sandbox).items()]
    command = ["env", *variables, *node.command("slow.js", "reoptimized", flags=IN_STEP)]
    report, _ = attach(sandbox, command, until=lambda report: report["findings"])
    first = report["findings"][0]
    assert (first["id"], [first["line"]]) == (
        "recompilation-loop", marked_lines("slow.js", "reoptimized"))
    assert "prototype" in first["message"]


@on(OLDEST_AND_NEWEST)
def test_a_warm_server_raises_none(sandbox, node):
    report, _ = attach(sandbox, node.command("server.js"))
    assert any("function" in row for row in report["tables"]["jittop.cpu"])
    assert report["findings"] == []
