"""The code view's listing of optimised code, against what V8 itself prints of it."""
import json
import re

from node.nodes import IN_STEP, NATIVES, SUPPORTED, marked_lines, on
from objdump import assert_objdump_agrees
from probing import needs_perf
from support import JITTOP, wait_for

pytestmark = needs_perf

INSTRUCTION = re.compile(r"^(0x[0-9a-f]+) +[0-9a-f]+  ([0-9a-f]+) ", re.MULTILINE)
BYTECODE = re.compile(r"@ +(\d+) : (?:[0-9a-f]{2} )+ *([A-Za-z]+\d?)(.*)")


def registers(text):
    return re.findall(r"\b[ra]\d+\b", re.sub(r"^Star(\d+)", r"Star r\1", text))


@on(SUPPORTED)
def test_instructions_bytecode_and_exits_are_those_that_v8_prints(sandbox, node):
    flags = [NATIVES, *IN_STEP, "--no-use-osr", "--print-opt-code", "--print-bytecode",
             "--print-opt-code-filter=total", "--print-bytecode-filter=total"]
    program = sandbox.spawn(["stdbuf", "-oL", *node.command("listed.js", flags=flags)])
    printed = "".join(iter(program.stdout.readline, "ready\n"))
    recording = sandbox.folder / "code.jittop"
    sandbox.spawn([JITTOP, "record", "--interval", "100ms", "--cpu", "997", "--output", recording,
                   program.pid])

    def listings():
        result = sandbox.jittop("report", "--format", "json", "--function", "total", recording)
        return result.stdout and json.loads(result.stdout).get("listings")

    [listing] = wait_for(listings)
    assert (listing["function"], listing["tier"]) == ("total", "TurboFan")
    theirs = INSTRUCTION.findall(printed.split("Instructions (size")[1].split("Source pos")[0])
    ours = [each["address"] for each in listing["instructions"]]
    assert len(ours) > 50 and ours == [address for address, _ in theirs][:len(ours)]
    assert_objdump_agrees(sandbox, listing)
    assert "123456789" not in json.dumps(listing) and "75bcd15" not in json.dumps(listing)

    assert [(each["bytecode"], each["text"].split()[0].rstrip("0123456789"),
             registers(each["text"]))
            for each in listing["bytecodes"] if each["function"] == "total"] == [
        (int(offset), name.rstrip("0123456789"), registers(name + operands))
        for offset, name, operands in BYTECODE.findall(printed)]

    assert [each["reason"] for each in listing["exits"]] == re.findall(
        r"debug: deopt reason '(.*)'", printed)
    assert [each["address"] for each in listing["exits"]] == ours[-len(listing["exits"]):]
    assert ("width", *marked_lines("listed.js", "width"), "wrong map") in [
        (each["function"], each["line"], each["reason"]) for each in listing["exits"]]
    assert [(each["function"], each["depth"]) for each in listing["inlining"]] == [
        ("total", 0), ("width", 1)]
