"""A JVM's stacks, against those that Java itself gives for the same threads."""
import json
import re
from functools import partial

import pytest

from hotspot.jvms import RELEASES, Jvm, line_marked, on_every_release, on_newest_jdk
from probing import UNKNOWN, Probe, needs_perf, shares, total

pytestmark = needs_perf
CHAINS = ["-Xbatch", "-XX:CompileCommand=exclude,shop.Chains::*Interpreted",
          "-XX:CompileCommand=inline,shop.Chains::mix",
          "-XX:CompileCommand=dontinline,shop.Chains::*Apart", "shop.Chains"]
ARRIVAL = "shop.Chains.arriveInterpreted"
HIDDEN_BY_JAVA = ("java.lang.Thread.runWith", "java.lang.VirtualThread.runWith",
                  "java.lang.VirtualThread$VThreadContinuation$1.run",
                  "jdk.internal.vm.Continuation")

# What each method of Chains calls, below the point at which its thread arrives.
CALLS = {
    "arriveInterpreted": {"lambda$static", "callsApart"},
    "lambda$static": {"spinApart"},
    "spinApart": {"mix"},
    "callsApart": {"addApart", "addInterpreted", "copyApart"},
    "addInterpreted": {"addApart"},
    "copyApart": {"arraycopy", "of"},
}


def method(frame):
    return frame.name.split("(")[0]


def short(frame):
    return re.sub(r"\$\d+$", "", method(frame).split(".")[-1])


def split(stack):
    """The frames up to the arrival, and its callers as Java spells them."""
    depth = [method(frame) for frame in stack].index(ARRIVAL) + 1
    return stack[:depth], ",".join(f"{method(frame)}:{frame.line or -2}" for frame in stack[depth:]
                                   if not frame.name.startswith(HIDDEN_BY_JAVA))


def watch_chains(sandbox, jdk, names, *flags, least_whole=0.97):
    """Checks that every whole stack is one that its thread had, and returns them by chain."""
    jvm = Jvm(sandbox, jdk, *flags, *CHAINS, *names)
    expected = {trace: name for name, trace in (each.split("=") for each in jvm.greeting.split())}
    probe = Probe(sandbox, jvm.pid, hz=1999)
    found = {name: [] for name in names}

    def has_all():
        rows = [row for row in probe.table("jittop.stacks") if row.get("stack")]
        for chain in found.values():
            chain.clear()
        for row in rows:
            if row["stack"][-1] != UNKNOWN and ARRIVAL in map(method, row["stack"]):
                inner, callers = split(row["stack"])
                assert callers in expected, (callers, expected)
                found[expected[callers]].append({**row, "inner": inner})
        return all(total(chain) > 6e7 for chain in found.values()) and rows
    rows = probe.until(has_all)
    assert sum(map(total, found.values())) > least_whole * total(rows)
    for row in sum(found.values(), []):
        calls = [short(frame) for frame in row["inner"] if "$$Lambda" not in frame.name]
        assert all(callee in CALLS[caller] for callee, caller in zip(calls, calls[1:])), calls
    return probe, {name: max(chain, key=lambda row: row["nanoseconds"])
                   for name, chain in found.items()}


@on_every_release
def test_every_stack_is_one_that_java_gives(sandbox, jdk):
    names = ["plain", "deep", "callback", "retired", "calls", *["virtual"] * (jdk.release >= 21)]
    probe, hottest = watch_chains(sandbox, jdk, names)
    assert re.fullmatch(rf"HotSpot {jdk.release}([.u][\d.]+)?", probe.hello["vm"])
    assert not any(probe.notes.values())

    line = partial(line_marked, "Chains")
    mix, spin, *_, arrival = hottest["plain"]["inner"]
    assert (short(mix), mix.line, mix.tier, mix.inlined) == ("mix", line("mix"), "C2", True)
    assert (short(spin), spin.line, spin.tier, spin.inlined) == (
        "spinApart", line("spin"), "C2", False)
    # The JVM records no line for arithmetic, and one for each call.
    assert mix.near and not any(frame.near for frame in hottest["plain"]["stack"][2:])
    assert (arrival.tier, arrival.file, arrival.own) == (None, "shop/Chains.java", True)
    assert hottest["retired"]["stack"][len(hottest["retired"]["inner"])].inlined
    root = hottest["plain"]["stack"][-1]
    assert (root.package, root.own) == ("java.base" if jdk.release > 8 else "JDK", False)


