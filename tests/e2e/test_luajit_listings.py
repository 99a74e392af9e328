"""The code view and the exits that are read from outside, against LuaJIT's own dump."""
import re
from collections import Counter

import pytest

from luajit.vms import PROGRAMS, Dump, every_luajit, one_luajit, started
from objdump import assert_objdump_agrees
from probing import Probe, needs_perf
from slow_programs import attach
from support import wait_for

pytestmark = needs_perf

PROGRAM = """\
local prices = { 1 }
local function discount(price, i)
   if i % 4 == 0 then
      prices.last = price
   end
   return price * 0.5
end
local function checkout()
   local sum = 0
   for i = 1, 1e15 do
      sum = sum + discount(prices[1], i) / math.sqrt(i)
      if i == 1e4 then print() io.flush() end
   end
end
checkout()
"""


def dumped_trace(text):
    """The first trace's instructions, the exits that they jump to, and its bytecode."""
    trace = re.search(r"---- TRACE 1 start.*?---- TRACE 1 stop", text, re.S)[0]
    code = re.findall(r"^([0-9a-f]{8,})  \w+.*?(?:\t->(\d+))?$", trace, re.M)
    bytecodes = re.findall(r"^(\d{4})  ([. ]*)([A-Z]\w+ +[-\d =>]*)", trace, re.M)
    return code, {("discount" if depth else "checkout", int(index)): operands(words)
                  for index, depth, words in bytecodes if "FUNCC" not in words}


def operands(text):
    return [word.lstrip("0") for word in text.split(";")[0].split()]


@every_luajit
def test_a_listing_has_the_instructions_bytecode_and_exits_of_jit_dump(sandbox, luajit):
    (sandbox.folder / "shop.lua").write_text(PROGRAM)
    dump = sandbox.folder / "dump"
    host = started(sandbox, [luajit, f"-jdump=Tbm,{dump}", "shop.lua"])

    def first_trace():
        report = sandbox.report(host.pid, "--cpu=997", "--duration=300ms", "--function=checkout")
        return next((each for each in report["listings"] if each["version"] == "trace 1"), None)
    listing = wait_for(first_trace)
    code, bytecodes = dumped_trace(dump.read_text())
    assert (listing["tier"], listing["line"]) == ("root trace", 8)
    assert_objdump_agrees(sandbox, listing)

    # jit.dump gives only the last digits of an address.
    ours = {int(each["address"], 16) % 2 ** 32: each for each in listing["instructions"]}
    assert list(ours) == [int(address, 16) % 2 ** 32 for address, _ in code]
    for (_, exit_number), each in zip(code, ours.values()):
        assert not exit_number or re.fullmatch(rf"exit {exit_number}|trace \d+", each["target"])
    assert {each["function"] for each in ours.values()} == {"checkout", "discount"}

    listed = {(each["function"], each["bytecode"]): operands(each["text"])
              for each in listing["bytecodes"]}
    assert len(bytecodes) >= 20 and {key: listed[key] for key in bytecodes} == bytecodes

    assert len(listing["exits"]) == len({number for _, number in code if number})
    assert {(each["function"], each["line"], each["opcode"], each["count"])
            for each in listing["exits"] if each["count"] > 1} == {("discount", 4, "UGET", 10)}


@every_luajit
def test_exits_are_read_from_outside_as_jit_dump_counts_them(sandbox, luajit):
    dump = sandbox.folder / "dump"
    code = f"""collectgarbage("stop") dofile("{PROGRAMS}/mixed.lua") jit.off()
               require("jit.dump").off() print() io.flush() io.read()"""
    host = started(sandbox, [luajit, f"-jdump=Ttx,{dump}", "-e", code])
    probe = Probe(sandbox, host.pid)
    rows = probe.until(lambda: probe.table("exits"))
    dumped, ours, theirs = Dump(dump), Counter(), Counter()
    for row in rows:
        ours[row["origin"].removeprefix("luajit/")] += row["count"]

    # jit.dump tells the line only of an exit from which a side trace starts, after ten exits.
    for site in dumped.exits.keys() & dumped.exit_lines.keys():
        theirs[dumped.exit_lines[site]] += min(dumped.exits[site], 10)
    assert len(theirs) > 2 and theirs - ours == {}
    assert sum(ours.values()) == sum(min(count, 10) for count in dumped.exits.values())


EVALUATED = """
    local source = [[local hunter2 = { hunter2 = ("hunter2"):rep(9) }
        local function hunter2_match() return hunter2.hunter2:find("hunter2%%d") end
        print() io.flush()
        while true do for i = 1, 99 do hunter2.hunter2_count = i end hunter2_match() end]]
    loadstring(source, %s)()"""


@one_luajit
@pytest.mark.parametrize("name", ["nil", "'@template'"])
def test_no_word_of_evaluated_code_or_of_a_pattern_reaches_a_recording(sandbox, luajit, name):
    program = sandbox.folder / "evaluate.lua"
    program.write_text(EVALUATED % name)

    def recording():
        return next(sandbox.folder.glob("*.jittop")).read_bytes()
    report, _ = attach(sandbox, [luajit, program], 0.2, lambda _: b"TSETS " in recording())
    assert "string.find" in {frame["function"] for frame in report["frames"]}
    assert b"hunter2" not in recording()
