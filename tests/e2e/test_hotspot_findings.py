"""Each way for a JVM to be slow gives its finding first, and a healthy JVM gives none."""
import os
from collections import Counter

import pytest

from hotspot.jvms import (SOURCES, Jvm, Watch, in_turn, javac, line_marked, on_both_ends,
                          on_newest_jdk, on_oldest_jdk)
from probing import Probe, needs_perf, shares, total

TINY_CACHE = ["-XX:+SegmentedCodeCache", "-XX:ProfiledCodeHeapSize=16k",
              "-XX:NonProfiledCodeHeapSize=16k", "-XX:NonNMethodCodeHeapSize=8160k",
              "-XX:ReservedCodeCacheSize=8m", "-XX:-UseCodeCacheFlushing"]

# The flags, the method to repeat, the rule, the mark of the line if any, and words of the finding.
TROUBLES = {
    "casts": ([], "check", "slow-type-check", None, "interfaces of Troubles$"),  # on the oldest
    "C1": (["-XX:TieredStopAtLevel=1"], "checksum", "optimiser-off", None,
           "Remove -XX:TieredStopAtLevel=1"),
    "cache": (TINY_CACHE, "checksum", "code-cache-full", None, "-XX:ReservedCodeCacheSize=8m"),
    "excluded": (["-XX:CompileCommand=exclude,*::checksum"], "checksum", "method-excluded",
                 "mix", "-XX:CompileCommand=exclude"),
    "exceptions": ([], "order", "throwing", "reserve",
                   "shop.Troubles$SoldOut with its stack trace"),
    "unwinding": ([], "search", "throwing", "descend", "finding the handler"),
    "dispatch": ([], "dispatch", "megamorphic-call", "dispatch",
                 "Troubles$Discount.apply was seen"),
    "big": (["-XX:+UseSerialGC", "-Xmn16m"], "route", "not-inlined", "locate",
            "333 bytes of bytecode, over the 325 of -XX:FreqInlineSize"),
    "call site": ([], "rate", "recompilation-loop", None, "MutableCallSite"),
    "heap": (["-XX:+UseParallelGC", "-Xmx20m", "-XX:-UseGCOverheadLimit"], "hoard", "collecting",
             "hoard", "with new long[]"),
    "other flag": (["-XX:Tier0InvokeNotifyFreqLog=30", "-XX:Tier0BackedgeNotifyFreqLog=30"],
                   "checksum", "not-optimised", None, "threshold"),
}

FLAGS = {
    "-Xint": "jit-off",
    "-XX:CompilationMode=quick-only": "optimiser-off",
    "-XX:CompileThresholdScaling=1000": "compiler-held-back",
    "-XX:Tier4InvocationThreshold=9000000": "compiler-held-back",
    "-XX:MaxInlineLevel=0": "optimisation-off",
    "-XX:-Inline": "optimisation-off",
}


def words_of(finding):
    return " ".join([finding["message"], finding["advice"], *finding.get("evidence", [])])


def causes_of(sandbox, jvm, condition):
    """A probe, and each cause's share of the first 200 samples after one that meets a condition."""
    probe = Probe(sandbox, jvm.pid, hz=1999)
    probe.until(lambda: any(map(condition, probe.cpu())))
    rows = [row for row in probe.until_samples(200) if "function" in row or "cause" in row]
    jvm.work(0)
    return probe, Counter(shares(rows, "cause"))


@needs_perf
@pytest.mark.parametrize("jdk, flags, method, rule, mark, words", in_turn(TROUBLES))
def test_one_finding_names_the_cause(sandbox, jdk, flags, method, rule, mark, words):
    jvm = Jvm(sandbox, jdk, *flags, "shop.Troubles", method)
    jvm.work(0.1)
    report = Watch(jvm).report_when(
        lambda report: any(words in words_of(each) for each in report["findings"]), work=0.6)
    finding, = report["findings"]
    assert finding["id"] == rule, finding
    assert finding["share"] > 0.1
    if mark:
        assert (finding["file"], finding["line"]) == (
            "shop/Troubles.java", line_marked("Troubles", mark))


# The cure of a flag is to remove it, so `checksum` and `bill` are the twins of all of those.
TWINS = {
    **{name: ([], f"{name}Fixed")
       for name in ("check", "overrun", "order", "search", "dispatch", "route", "tally", "rate")},
    "flags": ([], "checksum"), "inlining": ([], "bill"), "C2's limit": ([], "tangle"),
    "heap": (["-XX:+UseParallelGC", "-Xmx20m"], "hoardFixed"),
    "large": (["-XX:-DontCompileHugeMethods"], "large.Tariff"), "loop": ([], "large.Stacked$Fixed"),
}


@needs_perf
@pytest.mark.parametrize("jdk, flags, method", in_turn(TWINS))
def test_a_cured_twin_is_optimised_and_then_has_no_cause(sandbox, jdk, flags, method,
                                                         large_programs):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:-OmitStackTraceInFastThrow",
              f"-Xbootclasspath/a:{large_programs}", *flags, "shop.Troubles", method, method)
    probe, causes = causes_of(sandbox, jvm, lambda row: row.get("tier") == "C2")
    assert causes[None] > 0.95, causes
    assert not any(map(probe.table, ["unstable", "refusals", "compiler limits"]))


