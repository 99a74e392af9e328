"""Each kind of slow JavaScript gets its finding, and neither its twin nor a healthy server does."""
import re

import pytest

from node.nodes import (IN_STEP, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, attach_probe, marked_lines,
                        on, watched_env)
from probing import needs_perf, share, shares, total
from slow_programs import attach

pytestmark = needs_perf

[LATE_FIELD] = marked_lines("slow.js", "adds a field")

# A kind of slow.js, its cause, and what the evidence for it must say. The first depend on layouts
# that differ between releases.
READ_FROM_THE_HEAP = [
    ("megamorphic", "megamorphic-access", r"made by Row\. Only some of them have column\d"),
    ("late", "megamorphic-access", rf"assigns .*owner at node/slow.js:{LATE_FIELD}\b"),
    ("calls", "megamorphic-call", r"these functions at the call: \(eval from slow"),
    ("dictionary", "dictionary-objects", "has no prototype"),
    ("deleted", "dictionary-objects", "made by Session, has had a property deleted"),
    ("accessor", "dictionary-objects", 'The accessor is "label"'),
    ("bounds", "out-of-bounds", "an index outside the array"),
    ("overrun", "out-of-bounds", "a read past the end"),
    ("species", "fast-path-off", "array_species_protector is off, and Array.prototype.slice"),
]
TOLD_BY_A_HELPER = [
    ("collector", "collecting", "renew was allocating at node/slow.js"),
    ("keys", "megamorphic-key", "KeyedLoadIC"),
    ("mixed", "mixed-types", "Multiply|ToNum"),
    ("sparse", "uncached-access", "KeyedLoadIC"),
    ("proxy", "proxy", "ProxyGetProperty"),
    ("scope", "dynamic-scope", "LookupSlot"),
    ("exceptions", "throwing", "Throw|Unwind|ErrorConstructor"),
    ("compiling", "endless-compiling", "FunctionConstructor"),
    ("reshaping", "changing-shapes", "DeleteProperty"),
]
CASES = [pytest.param(node, *case, id=f"{case[0]}-{node}")
         for nodes, cases in [(OLDEST_AND_NEWEST, READ_FROM_THE_HEAP), (NEWEST, TOLD_BY_A_HELPER)]
         for node in nodes for case in cases]

# V8 then copies each survivor, so the share of its collector holds steady.
COPYING = ["--no-allocation-site-pretenuring", "--max-semi-space-size=4"]


def watch(sandbox, node, *arguments):
    flags = IN_STEP + (COPYING if "collector" in arguments else [])
    return attach_probe(sandbox, node.command("slow.js", *arguments, flags=flags), hz=2999)


def assert_has_no_cause(sandbox, node, *arguments):
    program, probe = watch(sandbox, node, *arguments)
    probe.until(lambda: total(probe.cpu(), state="compiled", tier="TurboFan"))
    causes = shares(probe.until_samples(300), "cause")
    program.kill()
    assert all(part < probe.limit_of(cause) for cause, part in causes.items() if cause), causes


@pytest.mark.parametrize("node, kind, cause, evidence", CASES)
def test_a_cause_has_its_line_and_its_evidence_and_the_cure_has_none(sandbox, node, kind, cause,
                                                                     evidence):
    program, probe = watch(sandbox, node, kind)
    [line] = marked_lines("slow.js", kind)
    probe.until(lambda: any(
        (row["cause"], row.get("line"), row["current"]) == (cause, line, 1)
        and re.search(evidence, row["text"]) for row in probe.table("jittop.evidence")))
    rows = probe.until_samples(900)
    program.kill()
    assert share(rows, cause=cause) > probe.limit_of(cause), shares(rows, "cause")
    placed = [row for row in rows if row.get("cause") == cause and "line" in row]
    assert next(iter(shares(placed, "line"))) == line
    if node in NEWEST:
        assert_has_no_cause(sandbox, node, kind, "fixed")


@on(NEWEST)
def test_a_read_past_the_end_of_an_array_of_objects_is_no_trouble(sandbox, node):
    assert_has_no_cause(sandbox, node, "memo")


def first_finding(sandbox, command):
    report, _ = attach(sandbox, command, seconds=0.5, until=lambda report: report["findings"])
    return report["findings"][0], f"{report['pid']}.jittop"


@on(NEWEST)
@pytest.mark.parametrize("kind, rule, cure", [("reoptimized", "recompilation-loop", "prototypes"),
                                              ("large", "too-large", "Split")])
def test_the_first_finding_has_the_cure_and_the_gate_tells_it_from_the_twin(sandbox, node, kind,
                                                                            rule, cure):
    first, after = first_finding(sandbox, node.command("slow.js", kind, flags=IN_STEP))
    assert first["id"] == rule and cure in first["advice"] and "slow.js" in first["message"]
    twin, _ = attach(sandbox, node.command("slow.js", kind, "fixed", flags=IN_STEP))
    assert twin["findings"] == []
    before = f"{twin['pid']}.jittop"
    assert sandbox.jittop("diff", "--check", before, after).returncode == 3
    assert sandbox.jittop("diff", "--check", after, before).returncode == 0


@on(OLDEST_AND_NEWEST)
def test_a_flag_that_turns_the_optimiser_off_is_named(sandbox, node):
    first, _ = first_finding(sandbox, node.command("slow.js", "arithmetic", flags=["--no-opt"]))
    assert first["id"] == "jit-off" and "V8 has the flag --no-opt." in first["evidence"]


@on(NEWEST)
def test_with_the_adapter_a_deoptimisation_loop_has_its_reason(sandbox, node):
    variables = [f"{name}={value}" for name, value in watched_env(sandbox).items()]
    first, _ = first_finding(
        sandbox, ["env", *variables, *node.command("slow.js", "reoptimized", flags=IN_STEP)])
    assert (first["id"], first["file"], [first["line"]]) == (
        "recompilation-loop", str(PROGRAMS / "slow.js"), marked_lines("slow.js", "reoptimized"))
    assert "prototype" in first["message"]


@on(OLDEST_AND_NEWEST)
def test_a_warm_server_raises_none(sandbox, node):
    report, _ = attach(sandbox, node.command("server.js"))
    assert any("function" in row for row in report["tables"]["jittop.cpu"])
    assert report["findings"] == []
