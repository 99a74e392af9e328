"""Each kind of slow JavaScript gets its finding, and neither its twin nor healthy programs do."""
import json
import signal

import pytest

from node.nodes import ENV, NEWEST, OLDEST_AND_NEWEST, PROGRAMS, marked_lines, on
from probing import needs_perf
from support import JITTOP, wait_for

pytestmark = needs_perf

# A kind of slow.js, the rule that must come first, and words that lead to the twin.
KINDS = [
    ("reoptimized", "recompilation-loop", "prototypes"),
    ("megamorphic", "megamorphic-access", "one shape"),
    ("calls", "megamorphic-call", "as data"),
    ("dictionary", "dictionary-objects", "Object.create(null)"),
    ("large", "too-large", "Split"),
    ("bounds", "out-of-bounds", "Compare the index with 0"),
    ("collector", "collector", "reuse objects"),
    ("exceptions", "exceptions", "Return a value"),
    ("compiling", "endless-compiling", "as an argument"),
    ("reshaping", "changing-shapes", "undefined instead of deleting"),
]


def cpu_seconds(pid):
    """A process's user time. Linux counts it in hundredths of a second."""
    with open(f"/proc/{pid}/stat") as stat:
        return int(stat.read().split(") ")[1].split()[11]) / 100


def findings(sandbox, command, seconds=1.3):
    """Attaches to a program that has said it is ready, for so many seconds of its CPU time."""
    program = sandbox.spawn(command)
    assert program.stdout.readline(), program.stderr.read()
    began = cpu_seconds(program.pid)
    viewer = sandbox.spawn([JITTOP, "report", "--format", "json", "--duration", "10m", program.pid])
    wait_for(lambda: cpu_seconds(program.pid) - began >= seconds)
    program.send_signal(signal.SIGKILL)
    report = json.loads(viewer.communicate()[0].splitlines()[0])
    assert any("function" in row for row in report["tables"]["jittop.cpu"])
    return report["findings"]


@on(OLDEST_AND_NEWEST)
@pytest.mark.parametrize("kind, rule, cure", KINDS, ids=[kind for kind, _, _ in KINDS])
def test_the_first_finding_names_the_line_and_the_cure(sandbox, node, kind, rule, cure):
    found = findings(sandbox, node.command("slow.js", kind))
    assert found and found[0]["id"] == rule, found
    assert cure in found[0]["advice"] and found[0]["share"] >= 0.15
    if kind == "large":
        assert "eval from slow.js" in found[0]["message"]
    else:
        assert found[0]["file"] == str(PROGRAMS / "slow.js")
        assert found[0]["line"] in marked_lines("slow.js", kind)


@on(NEWEST)
@pytest.mark.parametrize("kind", [kind for kind, _, _ in KINDS])
def test_the_twin_raises_none(sandbox, node, kind):
    assert findings(sandbox, node.command("slow.js", kind, "fixed")) == []


@on(OLDEST_AND_NEWEST)
def test_a_flag_that_turns_the_optimiser_off_is_named(sandbox, node):
    [finding] = findings(sandbox, node.command("slow.js", "arithmetic", flags=["--no-opt"]))
    assert finding["id"] == "jit-off" and "--no-opt" in finding["message"]


@on(OLDEST_AND_NEWEST)
def test_under_run_a_deoptimisation_loop_has_its_reason(sandbox, node):
    command = ["prlimit", "--cpu=2:3", "--core=0", *node.command("slow.js", "reoptimized")]
    [report] = sandbox.run(command, env=ENV).reports
    first = report["findings"][0]
    assert (first["id"], first["line"]) == (
        "recompilation-loop", marked_lines("slow.js", "reoptimized")[0])
    assert "prototype" in first["message"]


@on(OLDEST_AND_NEWEST)
def test_typescript_raises_none(sandbox, node):
    assert sandbox.run(node.command("typescript.js"), env=ENV).reports[0]["findings"] == []


@on(OLDEST_AND_NEWEST)
def test_a_warm_server_raises_none(sandbox, node):
    assert findings(sandbox, node.command("server.js")) == []
