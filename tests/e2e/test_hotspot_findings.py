"""Each way for a JVM to be slow gives its finding first, and a healthy JVM gives none."""
import pytest

from hotspot.jvms import Jvm, Watch, in_turn, line_marked, on_every_jdk, on_newest_jdk, time_in
from probing import needs_perf

TINY_CACHE = ["-XX:+SegmentedCodeCache", "-XX:ProfiledCodeHeapSize=16k",
              "-XX:NonProfiledCodeHeapSize=16k", "-XX:NonNMethodCodeHeapSize=8160k",
              "-XX:ReservedCodeCacheSize=8m", "-XX:-UseCodeCacheFlushing"]

# The flags, the method to repeat, the rule, the mark of the line if any, and words of the finding.
TROUBLES = {
    "C1": (["-XX:TieredStopAtLevel=1"], "checksum", "optimiser-off", None,
           "Remove -XX:TieredStopAtLevel=1"),
    "cache": (TINY_CACHE, "checksum", "code-cache-full", None, "-XX:ReservedCodeCacheSize=8m"),
    "excluded": (["-XX:CompileCommand=exclude,*::checksum"], "checksum", "method-excluded",
                 "checksum", "-XX:CompileCommand=exclude"),
    "left out": (["-XX:CompileCommand=compileonly,java.*::*", "-XX:TieredStopAtLevel=1"],
                 "checksum", "method-excluded", "checksum", "-XX:CompileCommand=compileonly"),
    "exceptions": ([], "order", "hot-exceptions", "reserve", "stack trace"),
    "unwinding": ([], "search", "exception-handling", "descend", "Return a value"),
    "dispatch": ([], "dispatch", "megamorphic-call", "dispatch", "two classes"),
    "call site": ([], "rate", "recompilation-loop", None, "MutableCallSite"),
    "heap": (["-XX:+UseParallelGC", "-Xmx20m", "-XX:-UseGCOverheadLimit"], "hoard", "collecting",
             None, "-Xmx"),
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


def findings(jvm, count=1):
    jvm.work(0.1)
    return Watch(jvm).report_when(lambda report: len(report["findings"]) >= count,
                                  work=0.6)["findings"]


@needs_perf
@pytest.mark.parametrize("jdk, flags, method, rule, mark, words", in_turn(TROUBLES))
def test_one_finding_names_the_cause(sandbox, jdk, flags, method, rule, mark, words):
    finding, = findings(Jvm(sandbox, jdk, *flags, "shop.Troubles", method))
    assert finding["id"] == rule, finding
    assert words in finding["message"] + finding["advice"]
    assert finding["share"] > 0.1
    if mark:
        assert (finding["file"], finding["line"]) == (
            "shop/Troubles.java", line_marked("Troubles", mark))


@needs_perf
@on_every_jdk
def test_each_method_that_a_compiler_refuses_has_its_reason(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-XX:MaxNodeLimit=1000", "-XX:NodeLimitFudgeFactor=400",
              "shop.Troubles", "shop.Tariff", "stacked", "tangle")
    assert {each["id"]: (each["file"], each["line"]) for each in findings(jvm, 3)} == {
        "method-too-large": ("shop/Tariff.java", 4),
        "method-given-up": ("shop/Troubles.java", line_marked("Troubles", "stacked")),
        "method-not-optimised": ("shop/Troubles.java", line_marked("Troubles", "tangle"))}


@on_every_jdk
def test_a_flag_is_named_even_where_cpu_time_is_not_known(sandbox, jdk):
    watches = {flag: Watch(Jvm(sandbox, jdk, flag, "shop.Troubles"), hz=0) for flag in FLAGS}
    for flag, watch in watches.items():
        finding, = watch.report_when(lambda report: report["findings"])["findings"]
        assert finding["id"] == FLAGS[flag] and flag in finding["message"]


@needs_perf
@on_newest_jdk
def test_the_cures_raise_nothing_and_neither_does_a_flag_that_costs_nothing(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-XX:-OmitStackTraceInFastThrow", "-XX:CompileCommand=exclude,*::main",
              "shop.Troubles", "cured")
    jvm.work(0.3)
    report = Watch(jvm).report_when(lambda report: time_in(report) > 6e8, work=0.7)
    assert report["findings"] == []


@needs_perf
@on_newest_jdk
def test_a_server_raises_nothing(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "shop.Server")
    jvm.work(1)
    report = Watch(jvm, hz=499).report_when(
        lambda report: time_in(report, file="shop/Server.java"), work=1.1)
    assert report["findings"] == []