@on_newest_jdk
@pytest.mark.parametrize("flag, near", [("-XX:-DebugNonSafepoints", True),
                                        ("-XX:+DebugNonSafepoints", False)])
def test_a_line_is_the_costly_one_or_says_that_it_is_only_near(sandbox, jdk, flag, near):
    near = near or jdk.release < 21
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:+UnlockDiagnosticVMOptions",
              flag, "-XX:CompileCommand=dontinline,*::shelve", "shop.Troubles", "shelve")
    probe = Probe(sandbox, jvm.pid, hz=1999)
    probe.until(lambda: total(probe.cpu(), tier="C2"))
    rows = [row for row in probe.until_stacks(200)
            if row.get("stack") and short(row["stack"][0]) == "shelve"]
    hottest = max(rows, key=lambda row: row["nanoseconds"])["stack"][0]
    assert (hottest.line, bool(hottest.near)) == (
        line_marked("Troubles", "recorded" if near else "costly"), near)


@on_every_release
@pytest.mark.parametrize("kind, methods, marks", [("loops", {"digest", "stir"}, ["fold", "stir"]),
                                                  ("casts", {"checkOut"}, ["total"])])
def test_a_loop_without_a_safepoint_keeps_its_time_from_the_line_after_it(sandbox, jdk, kind,
                                                                          methods, marks):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:-UseOnStackReplacement",
              "-XX:CompileThreshold=1000", "-XX:+UseSerialGC",
              "-XX:CompileCommand=exclude,*::lambda*", "shop.Troubles", kind)
    probe = Probe(sandbox, jvm.pid, hz=1999)

    def compiled():
        return {short(frame) for row in probe.table("jittop.stacks")
                for frame in row.get("stack", ()) if frame.tier == "C2"}
    probe.until(lambda: methods <= compiled())
    lines = shares([row for row in probe.until_samples(200) if "tier" in row], "line")
    assert sum(lines[line_marked("Troubles", mark)] for mark in marks) > 0.95, lines


@on_newest_jdk
def test_callers_whose_turns_last_microseconds_have_their_shares_within_3_points(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:CompileCommand=exclude,*::*Interpreted",
              "-XX:CompileCommand=dontinline,*::*Apart", "shop.Turns")
    steps = json.loads(jvm.greeting)
    # With 8,000 samples, 3 points are over five standard deviations of any share.
    rows = [row for row in Probe(sandbox, jvm.pid, hz=9973).until_stacks(10_000)
            if row.get("stack") and short(row["stack"][0]) == "helperApart"]
    assert total(rows) > 8000e9 / 9973
    assert [total(rows, stack=lambda stack: stack[1] != UNKNOWN and short(stack[1]) == caller)
            / total(rows) for caller in ("largeApart", "small", "busyInterpreted")
            ] == pytest.approx([count / sum(steps) for count in steps], abs=0.03)


@pytest.mark.parametrize("jdk", [jdk for jdk in RELEASES if jdk.release >= 21], ids=str)
def test_a_virtual_thread_that_has_parked_has_its_callers_from_the_heap(sandbox, jdk):
    _, hottest = watch_chains(sandbox, jdk, ["parked"], least_whole=0)
    assert len(hottest["parked"]["stack"]) > 50


@on_newest_jdk
@pytest.mark.parametrize("flags", [["-XX:TieredStopAtLevel=3", "-XX:+UseZGC", "-Xmx64m"],
                                   ["-XX:+PreserveFramePointer", "-XX:-UsePerfData"]],
                         ids=["C1 and ZGC", "frame pointers"])
def test_so_is_every_stack_with_other_frames_and_objects(sandbox, jdk, flags):
    _, hottest = watch_chains(sandbox, jdk, ["plain", "calls"], *flags)
    assert hottest["plain"]["stack"][-1].package == "java.base"
