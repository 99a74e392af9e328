"""A table that the viewer has never heard of, places, freshness, and two sources in one process."""
import csv
import errno
import io
import json
import re

import pytest

from screens import shows
from scripted_host import BYTES, COUNT, SCRIPTED_HOST, script
from support import JITTOP, by_name
from wire import SECOND, START, Stream, cpu, save

GAUGE, PEAK, NO_TOTAL = 1, 2, 1
CACHES = ("table", "caches", 0, "site", "shape", None, "hits", COUNT, 0, "misses", COUNT, 0)


def caches(misses=7):
    rows = [("a.js:1", "Point", 100, misses), ("a.js:1", "Rect", 20, 900),
            ("b.js:2", "Point", 3, 0)]
    return [CACHES] + [("add", count, "cell", "caches", value, site, shape)
                       for site, shape, *counts in rows
                       for value, count in zip(("hits", "misses"), counts)]


def record(sandbox, name, commands):
    sandbox.run([SCRIPTED_HOST, "quiet"], "--record", name, input=script(*commands))
    return name


@pytest.fixture
def recording(sandbox):
    return record(sandbox, "caches.jittop", caches())


def written(sandbox, recording, kind, *flags):
    result = sandbox.jittop("report", "--format", kind, *flags, recording)
    assert result.returncode == 0, result.stderr
    return result.stdout


def words_of(document):
    return " ".join(re.sub(r"<[^>]*>|\|", " ", document).split())


def test_a_new_table_is_whole_in_json_and_sorts_by_any_column(sandbox, recording):
    assert sandbox.report(recording)["tables"]["caches"] == [
        {"site": "a.js:1", "shape": "Point", "hits": 100, "misses": 7},
        {"site": "a.js:1", "shape": "Rect", "hits": 20, "misses": 900},
        {"site": "b.js:2", "shape": "Point", "hits": 3, "misses": 0}]
    for column, hits in (("Misses", [20, 100, 3]), ("shape", [100, 3, 20])):
        rows = sandbox.report(recording, "--sort", column)["tables"]["caches"]
        assert [row["hits"] for row in rows] == hits


@pytest.mark.parametrize("kind", ["text", "markdown", "html"])
def test_a_new_table_is_whole_in_every_document(sandbox, recording, kind):
    words = words_of(written(sandbox, recording, kind))
    for expected in ("SITE SHAPE HITS MISSES", "a.js:1 Rect 20 900", "Total 123 907"):
        assert expected.lower() in words.lower()


def test_a_new_table_is_whole_in_csv_after_the_released_columns(sandbox, recording):
    reader = csv.DictReader(io.StringIO(written(sandbox, recording, "csv")))
    rows = [(row["site"], row["shape"], row["hits"], row["misses"], row["value"])
            for row in reader if row["table"] == "caches"]
    assert rows[1] == ("a.js:1", "Rect", "20", "900", "20") and len(rows) == 3
    assert ",".join(reader.fieldnames).startswith(
        "pid,vm,table,name,opcode,reason,origin,function,tier,bytecode,id,address,watchpoint,"
        "kind,unit,value,count,average,live,rate,")


def test_a_new_table_is_whole_in_prometheus_whatever_its_labels_are_called(sandbox):
    odd = ("table", "odd", 0, "pid", "a b", "a-b", None, "size", BYTES, GAUGE)
    name = record(sandbox, "r", caches() + [odd, ("add", 5, "cell", "odd", "size", 1, 2, 3)])
    text = written(sandbox, name, "prometheus")
    assert re.search(r'^jittop_table_total\{.*site="a.js:1",shape="Rect",table="caches",'
                     r'value="misses"\} 900$', text, re.M)
    assert len(re.findall("^jittop_table_total", text, re.M)) == 6
    assert re.search(r'^jittop_table_level_bytes\{.*="1",\w+="2",\w+="3",.*\} 5$', text, re.M)
    checked = sandbox.execute(["promtool", "check", "metrics"], input=text)
    assert checked.returncode == 0, checked.stderr


def test_diff_sees_a_change_in_any_value(sandbox, recording):
    other = record(sandbox, "other", caches(misses=57))
    result = json.loads(sandbox.jittop("diff", "--format=json", recording, other).stdout)
    change, = (each for each in result["changes"] if each["table"] == "caches")
    assert (change["site"], change["shape"], change["status"]) == ("a.js:1", "Point", "grew")
    assert [change["values"][name]["change"] for name in ("hits", "misses")] == [0, 50]
    for kind in ("text", "markdown", "html"):
        text = sandbox.jittop("diff", "--format", kind, recording, other).stdout
        assert "a.js:1, Point: misses 7 57 +50" in words_of(text)


def test_a_new_table_groups_and_opens_on_the_screen(sandbox, terminal, recording):
    terminal.open([JITTOP, "replay", recording], size=(120, 30))
    terminal.wait_for("1 Overview")
    terminal.press("}", "7")
    terminal.wait_for(shows("a.js:1 Point 100 7", "a.js:1 Rect 20 900"))
    terminal.press("b")
    terminal.wait_for(shows("a.js:1 120 907", "b.js:2 3 0"))
    terminal.press("b")
    terminal.wait_for(shows("Point 103 7", "Rect 20 900"))
    terminal.press("Enter")
    terminal.wait_for(shows("a.js:1 100 7", "b.js:2 3 0"))


