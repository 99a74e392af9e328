"""HotSpot's uncommon traps, against a flight recording that was started with the JVM.

Each test watches with a hardware breakpoint and, by --cpu 0, without. On a machine that has none,
both watchers must give the lower bound."""
import json
import re
import signal
from collections import Counter

import pytest

from hotspot.breakpoints import HAS_BREAKPOINTS, breakpoints_taken
from hotspot.jvms import (ENDS, QUICK, RELEASES, Jvm, Watch, line_marked, on_both_ends,
                          on_newest_jdk, total)
from probe.tiny import FORBID_PERF
from probing import needs_perf
from support import by_name

NO_FAST_THROW = "-XX:-OmitStackTraceInFastThrow"
TRAPS = ["-XX:StartFlightRecording=settings=traps.jfc,filename=traps.jfr", "-Xbatch", NO_FAST_THROW,
         "-Xlog:jit+compilation=debug:file=compiled.log:none",
         "-XX:CompileCommand=compileonly,shop.Traps::*",
         "-XX:CompileCommand=compileonly,java.lang.Integer::intValue",
         "-XX:CompileCommand=exclude,shop.Traps::drive", "shop.Traps"]
SETTINGS = """<configuration version="2.0"><event name="jdk.Deoptimization">
<setting name="enabled">true</setting><setting name="stackTrace">false</setting>
</event></configuration>"""


def recorded_traps(sandbox, jdk):
    text = sandbox.execute([jdk.tool("jfr"), *QUICK, "print", "--json", "traps.jfr"]).stdout
    events = [event["values"] for event in json.loads(text)["recording"]["events"]]
    return Counter(
        (event["compileId"], re.split("[/.]", event["method"]["type"]["name"])[-1],
         event["method"]["name"], event["lineNumber"], event["bci"], event["instruction"],
         event["reason"].split("_or_")[0], event["action"]) for event in events)


def counted_traps(report):
    traps = Counter()
    for row in report["tables"]["exits"]:
        holder, name, bci = re.match(r"(.*?)\.(.*?)\(.*? bc#(\d+)", row["origin"]).groups()
        traps[row["id"], holder, name, row["line"], int(bci), row["opcode"], row["reason"],
              row["action"]] += row["count"]
    return traps


def by_reason(traps):
    return Counter(trap[6] for trap in traps.elements())


def totals(report, value):
    return +Counter({row["reason"]: row[value] for row in report["tables"]["trap totals"]})


def is_lower_bound(report):
    return any(note.get("table") == "exits" and "lower bound" in note["text"]
               for note in report["notes"])


def watch_traps(sandbox, jdk, *flags):
    """Returns JFR's traps, and the reports of a watcher that may have a breakpoint, of one that has
    none, and of one that comes too late. Each step's traps fit the kernel's buffer."""
    (sandbox.folder / "traps.jfc").write_text(SETTINGS)
    jvm = Jvm(sandbox, jdk, *flags, *TRAPS)
    watches = [Watch(jvm, hz=1), Watch(jvm, hz=0)]
    for _ in range(2):
        jvm.step()
        watches[0].catch_up()
    reports = [watch.report() for watch in [*watches, Watch(jvm, hz=0)]]
    jvm.end()
    recorded = recorded_traps(sandbox, jdk)
    assert set(by_reason(recorded)) >= {"null_check", "range_check", "class_check", "unstable_if"}
    assert by_reason(recorded)["null_check"] > 1000

    assert [is_lower_bound(report) for report in reports[:2]] == [not HAS_BREAKPOINTS, True]
    if HAS_BREAKPOINTS:
        assert counted_traps(reports[0]) == recorded
    for report in reports[:2]:
        assert Counter() < counted_traps(report) <= recorded
        assert {"c1_queue", "c2_queue"} <= set(by_name(report, "counters"))
    assert not reports[2]["tables"].get("exits") and not totals(reports[2], "since_attaching")
    return recorded, *reports


