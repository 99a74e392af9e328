"""HotSpot's code, against what jcmd says of the same JVM."""
import re
from collections import Counter

from hotspot.jvms import Jvm, Watch, on_both_ends, on_newest_jdk, on_oldest_jdk, time_in, total
from probing import needs_perf
from support import by_name, wait_for

LEVELS = {"native wrapper": "0", "C1": "1", "C1 counting": "2", "C1 profiling": "3", "C2": "4",
          "C1 OSR": "3", "C2 OSR": "4"}
COMPILED = [*list(LEVELS)[1:], "freed unseen"]
PRIMITIVES = dict(zip("BCDFIJSZ", "byte char double float int long short boolean".split()))


def as_in_source(method):
    """Turns a.B.c([ILa/D;)V into a.B.c(int[], D)."""
    name, parameters = re.fullmatch(r"(.*)\((.*)\).*", re.sub(r"/0x[0-9a-f]+", "", method)).groups()
    types = [(PRIMITIVES.get(primitive) or name.split("/")[-1]) + "[]" * len(arrays)
             for arrays, primitive, name in re.findall(r"(\[*)(?:([^L])|L(.*?);)", parameters)]
    return f"{name}({', '.join(types)})"


def counters_of(jvm):
    return {name: int(value)
            for name, value in re.findall(r"^(\S+)=(\d+)$", jvm.jcmd("PerfCounter.print"), re.M)}


def compiled(report, value):
    return sum(total(report, "code", value, name=name) for name in COMPILED)


def is_at_rest(report):
    counters = by_name(report, "counters", "value")
    return counters["c1_queue"] + counters.get("c2_queue", 0) == 0 and (
        compiled(report, "count") == counters["compilations"])


def settled(jvm, watch, ask=lambda: None):
    """Returns what `ask` gives, a report and the counters, with no compilation between them."""
    def agreed():
        before = compiled(watch.report_when(is_at_rest), "count")
        answer, report, counters = ask(), watch.report(), counters_of(jvm)
        return before == counters["sun.ci.totalCompiles"] and (answer, report, counters)
    answer, report, counters = wait_for(agreed)
    assert compiled(report, "count") == counters["sun.ci.totalCompiles"]
    assert compiled(report, "bytes") == counters["sun.ci.nmethodCodeSize"]
    return answer, report, counters


def assert_methods_are_those_of(text, report):
    """jcmd does not say which code is for OSR, nor jittop which of C1's tiers that has."""
    rows = report["tables"]["methods"]
    looping = {row["function"] for row in rows if row["tier"] == "C1 OSR"}

    def key(function, level):
        return function, "3" if function in looping and level in "12" else level
    listed = Counter(key(as_in_source(method), level)
                     for level, method in re.findall(r"^\d+ (\d) \d (\S+) \[", text, re.M))
    ours = Counter()
    for row in rows:
        ours[key(row["function"], LEVELS[row["tier"]])] += row["versions"]
    assert sum(listed.values()) > 500
    assert +ours == listed


def assert_heaps_are_those_of(text, report):
    heaps = re.findall(r"CodeHeap '(.*)': size=(\d+)Kb used=(\d+)Kb", text)
    assert len(heaps) == 3
    assert {row["heap"]: (row["limit"] // 1024, row["used"] // 1024)
            for row in report["tables"]["code heaps"]} == {
        name: (int(size), int(used)) for name, size, used in heaps}
    assert total(report, "code", "count", name="adapter") >= int(
        re.findall(r"adapters=(\d+)", text)[-1])


@needs_perf
@on_both_ends
def test_javac_has_the_code_that_jcmd_lists_and_names_for_its_time_and_no_finding(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, "-XX:-MethodFlushing", "-XX:-UseCodeCacheFlushing",
              "-XX:Tier3BackEdgeThreshold=1000", "shop.Javac", "2")
    watch = Watch(jvm, hz=499)
    jvm.step()
    (sandbox.folder / "commands").write_text("Compiler.codelist\nCompiler.codecache\n")
    text, report, counters = settled(jvm, watch, lambda: jvm.jcmd("-f", "commands"))
    assert_methods_are_those_of(text, report)
    assert_heaps_are_those_of(text, report)
    assert total(report, "counters", "value", name="bailouts") == counters["sun.ci.totalBailouts"]
    assert total(report, "timers", "nanoseconds", name="compile") == counters["java.ci.totalTime"]
    assert sum(total(report, "code", "count", name=f"{compiler} OSR")
               for compiler in ("C1", "C2")) == counters["sun.ci.osrCompiles"] > 0
    assert report["vm"].startswith(f"HotSpot {jdk.release}")
    assert report["findings"] == []

    java = [{"state": "compiled"}, {"state": "interpreted"}]
    assert sum(time_in(report, **labels, function=None) for labels in java) < 0.1 * sum(
        time_in(report, **labels) for labels in java)
    assert time_in(report, state="compiler") > 0


@on_oldest_jdk
def test_a_cache_that_is_flushed_adds_up_to_what_the_jvm_compiled(sandbox, jdk):
    # A cache that really ran out could kill the JVM, so it is only made to act as if it did.
    jvm = Jvm(sandbox, jdk, "-XX:ReservedCodeCacheSize=32m", "-XX:StartAggressiveSweepingAt=92",
              "-XX:TieredStopAtLevel=3", "-XX:+UseSerialGC", "shop.Javac", "1")
    watch = Watch(jvm, hz=0)
    jvm.step()
    _, report, _ = settled(jvm, watch)
    heap, = report["tables"]["code heaps"]
    assert total(report, "code", "live") < total(report, "code", "bytes")
    assert total(report, "code", "live") < heap["used"] <= heap["limit"] == 32 << 20


@on_newest_jdk
def test_an_unknown_jvm_shows_what_passes_its_checks_and_says_what_is_missing(sandbox, jdk):
    def alter(path, copy):
        """Gives it the next release's number, and renames a field in its tables."""
        text = path.read_bytes().replace(b"_scope_decode_offset\0", b"_scope_decode_OFFSET\0")
        copy.write_bytes(re.sub(rb"%d(?=(\.\d+)*[-+][!-~]+\0)" % jdk.release,
                                b"%d" % (jdk.release + 1), text))
    jvm = Jvm(sandbox, jdk.altered(sandbox.folder, alter), "-XX:-UsePerfData", "shop.Troubles")
    report = Watch(jvm, hz=0).report()
    assert report["vm"].startswith(f"HotSpot {jdk.release + 1}")
    assert total(report, "methods", "bytes", function="java.lang.String.hashCode()") > 0
    assert "compilations" not in by_name(report, "counters")
    notes = " ".join(note["text"] for note in report["notes"])
    assert "lines and inlined methods" in notes and "-XX:-UsePerfData" in notes


@on_both_ends
def test_a_file_that_java_runs_as_source_has_its_whole_path(sandbox, jdk):
    source = sandbox.folder / "tools" / "Main.java"
    source.parent.mkdir()
    source.write_text("""class Main { public static void main(String[] a) throws Exception {
        System.out.println("ready"); System.in.read(); } }""")
    jvm = Jvm(sandbox, jdk, "-XX:TieredStopAtLevel=1", "-Xcomp",
              "-XX:CompileCommand=compileonly,*Main::main", "tools/Main.java")
    rows = Watch(jvm, hz=0).report()["tables"]["methods"]
    assert [(row["function"], row["line"]) for row in rows if row.get("file") == str(source)] == [
        ("Main.main(String[])", 2)]