def test_a_table_is_refused_with_its_cause_and_no_count_is_lost(host):
    host(*CACHES)
    host(*CACHES)
    assert host.ask(*CACHES[:-3]) == host.ask("table", "exits", *CACHES[2:]) == -errno.EEXIST
    assert host.ask("table", "twice", 0, "a", None, "a", 0, 0) == -errno.EINVAL
    assert host.ask("table", "no values", 0, "a") == -errno.EINVAL
    host("add", 2, "cell", "caches", "no such value", "x")
    host("add", 3, "cell", "no such table", "hits", "x")
    assert by_name(host.report(), "jittop.overflow", "count") == {"(overflow)": 5}


def test_a_table_without_a_total_has_no_shares_and_peaks_do_not_add(sandbox, host):
    host("table", "queues", NO_TOTAL, "queue", "kind", None, "length", COUNT, GAUGE)
    host("table", "pools", 0, "pool", "kind", None, "used", COUNT, 0, "most", COUNT, PEAK)
    host("set", -4, "cell", "queues", "length", "c1", "x")
    for pool, most in (("a", 10), ("b", 30)):
        host("add", 1, "cell", "pools", "used", pool, "x")
        host("raise", most, "cell", "pools", "most", pool, "x")
    text = sandbox.jittop("report", host.pid).stdout
    assert shows("QUEUES: QUEUE KIND LENGTH", "c1 x -4", "")(text) and shows("Total 2 30")(text)


def exit_at(file, count):
    return ("add", count, "exit", "TGETS", "guard", f"{'/'.join(file.split('/')[-2:])}:4", None,
            None, 0, 0, 0, 0, file, 4)


def test_files_of_one_name_stay_apart_in_every_format(sandbox):
    name = record(sandbox, "r", [exit_at("/srv/shop/lib/count.lua", 5),
                                 exit_at("/srv/blog/lib/count.lua", 7)])
    assert [(row["file"], row["line"], row["origin"], row["count"])
            for row in sandbox.report(name)["tables"]["exits"]] == [
        ("/srv/blog/lib/count.lua", 4, "lib/count.lua:4", 7),
        ("/srv/shop/lib/count.lua", 4, "lib/count.lua:4", 5)]
    assert shows("blog/lib/count.lua:4 7", "shop/lib/count.lua:4 5")(
        written(sandbox, name, "text", "--all"))
    series = re.findall(r"^(jittop_exits_total\{.*\}) (\d+)", written(sandbox, name, "prometheus"),
                        re.M)
    assert sorted(dict(series).values()) == ["5", "7"]


def test_diff_matches_a_project_that_was_run_from_two_folders(sandbox):
    def run(root, blog):
        return record(sandbox, root.replace("/", "-")[1:], [
            exit_at(f"{root}/shop/lib/count.lua", 5), exit_at(f"{root}/blog/lib/count.lua", blog),
            exit_at(f"{root}/main.lua", 1), exit_at("/usr/share/lua/count.lua", 2)])

    result = sandbox.jittop("diff", "--format=json", run("/ci/one", 7), run("/builds/x/two", 9))
    assert [(each["file"], each["change"]) for each in json.loads(result.stdout)["changes"]
            if each["table"] == "exits"] == [("/builds/x/two/blog/lib/count.lua", 2)]


def test_each_table_has_its_own_age(sandbox):
    stream = Stream(level=2)
    stream.declare("complete", table="code")
    stream.sample(1, {("counters", "fresh"): 0, ("code", "DFG"): (0, 0)})
    for second, taken in ((5, 2), (9, 2)):
        stream.declare("taken", table=stream.tables["code"], time=START + taken * SECOND)
        stream.sample(second, {("counters", "fresh"): second, ("code", "DFG"): (100, 1)})
    report = sandbox.report(save(sandbox.folder / "r", stream))
    assert report["freshness"] == {"code": {"complete": True, "age": 7}} and "age" not in report


def test_a_host_gives_a_table_its_time(host):
    host("add", 1, "tally", "slow", "key")
    host("complete", "slow", 1)
    host("complete", "exits", 0)
    host("on_sample")
    freshness = host.report()["freshness"]
    assert freshness["exits"] == {"complete": True} and freshness["slow"]["complete"]


@pytest.mark.parametrize("probe_first", [False, True])
def test_an_agent_and_a_probe_are_one_process_and_never_add_up(sandbox, probe_first):
    agent, probe = Stream(level=2, vm="Exact"), Stream(level=2, vm="Sampled", probe=True)
    agent.declare("note", table="opcodes", text="The agent's.")
    probe.declare("note", table="opcodes", text="The probe's.")
    probe.declare("note", table="code", text="A lower bound.")
    agent.sample(1, {("code", "DFG"): (1000, 2)})
    probe.sample(1, {("code", "DFG"): (900, 1), ("code", "other"): (5, 1), ("counters", "seen"): 3,
                     cpu("compiled", "f"): SECOND})
    report = sandbox.report(save(sandbox.folder / "r", *[agent, probe][::-1 if probe_first else 1]))
    assert report["vm"] == "Exact" and by_name(report, "code", "bytes") == {"DFG": 1000}
    assert by_name(report, "counters", "value") == {"seen": 3}
    assert report["tables"]["jittop.cpu"] == [
        {"state": "compiled", "function": "f", "nanoseconds": SECOND}]
    assert report["notes"] == [{"table": "opcodes", "text": "The agent's."}]
