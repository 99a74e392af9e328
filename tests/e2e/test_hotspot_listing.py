"""The code view of a JVM, against javap and the JVM's own account of the same compilation."""
import json
import re
import signal
import subprocess
from functools import cache

from hotspot.jvms import JDKS, QUICK, Jvm, Watch, compiled_programs, line_marked, on_every_release
from probing import needs_perf
from support import wait_for


@cache
def javap():
    """The index and opcode of each instruction of weigh, and the name that it has in the pool."""
    text = subprocess.run([JDKS[0].tool("javap"), *QUICK, "-c", "-cp", compiled_programs().name,
                           "shop.Listed"], capture_output=True, text=True, check=True).stdout
    body = re.search(r" weigh\(.*?\n(.*?)\n\n", text, re.S)[1]
    return [(int(index), opcode, re.split(r"[./]", name)[-1].strip('"'))
            for index, opcode, name in re.findall(
                r"^ +(\d+): ([a-z]\w*)(?:.*// (?:Field|Method|class) ([^:\n]*))?", body, re.M)]


def traps_in(dump):
    """The address, method and bytecode of each trap in what the JVM prints of its code. It prints
    words, so the remark comes after the first byte of the call."""
    return {(int(address, 16) - 1, method, int(index)) for address, method, index in re.findall(
        r"UncommonTrapBlob}\n.*\s+0x(\w+): ; ImmutableOopMap.*\n.*\n.*::(\w+)@(\d+)", dump)}


@needs_perf
@on_every_release
def test_a_listing_has_the_bytecode_the_inlining_and_the_exits_of_its_method(sandbox, jdk):
    can_dump = jdk.release >= 17
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:-UseOnStackReplacement",
              "-XX:CompileCommand=dontinline,shop.Listed::weigh", "-XX:+UnlockDiagnosticVMOptions",
              "-XX:+LogVMOutput", "-XX:LogFile=dump", "-XX:-DisplayVMOutput",
              *["-XX:CompileCommand=print,shop.Listed::weigh"] * can_dump, "shop.Listed")
    watch = Watch(jvm)

    def listings():
        jvm.work(0.15)
        watch.catch_up()
        result = sandbox.jittop("report", "--format=json", "--function", "Listed.weigh", watch.path)
        return result.returncode == 0 and json.loads(result.stdout).get("listings")
    listing, = wait_for(listings)
    assert (listing["function"], listing["tier"]) == ("shop.Listed.weigh(int)", "C2")
    assert "shop.Listed.weightOf(int)" in [each["function"] for each in listing["inlining"]]

    texts = {each["bytecode"]: each["text"].split() for each in listing["bytecodes"]
             if each["function"] == listing["function"]}
    assert [(index, texts[index][0], name and texts[index][1].split(".")[-1])
            for index, _, name in javap()] == javap()
    assert len(texts) == len(javap())

    instructions = {each["address"]: each for each in listing["instructions"]}
    assert {instructions[each["address"]]["target"] for each in listing["exits"]} == {
        "uncommon trap"}
    assert ("laload", "range_check", line_marked("Listed", "guard")) in [
        (each["opcode"], each["reason"], each["line"]) for each in listing["exits"]]
    if can_dump:
        jvm.process.send_signal(signal.SIGCONT)
        jvm.end()
        assert {(int(each["address"], 16), re.search(r"(\w+)\(", each["function"])[1],
                 each["bytecode"]) for each in listing["exits"]} == traps_in(
            (sandbox.folder / "dump").read_text())
