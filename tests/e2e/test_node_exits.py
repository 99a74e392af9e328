"""Deoptimisations counted from outside, against V8's own trace and the adapter inside."""
from collections import Counter

from node.nodes import BAILOUT, ENV, NATIVES, SUPPORTED, attach_probe, on
from probing import needs_perf

pytestmark = needs_perf

FACTS = "opcode reason origin function tier bytecode file line action count".split()


def facts(rows):
    return Counter(tuple(row.get(name) for name in FACTS) for row in rows)


@on(SUPPORTED)
def test_attached_each_deoptimisation_has_the_row_that_it_has_inside(sandbox, node):
    flags = [NATIVES, "--trace-deopt"]
    program, probe = attach_probe(sandbox, node.command("deopts.js", "wait", flags=flags))
    probe.until(lambda: {"type": "complete", "table": "exits"} in probe.frames)
    print(file=program.stdin, flush=True)
    inside = sandbox.run(node.command("deopts.js", flags=[NATIVES]), env=ENV).reports[0]
    # Node 24 loses a bet in its own code before the program starts.
    expected = [row for row in inside["tables"]["exits"] if not row["file"].startswith("node:")]
    wanted = sum(row["count"] for row in expected)
    probe.until(lambda: sum(row["count"] for row in probe.table("exits")) >= wanted)
    program.stdin.close()

    assert wanted == len(BAILOUT.findall(program.stdout.read())) >= 6
    assert facts(probe.table("exits")) == facts(expected)
