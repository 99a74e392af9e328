"""Where a JVM's time goes, against the program's own clocks."""
import json
import shutil
from pathlib import Path

import pytest

from hotspot.jvms import (SOURCES, Jvm, Watch, in_turn, java, line_marked, on_both_ends,
                          on_newest_jdk, time_in, total)
from probing import needs_perf
from support import JITTOP

pytestmark = needs_perf
PHASES = {
    "shop.Phases.compiled(long)": {"state": "compiled", "tier": "C2"},
    "shop.Phases.interpreted(long)": {"state": "interpreted"},
    "shop.Phases.helper(long)": {"state": "runtime"},
    "shop.Phases.inlined(long)": {"state": "compiled", "tier": "C2"},
}


@on_both_ends
def test_shares_are_within_4_points_of_the_programs_clocks(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:CompileCommand=exclude,shop.Phases::interpreted",
              "shop.Phases")
    before = json.loads(jvm.step())
    jvm.work(0)
    watch = Watch(jvm)
    jvm.work(1.2)
    report = watch.report()
    spent = [now - then for now, then in zip(json.loads(jvm.step()), before)]

    def time_under(name, tier=None, **labels):
        numbers = {number for number, frame in enumerate(report["frames"])
                   if frame["function"] == name and tier in (None, frame.get("tier"))}
        return sum(stack["nanoseconds"] for stack in report["stacks"]
                   if numbers & set(stack["frames"]) and labels.items() <= stack.items())
    sampled = [time_under(name) for name in PHASES]
    assert sum(sampled) > 0.9 * (time_in(report) - time_in(report, state="kernel")
                                 - time_in(report, state="compiler"))
    assert [time / sum(sampled) for time in sampled] == pytest.approx(
        [time / sum(spent) for time in spent], abs=0.04)
    for name, labels in PHASES.items():
        assert time_under(name, **labels) > 0.8 * time_under(name), name

    helper = next(spot for spot in report["hot_spots"] if "helper" in spot["function"])
    assert helper["line"] == line_marked("Phases", "helper")
    assert "Deflater.deflate (java.base)" in helper["message"]
    rows = report["tables"]["jittop.cpu"]
    opcodes = {row.get("opcode") for row in rows if "Phases.interpreted" in row.get("function", "")}
    assert {"ldiv", "iinc"} <= opcodes and "lmul" not in opcodes


def time_outside(pid, thread):
    """The nanoseconds for which the kernel has run the process's other threads."""
    return sum(int((task / "schedstat").read_text().split()[0])
               for task in Path(f"/proc/{pid}/task").iterdir()
               if (task / "comm").read_text().strip() != thread)


@pytest.mark.parametrize("jdk, collector, heap", in_turn({
    name: (name, heap)
    for name, heap in [("Serial", 20), ("Parallel", 20), ("Z", 40), ("G1", 20)]}))
def test_the_collector_has_the_time_that_the_program_did_not_use(sandbox, jdk, collector, heap):
    jvm = Jvm(sandbox, jdk, f"-XX:+Use{collector}GC", f"-Xms{heap}m", f"-Xmx{heap}m",
              "-XX:+AlwaysPreTouch", "-XX:-UseGCOverheadLimit", "shop.Troubles", "hoard")
    jvm.work(0.1)
    watch = Watch(jvm)
    before = time_outside(jvm.pid, "worker")
    jvm.work(0.5)
    report = watch.report()
    outside = time_outside(jvm.pid, "worker") - before
    ours = time_in(report, state="gc") + time_in(report, state="compiler")
    # System time belongs to no thread in a report.
    margin = 0.04 * time_in(report) + time_in(report, state="kernel")
    assert time_in(report, state="gc") > 0
    assert ours == pytest.approx(outside, abs=margin + time_in(report, state="unknown"))


@pytest.mark.parametrize("jdk, flags, rounds", in_turn({
    "compiled": (["-Xcomp", "-XX:CompileCommand=compileonly,shop.Churn$*::apply*"], "20000000"),
    "interpreted": (["-Xint"], "1500000")}))
def test_an_unloaded_class_never_lends_its_time_to_the_next(sandbox, jdk, flags, rounds):
    jvm = Jvm(sandbox, jdk, "-XX:+UseSerialGC", "-Xmx16m", *flags, "shop.Churn", rounds)
    watch = Watch(jvm)
    jvm.step()
    jvm.step()
    report = watch.report()
    assert total(report, "counters", "value", name="classes_unloaded") >= 38
    assert time_in(report, function="shop.Churn$Idle.applyAsLong(long)") < 0.01 * time_in(report)


@on_newest_jdk
def test_run_follows_a_jvm_that_a_jvm_forks(sandbox, jdk):
    child = java(jdk, "shop.Launcher", "work")
    result = sandbox.run(java(jdk, "shop.Launcher", *map(str, child)))
    assert (result.returncode, result.stdout) == (7, "worked\n"), result.stderr
    forked = max(result.reports, key=time_in)
    assert time_in(forked, function="shop.Troubles.checksum()") > 0.5 * time_in(forked)
    assert sum(time_in(report, function="shop.Troubles.checksum()") > 0
               for report in result.reports) == 1


@on_newest_jdk
def test_v_finds_the_source_by_its_package_under_the_working_folder(sandbox, terminal, jdk):
    shutil.copytree(SOURCES / "shop", sandbox.folder / "app/src/main/java/shop")
    (sandbox.folder / "Troubles.java").write_text("not the one\n" * 200)
    jvm = Jvm(sandbox, jdk, "shop.Troubles", "checksum")
    jvm.work(0.1)
    terminal.open([JITTOP, "--interval", "200ms", jvm.pid])
    terminal.wait_for("HotSpot", "C1 profiling")
    jvm.work(0.3)
    terminal.press("c")
    terminal.wait_for("Troubles.checksum()")
    terminal.press("v")
    terminal.wait_for("src/main/java/shop/Troubles.java", "long state = Console.result;")