@needs_perf
@on_both_ends
def test_each_method_that_a_compiler_refuses_has_its_reason(sandbox, jdk, large_programs):
    jvm = Jvm(sandbox, jdk, "-XX:MaxNodeLimit=1000", "-XX:NodeLimitFudgeFactor=400",
              f"-Xbootclasspath/a:{large_programs}", "shop.Troubles", "large.Tariff",
              "large.Stacked", "tangle")
    probe = Probe(sandbox, jvm.pid)
    expected = {("too-large", "large.Tariff.rate(long)"),
                ("method-given-up", "large.Stacked.run()"),
                ("method-not-optimised", "shop.Troubles.tangle(long[])")}

    def explained():
        return {(row["cause"], row["function"]) for row in probe.table("jittop.evidence")}
    probe.until(lambda: explained() >= expected)
    assert explained() == expected
    assert {row["reason"] for row in probe.table("refusals")} == {"too large", "no OSR", "C1 only"}


@pytest.fixture(scope="module")
def large_programs(tmp_path_factory):
    """One method is too large to keep as source, and one needs a recent language."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "Tariff.java").write_text("\n".join([
        "package large;", "public class Tariff implements Runnable {", "static long result;",
        "static long rate(long x) {", *(f"x += x >> {i % 9 + 1};" for i in range(1400)),
        "return x; }", "public void run() { result = rate(result + 1); } }"]))
    javac(folder, folder / "Tariff.java", SOURCES / "large/Stacked.java")
    return folder


@needs_perf
@pytest.mark.parametrize("jdk, flag, cause", in_turn({
    "interpreter": ("-Xint", "jit-off"), "threshold": ("-XX:Tier4CompileThreshold=1", None),
    "late": ("-XX:CompileThresholdScaling=100000", "compiler-held-back"),
    "inlining": ("-XX:-Inline", "optimisation-off"),
    "left out": ("-XX:CompileCommand=compileonly,java.*::*", "method-excluded")}))
def test_a_flag_is_the_cause_of_the_time_that_it_costs(sandbox, jdk, flag, cause):
    jvm = Jvm(sandbox, jdk, flag, "shop.Troubles", "checksum")
    _, causes = causes_of(sandbox, jvm, lambda row: row.get("cause") == cause and "function" in row
                          and (cause or row.get("tier") == "C2"))
    assert causes[cause] > 0.9, causes


@needs_perf
@pytest.mark.parametrize("jdk, flag, cause", in_turn({
    "barred": ("-XX:CompileCommand=dontinline,shop.Troubles::tax", "inlining-barred"),
    "deep": ("-XX:MaxInlineLevel=2", "inlining-too-deep")}))
def test_a_brief_method_that_is_not_inlined_has_the_reason_as_its_cause(sandbox, jdk, flag, cause):
    jvm = Jvm(sandbox, jdk, "-Xbatch", "-XX:-TieredCompilation", flag,
              "-XX:CompileCommand=dontinline,shop.Troubles::bill", "shop.Troubles", "bill")
    probe = Probe(sandbox, jvm.pid, hz=1999)
    probe.until(lambda: any(row["cause"] == cause and "inline Troubles.tax(int)" in row["text"]
                            and flag.split("=")[0] in row["text"]
                            for row in probe.table("jittop.evidence")))
    assert shares(probe.until_samples(200), "cause").get(cause) > 0.3


@on_newest_jdk
def test_a_flag_is_named_even_where_cpu_time_is_not_known(sandbox, jdk):
    watches = {flag: Watch(Jvm(sandbox, jdk, flag, "shop.Troubles"), hz=0) for flag in FLAGS}
    healthy = Watch(Jvm(sandbox, jdk, "shop.Troubles"), hz=0)
    for flag, watch in watches.items():
        finding, = watch.report_when(lambda report: report["findings"])["findings"]
        assert finding["id"] == FLAGS[flag] and flag in finding["message"]
    assert healthy.report()["findings"] == []


@needs_perf
@on_oldest_jdk
def test_code_that_waits_for_a_starved_compiler_has_no_cause(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-XX:-UseDynamicNumberOfCompilerThreads",
              "shop.Javac", "200")
    cpu = {min(os.sched_getaffinity(0))}
    for task in os.scandir(f"/proc/{jvm.pid}/task"):
        os.sched_setaffinity(int(task.name), cpu)
        with open(f"{task.path}/comm") as name:
            if "Compiler" in name.read():
                os.sched_setscheduler(int(task.name), os.SCHED_IDLE, os.sched_param(0))
    probe = Probe(sandbox, jvm.pid, hz=1999)
    jvm.process.stdin.write("\n")
    probe.until(lambda: any(row["name"] == "c1_queue" and row["value"]
                            for row in probe.table("counters")))
    rows = [row for row in probe.until_samples(300)
            if "function" in row and row.get("tier") != "C2"]
    assert total(rows) > 1e8 and total(rows, cause="not-optimised") == 0


@needs_perf
@on_newest_jdk
def test_threads_that_contend_for_a_monitor_spend_time_at_its_line(sandbox, jdk):
    probe = Probe(sandbox, Jvm(sandbox, jdk, "shop.Troubles", *["tally"] * 4).pid, hz=1999)
    line = line_marked("Troubles", "tally")

    def lines():
        return {row.get("line") for row in probe.cpu()
                if row.get("tier") == "C2" and row.get("cause") == "contended-monitor"}
    probe.until(lambda: total(probe.cpu(), cause="contended-monitor", tier="C2") > 2e7)
    assert lines() == {line}