@on_both_ends
def test_traps_are_those_of_jfr_one_for_one_or_some_of_them(sandbox, jdk):
    recorded, first, second, late = watch_traps(sandbox, jdk)
    line = line_marked("Traps", "null")
    for report in first, second:
        assert totals(report, "since_attaching") == by_reason(recorded)
        storm = max(report["tables"]["exits"], key=lambda row: row["count"])
        assert (storm["function"], storm["tier"], storm["file"], storm["line"]) == (
            "shop.Traps.padded(String)", "C2", "shop/Traps.java", line)
        assert storm["origin"] == (f"Traps.length(String):{line} bc#1 <- "
                                   f"Traps.padded(String):{line_marked('Traps', 'caller')} bc#1")
    assert totals(late, "before_attaching") == by_reason(recorded)

    compiled = Counter(re.findall(r"^ *\d+ [ !b]* 4 +\S+::(\w+) \(\d+ bytes\)$",
                                  (sandbox.folder / "compiled.log").read_text(), re.M))
    assert {re.search(r"(\w+)\(", row["name"])[1]: row["count"]
            for row in first["tables"]["jittop.recompilations"] if "Traps" in row["name"]} == {
        name: count - 1 for name, count in compiled.items() if count > 1} != {}


@on_newest_jdk
def test_so_are_those_of_a_stripped_jvm_with_zgc_that_refuses_attaching(sandbox, jdk):
    recorded, first, second, late = watch_traps(
        sandbox, jdk.stripped(sandbox.folder), "-XX:+UseZGC", "-Xmx64m", "-Xrs",
        "-XX:+DisableAttachMechanism")
    assert any("stripped" in note["text"] for note in first["notes"])
    for report in first, second:
        assert totals(report, "since_attaching") == by_reason(counted_traps(report))
    assert totals(late, "before_attaching") == {"unstable_if": by_reason(recorded)["unstable_if"]}


@needs_perf
@on_newest_jdk
def test_a_storm_is_found_even_without_a_breakpoint_or_perf_and_outlasts_the_jvm(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, NO_FAST_THROW, "shop.Troubles", "overrun")
    jvm.work(0.2)
    watches = [Watch(jvm), Watch(jvm, prefix=[FORBID_PERF, "deny"])]
    with breakpoints_taken(jvm.pid):
        watches.append(Watch(jvm))

    def storm(report):
        return [finding for finding in report["findings"] if finding["id"] == "exit-storm"]
    jvm.work(1)
    for watch in watches:
        before = watch.report()
        if not storm(before):
            before = watch.report_when(storm, work=0.5)
        finding, = storm(before)
        assert (finding["file"], finding["line"]) == (
            "shop/Troubles.java", line_marked("Troubles", "overrun"))
        assert "Test the index" in " ".join([finding["advice"], *finding.get("evidence", [])])
        assert finding.get("share", 1) > 0.1
        assert ("share" in finding) == (watch is not watches[1])
        assert before["findings"] == [finding]

    jvm.process.send_signal(signal.SIGCONT)
    jvm.process.kill()
    for watch in watches:
        assert watch.recorder.wait() == 0
        after = watch.report()
        assert total(after, "code", "live") == pytest.approx(total(before, "code", "live"), rel=0.1)
        assert {row.get("file", "shop/Troubles.java") for row in after["tables"]["exits"]
                if row["reason"] == "range_check"} == {"shop/Troubles.java"}


@pytest.mark.parametrize("jdk", [jdk for jdk in RELEASES if jdk not in ENDS] or ENDS[:1], ids=str)
def test_other_releases_have_the_traps_and_the_code_that_they_count_themselves(sandbox, jdk):
    jvm = Jvm(sandbox, jdk, *TRAPS[1:3], *TRAPS[4:])
    watches = [Watch(jvm, hz=1), Watch(jvm, hz=0)]
    jvm.step()
    counted, logged = (watch.report_when(counted_traps) for watch in watches)
    assert Counter() < by_reason(counted_traps(logged)) <= totals(logged, "since_attaching")
    if HAS_BREAKPOINTS:
        assert by_reason(counted_traps(counted)) == totals(counted, "since_attaching")
    storm = max(counted["tables"]["exits"], key=lambda row: row["count"])
    assert (storm["line"], storm["opcode"], storm["reason"]) == (
        line_marked("Traps", "null"), "invokevirtual", "null_check")

    counters = by_name(counted, "counters", "value")
    assert counters["compilations"] == sum(row["count"] for row in counted["tables"]["code"]
                                           if row["name"].startswith("C")) > 0
    assert counters["c2_queue"] == 0
    assert 0 < total(counted, "code", "live") < total(counted, "code heaps", "used")
