"""The formats of a report, and Prometheus."""
import csv
import io
import json
import re
import shutil
import urllib.error
import urllib.parse
import urllib.request

import pytest

from scripted_host import BYTES, NANOSECONDS, ScriptedHost
from support import BUILD, JITTOP, by_name, sanitizer_preload, wait_for
from wire import Stream, save

NASTY = {
    b"\x1b[31mred\x1b]0;title\x07": "\x1b[31mred\x1b]0;title\x07",
    b'new\nline "quoted" back\\slash': 'new\nline "quoted" back\\slash',
    b"bad \xff\xc3 bytes": "bad \\xff\\xc3 bytes",
    "\x7f\x9b\u202e 日本語".encode(): "\x7f\x9b\u202e 日本語",
    b"=cmd|' /C calc'!A0": "=cmd|' /C calc'!A0",
    b" @SUM(1,2)": " @SUM(1,2)",
}
needs_prometheus = pytest.mark.skipif(not shutil.which("promtool"), reason="no prometheus")
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@pytest.fixture
def nasty(sandbox):
    host = ScriptedHost(sandbox, start=False)
    host("start", "VM\x1b[2J")
    for label in NASTY:
        host("add", 1, "counter", label)
        host("add", 1, "tally", label, label)
        host("add", 1, "exit", label, label, label, label)
        host("note", None, label)
    return host


def export(sandbox, host, form, *flags, **options):
    return sandbox.jittop("report", "--format", form, *flags, host.pid, **options).stdout


@pytest.mark.parametrize("form", ["text", "json", "csv", "prometheus"])
def test_no_control_character_of_a_host_reaches_the_output(sandbox, nasty, form):
    text = export(sandbox, nasty, form, errors="strict")
    assert "日本語" in text and not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_text_is_ascii_outside_a_utf8_locale(sandbox, nasty):
    text = export(sandbox, nasty, "text", env={"LANG": "C"})
    assert text.isascii() and "\\u65e5" in text


def test_json_gives_labels_back_as_they_were(nasty):
    assert set(by_name(nasty.report(), "counters")) == set(NASTY.values())


def test_csv_has_no_formula_and_keeps_numbers(sandbox, nasty):
    nasty("set", -5, "gauge", "-level")
    records = list(csv.DictReader(io.StringIO(export(sandbox, nasty, "csv"))))
    assert all(None not in record and None not in record.values() for record in records)
    cells = {cell for record in records for cell in record.values()}
    assert {cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))} == {"-5"}
    assert {"'=cmd|' /C calc'!A0", "'-level"} <= cells


def test_sort_and_filter_apply_to_reports(host):
    for name, size, count in (("Alpha", 100, 1), ("beta", 10, 5), ("Gamma ray", 40, 2)):
        host("code_add", name, size, count)
    for flags, expected in (([], "AGb"), (["--sort=name"], "AbG"), (["--sort=COUNT"], "bGA"),
                            (["--filter=A R"], "G")):
        assert "".join(name[0] for name in by_name(host.report(*flags), "code")) == expected


def test_every_heading_names_a_column_however_it_is_typed(sandbox, host):
    host("code_add", "DFG", 100)
    host("add", 1, "exit", "op_add", "BadType", "f.js:3", "f")
    host("add", 1, "timer", "compile")
    host("add", 1, "counter", "hits")
    text = sandbox.jittop("report", "--duration=10ms", host.pid).stdout
    text += sandbox.jittop("list").stdout
    headings = {heading for line in text.splitlines() if re.fullmatch("[A-Z ]+", line)
                for heading in re.split("  +", line.strip())}
    assert {"AVG RATE", "OF WALL", "EXITING OPCODE", "COMMAND"} <= headings
    for heading in [*headings, "avg-rate", "Avg_Rate"]:
        assert sandbox.jittop("report", "--sort", heading, host.pid).returncode == 0, heading


def test_rates_come_only_with_a_duration(host):
    host("run", 1, "timer", "execute")
    host("add", 10**6, "counter", "idle")
    assert "rate" not in by_name(host.report(), "counters")["idle"]
    report = host.report("--duration=300ms")
    assert by_name(report, "counters", "rate") == {"idle": 0}
    assert by_name(report, "timers", "rate")["execute"] == pytest.approx(1e9, rel=0.5)


