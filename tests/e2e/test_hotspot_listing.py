"""The code view of a JVM, against javap and the JVM's own account of the same compilation."""
import json
import re
import signal
import subprocess
from functools import cache

from hotspot.jvms import (JDKS, QUICK, Jvm, Watch, compiled_programs, line_marked, on_both_ends,
                          on_every_release)
from objdump import assert_objdump_agrees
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


def listing_of(jvm, function):
    watch = Watch(jvm)

    def listings():
        jvm.work(0.15)
        watch.catch_up()
        result = jvm.sandbox.jittop("report", "--format=json", "--function", function, watch.path)
        return result.returncode == 0 and json.loads(result.stdout).get("listings")
    listing, = wait_for(listings)
    return listing


@needs_perf
@on_every_release
def test_a_listing_has_the_bytecode_the_inlining_and_the_exits_of_its_method(sandbox, jdk):
    can_dump = jdk.release >= 17
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:-UseOnStackReplacement",
              "-XX:CompileCommand=dontinline,shop.Listed::weigh", "-XX:+UnlockDiagnosticVMOptions",
              "-XX:+LogVMOutput", "-XX:LogFile=dump", "-XX:-DisplayVMOutput",
              *["-XX:CompileCommand=print,shop.Listed::weigh"] * can_dump, "shop.Listed")
    listing = listing_of(jvm, "Listed.weigh")
    assert (listing["function"], listing["tier"]) == ("shop.Listed.weigh(int)", "C2")
    assert "shop.Listed.weightOf(int)" in [each["function"] for each in listing["inlining"]]
    assert_objdump_agrees(sandbox, listing)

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


# For each callee: the reason in C2's own log, and the words that must stand beside the call.
REFUSALS = {
    "locate": ("hot method too big", "333 bytes of bytecode, over the 325 of -XX:FreqInlineSize"),
    "barred": ("disallowed by", "barred by -XX:CompileCommand=dontinline,*::barred"),
    "excluded": ("(excluded|disallowed) by", "-XX:CompileCommand=exclude shop/Calls exc*"),
    "recursive": ("recursive inlining is too deep", "it is recursive"),
    "nested": ("inlining too deep", "inlined 4 deep, over the 3 of -XX:MaxInlineLevel"),
    "unrolled": ("already compiled into a big method", "over the 400 of -XX:InlineSmallCode"),
    "applyAsInt": ("virtual call", "the call has met many classes"),
    "maxMemory": ("native method", "it is native"),
}


@needs_perf
@on_both_ends
def test_a_call_that_was_not_inlined_has_the_reason_that_c2_logs(sandbox, jdk):
    commands = ["dontinline,*::barred", "exclude shop/Calls exc*", "dontinline,*::all",
                "PrintInlining,*::all"]
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:-UseOnStackReplacement",
              "-XX:MaxInlineLevel=3", "-XX:InlineSmallCode=400", "-XX:+UnlockDiagnosticVMOptions",
              "-XX:+LogVMOutput", "-XX:LogFile=log", "-XX:-DisplayVMOutput",
              *(f"-XX:CompileCommand={command}" for command in commands), "shop.Calls")
    texts = " ".join(each["text"] for each in listing_of(jvm, "Calls.all")["bytecodes"])
    reasons = dict(re.findall(r"(\w+) \(not inlined: (.*?)\)", texts))
    jvm.process.send_signal(signal.SIGCONT)
    jvm.end()
    log = (sandbox.folder / "log").read_text()
    assert sorted(reasons) == sorted(REFUSALS)
    for callee, (logged, words) in REFUSALS.items():
        assert re.search(rf"::{callee} .*{logged}", log), log
        assert words in reasons[callee]
