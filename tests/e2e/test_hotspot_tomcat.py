"""A real Tomcat under load on the loopback address, against its servlet's own clocks."""
from types import SimpleNamespace

import pytest

from hotspot import tomcat
from hotspot.jvms import SOURCES, Watch, line_marked, on_newest_jdk
from probing import UNKNOWN, Probe, needs_perf, total

pytestmark = [needs_perf,
              pytest.mark.skipif(not tomcat.HOME.exists(), reason="needs Debian's tomcat10-common")]


def own_lines(stack):
    return tuple((frame.file, frame.line) for frame in stack if frame.own)


def place(mark):
    return "store/Pages.java", line_marked("Pages", mark)


def check_shares(probe, address):
    def requests():
        return [row for row in probe.table("jittop.stacks")
                if row.get("thread", "").endswith("-exec-*") and "stack" in row]
    before = tomcat.fetch(address)
    with tomcat.load(address):
        probe.until(lambda: total(requests()) > 1e9)
    spent = [now - then for now, then in zip(tomcat.fetch(address), before)]
    probe.until(lambda: {row.get("kind") for row in probe.table("jittop.dump")
                         if row["threads"]} == {"idle"})
    rows = requests()
    assert total(rows, stack=lambda stack: stack[-1] == UNKNOWN) < 0.1 * total(rows)
    handler, page = (total(rows, stack=lambda stack: place(mark) in own_lines(stack))
                     for mark in ("handler", "page"))
    assert handler / (handler + page) == pytest.approx(spent[0] / sum(spent), abs=0.05)

    loop = "WEB-INF/views/total.jsp", 4
    assert "i++" in (SOURCES / "webapp" / loop[0]).read_text().splitlines()[loop[1] - 1]
    for line, least in (place("pattern"), handler / 2), (loop, page / 4):
        assert total(rows, stack=lambda stack: own_lines(stack)[:1] == (line,)) > least
    assert {"tomcat10-catalina", "tomcat10-coyote", "java.base"} <= {
        frame.package for row in rows for frame in row["stack"]}


@on_newest_jdk
def test_a_war_has_its_true_shares_and_no_finding_until_its_clients_queue(sandbox, jdk):
    server = sandbox.spawn(tomcat.prepare(sandbox.folder / "tomcat", jdk))
    address = tomcat.await_address(server)
    tomcat.fetch(address)
    probe = Probe(sandbox, server.pid, hz=4999)
    watch = Watch(SimpleNamespace(sandbox=sandbox, pid=server.pid), hz=249)
    check_shares(probe, address)
    probe.close()
    assert watch.report()["findings"] == []

    with tomcat.load(address + "?queue", clients=16):
        finding, = watch.report_when(lambda report: report["findings"])["findings"]
    assert (finding["id"], finding["file"], finding["line"]) == ("lock-contention", *place("queue"))
    assert f"held at Pages.java:{place('hold')[1]}" in finding["message"]