@needs_prometheus
def test_promtool_accepts_every_kind_of_metric(sandbox, nasty):
    for unit in (0, BYTES, NANOSECONDS):
        for kind in ("counter", "gauge"):
            nasty("add", 1, kind, f"{kind}{unit}")
            nasty("describe", "counters", f"{kind}{unit}", unit)
        for kind in ("tally", "bucket"):
            nasty("add", 1, kind, f"{kind}{unit}", 1)
            nasty("describe", f"{kind}{unit}", None, unit)
    nasty("code_add", "DFG", 1)
    nasty("code_free", "DFG", 1)
    nasty("add", 1, "timer", "gc", "execute")
    nasty("add", 1, "recompilations", "f")
    nasty("bind", 3, 8, None, "ADD")
    text = export(sandbox, nasty, "prometheus")
    assert text.count("# TYPE") == 29
    result = sandbox.execute(["promtool", "check", "metrics"], input=text)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_series_past_the_cap_are_summed_and_resets_are_ignored(sandbox, host):
    host("many", 1500, 2, "table")
    host("reset")
    series = dict(re.findall(r'^jittop_tally_total\{.*key="(.*?)".*\} (\d+)$',
                             export(sandbox, host, "prometheus"), re.M))
    assert len(series) == 1001 and (series["row 999"], series["(other)"]) == ("2", "1000")


def serve(sandbox):
    server = sandbox.spawn([JITTOP, "serve", "--interval=50ms", "--listen", "127.0.0.1:0"])
    return server, re.search(r"http://(.*)/metrics", server.stderr.readline())[1]


def test_serve_follows_agents_as_they_come_and_go(sandbox):
    server, address = serve(sandbox)

    def pids():
        return set(re.findall(r'pid="(\d+)"', fetch(f"http://{address}/metrics").read().decode()))

    assert pids() == set()
    host = ScriptedHost(sandbox)
    wait_for(lambda: pids() == {str(host.pid)})
    host.finish()
    wait_for(lambda: pids() == set())
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(f"http://{address}/other")
    taken = sandbox.jittop("serve", "--listen", address)
    assert taken.returncode == 1 and "in use" in taken.stderr
    server.terminate()
    assert server.wait() == 0


@needs_prometheus
def test_prometheus_answers_a_query_on_two_vms_as_report_does(sandbox):
    program = "local n = 0 for i = 1, 1e5 do if i % 7 == 0 then n = n + i end end print() io.read()"
    luajit = sandbox.spawn(["luajit", "-e", "io.stdout:setvbuf('no')", "-e", program],
                           env={**sandbox.adapter_env(), **sanitizer_preload()})
    luajit.stdout.readline()
    toy = sandbox.spawn([BUILD / "bin" / "toyvm"])
    sandbox.wait_for_agent(toy.pid)
    _, address = serve(sandbox)
    (sandbox.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "jittop", "scrape_interval": "200ms",
        "static_configs": [{"targets": [address]}]}]}))
    prometheus = sandbox.spawn(["prometheus", "--config.file=prometheus.yml",
                                "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"])
    web = next(match[1] for line in prometheus.stderr
               if (match := re.search(r'"Listening on" address=(\S+)', line)))

    def agrees():
        query = urllib.parse.quote("sum by (pid) (jittop_code_bytes_total)")
        try:
            answer = json.load(fetch(f"http://{web}/api/v1/query?query={query}"))
        except urllib.error.HTTPError:  # it is still starting
            return False
        found = {int(each["metric"]["pid"]): int(each["value"][1])
                 for each in answer["data"]["result"]}
        return all(found.values()) and found == {
            vm.pid: sum(by_name(sandbox.report(vm.pid), "code", "bytes").values())
            for vm in (luajit, toy)}

    wait_for(agrees)


def test_no_exits_are_zero_only_where_the_host_counts_them(sandbox, host):
    def exits():
        return sandbox.jittop("list").stdout.split("Test VM")[1].split()[1]

    assert exits() == "-"
    host("describe", "exits", None, 0, "Failed guards.")
    assert exits() == "-"
    host("complete", "exits", 0)
    assert exits() == "0"


def test_a_lower_bound_is_marked_in_every_format_for_programs(sandbox):
    stream = Stream(level=2)
    stream.declare("lower_bound", table="exits")
    stream.sample(1, {("exits", ("Add",)): 7, ("code", "DFG"): (64, 1)})
    save(sandbox.folder / "r", stream)
    rows = csv.DictReader(io.StringIO(sandbox.jittop("report", "-f", "csv", "r").stdout))
    assert {row["table"] for row in rows if row["lower_bound"] == "true"} == {"exits"}
    metrics = sandbox.jittop("report", "-f", "prometheus", "r").stdout
    assert re.findall(r'^jittop_lower_bound{.*table="(.*)"} 1$', metrics, re.M) == ["exits"]
