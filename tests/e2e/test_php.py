"""PHP from outside. JITTOP_TEST_PHPS lists further programs, joined by colons."""
import json
import math
import os
import re
import socket
import struct
from pathlib import Path

import pytest

from probing import UNKNOWN, Probe, chain, needs_perf, total
from slow_programs import attach, lines_marked
from support import JITTOP, by_name, wait_for

pytestmark = needs_perf

FOLDER = Path(__file__).with_name("php")
CHAINS = FOLDER / "chains.php"
PHPS = ["php", *filter(None, os.environ.get("JITTOP_TEST_PHPS", "").split(":"))]
every_php = pytest.mark.parametrize("php", PHPS, ids=range(len(PHPS)))


def options(**settings):
    settings = dict(dict(enable_cli=1, jit="tracing", jit_buffer_size="16M",
                         file_update_protection=0), **settings)
    return [f"-dopcache.{name}={value}" for name, value in settings.items()]


def start(sandbox, php, *arguments, **settings):
    host = sandbox.spawn([php, *options(**settings), *arguments])
    assert host.stdout.readline() == "ready\n", host.stderr.read()
    return host


def frames(*names):
    """Pairs of a function and its marked line, from texts such as "checkout@mark"."""
    parts = [name.rpartition("@") for name in names]
    return [(name, lines_marked(CHAINS, mark)[0]) if name else (mark, 0) for name, _, mark in parts]


WORK = ["Shop\\Cart::total@total", "Shop\\checkout@checkout"]
STACKS = {
    "plain": [*WORK, "{closure}@plain"],
    "callback": [*WORK, "{closure}@callback", "array_map", "{closure}@callback"],
    "generator": [*WORK, "Shop\\prices@prices", "Shop\\all_prices@all_prices", "iterator_to_array",
                  "{closure}@generator"],
    "fiber": [*WORK, "{closure}@fiber", "Fiber::start", "{closure}@fiber"],
    "builtin": ["md5", "{closure}@builtin"],
    "pattern": ["preg_match /(\\w+ )\\d/", "{closure}@pattern"],
}
TIERS = {"off": {"interpreter"}, "tracing": {"root trace", "side trace"},
         "function": {"function JIT"}}


@every_php
@pytest.mark.parametrize("name, mode", [*((name, "tracing") for name in STACKS),
                                        ("plain", "off"), ("callback", "function")])
def test_every_whole_stack_is_the_chain_that_the_program_spins_under(sandbox, php, name, mode):
    probe = Probe(sandbox, start(sandbox, php, CHAINS, name, jit=mode).pid)
    expected = frames(*STACKS[name], "{main}@main")

    def whole():
        return [row["stack"] for row in probe.table("jittop.stacks")
                if chain(row)[:1] == (expected[0][0],) and row["stack"][-1] != UNKNOWN]
    probe.until_samples(100)
    for innermost, *callers in probe.until(whole):
        assert [(frame.name, frame.line) for frame in callers] == expected[1:]
        assert all(frame.own != frame.builtin for frame in callers)
        assert innermost.builtin or innermost.file == str(CHAINS)
    if name != "builtin" and name != "pattern":
        assert expected[0][1] in {stack[0].line for stack in whole()} or mode == "function"
        assert TIERS[mode] & {stack[0].tier for stack in whole()}
    assert re.fullmatch(r"PHP 8\.\d\.\d+.*", probe.hello["vm"])


@every_php
def test_a_sleep_has_its_stack(sandbox, php):
    probe = Probe(sandbox, start(sandbox, php, CHAINS, "sleep").pid)
    row, = probe.until(lambda: [row for row in probe.table("jittop.waits")
                                if row["kind"] == "sleep" and row["nanoseconds"]])
    assert [(frame.name, frame.line) for frame in row["stack"]] == frames(
        "sleep", "{closure}@sleep", "{main}@main")


@every_php
def test_callers_have_their_shares_and_traces_are_those_of_phps_own_perf_map(sandbox, php):
    host = start(sandbox, php, FOLDER / "phases.php", jit_debug=16)
    perf_map = Path(f"/tmp/perf-{host.pid}.map")
    try:
        probe = Probe(sandbox, host.pid)
        rows = probe.until_stacks(1000)
        often, seldom = (total(rows, stack=lambda stack: stack and len(stack) > 1 and
                               stack[1].name == name) for name in ("often", "seldom"))
        samples = (often + seldom) * probe.hz / 1e9
        assert often / (often + seldom) == pytest.approx(0.75, abs=5 * math.sqrt(3 / 16 / samples))

        print(file=host.stdin, flush=True)
        status = json.loads(host.stdout.readline())
        wait_for(lambda: "\nState:\tS" in Path(f"/proc/{host.pid}/status").read_text())
        probe.until(lambda: any(row.get("kind") for row in probe.table("jittop.dump")
                                if row["threads"] and "fgets" in chain(row)))
        probe.until(lambda: True)
        sizes = [int(line.split()[1], 16) for line in perf_map.read_text().splitlines()
                 if " TRACE-" in line]
    finally:
        perf_map.unlink(missing_ok=True)
    traces = [row for row in probe.table("code") if row["name"].endswith(" trace")]
    assert all(row["count"] for row in traces)
    assert sum(row["count"] for row in traces) == len(sizes)
    assert sum(row["bytes"] for row in traces) == sum(sizes)
    counters = probe.values("counters")
    assert counters["JIT buffer"] == status["buffer_size"]
    assert counters["JIT buffer in use"] == status["buffer_size"] - status["buffer_free"]


TROUBLES = {
    "blacklisted-loop": ({}, {}, "finally block"),
    "jit-off": (dict(jit_buffer_size=0), {}, "jit_buffer_size is 0"),
    "throwing": ({}, {}, "exceptions"),
    "collecting": ({}, {}, "cycles"),
    "code-cache-full": (dict(jit_buffer_size="64K"), {}, "buffer is full"),
}


@every_php
@pytest.mark.parametrize("mode", ["tracing", "function"])
def test_a_helper_of_compiled_code_is_at_the_line_that_calls_it(sandbox, php, mode):
    script = sandbox.folder / "lines.php"
    script.write_text("""<?php function work($n, $item, $text, $other) {
        $n = $n ** 1.5;
        $order = $text <=> $other;
        if ($n < 0)
            $n = 7;
        return $n + $order + $item["cost"]; }
        $text = str_repeat("x", 90000); $other = "$text."; echo "ready\\n";
        for ($i = 0;; $i++) work($i, ["cost" => 1], $text, $other);""")
    probe = Probe(sandbox, start(sandbox, php, script, jit=mode).pid)
    rows = probe.until_samples(100)
    assert max(range(9), key=lambda line: total(rows, line=line)) == 3
    assert total(rows, line=5) == 0
    if mode == "tracing":
        probe.until(lambda: any(row["stack"][0].inlined and row["stack"][1].tier == "root trace"
                                for row in probe.table("jittop.stacks") if len(chain(row)) == 2))


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_trouble_is_found_and_its_cure_raises_nothing(sandbox, trouble):
    ill, cured, words = TROUBLES[trouble]
    program = [FOLDER / "troubles.php", trouble]
    report, _ = attach(sandbox, [PHPS[-1], *options(**ill), *program],
                       until=lambda report: report["findings"])
    finding, = report["findings"]
    assert finding["id"] == trouble
    assert words in " ".join([finding["message"], *finding.get("evidence", ())])
    report, _ = attach(sandbox, [PHPS[-1], *options(**cured), *program, "cured"], seconds=0.8)
    assert report["findings"] == []


@pytest.mark.parametrize("settings, reason", [
    (dict(enable=0), "opcache.enable is 0"), (dict(enable_cli=0), "opcache.enable_cli is 0"),
    (dict(jit="disable"), "opcache.jit turns it off"),
    (dict(jit="off"), "opcache.jit turns it off")])
@every_php
def test_the_code_view_says_why_the_jit_is_off(sandbox, php, settings, reason):
    probe = Probe(sandbox, start(sandbox, php, CHAINS, "sleep", **settings).pid)
    assert reason in probe.until(lambda: probe.notes.get("code"))


def request(address, script):
    """Sends one request of FastCGI, and returns the connection."""
    def record(kind, body=b""):
        return struct.pack(">BBHHxx", 1, kind, 1, len(body)) + body
    pairs = {b"SCRIPT_FILENAME": bytes(script), b"REQUEST_METHOD": b"GET"}
    fields = b"".join(struct.pack(">BI", len(key), len(value) | 1 << 31) + key + value
                      for key, value in pairs.items())
    connection = socket.create_connection(address)
    connection.sendall(record(1, struct.pack(">H6x", 1)) + record(4, fields) + record(4) +
                       record(5))
    return connection


def test_the_workers_of_php_fpm_have_stacks_and_count_their_code_once(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    library = sandbox.folder / "vendor/acme/sums/total.php"
    library.parent.mkdir(parents=True)
    library.write_text("<?php function total() { for ($i = 0;; $i++) $sum = $i % 7; }")
    page = sandbox.folder / "page.php"
    page.write_text(f"<?php require '{library}';\ntotal();")
    (sandbox.folder / "fpm.conf").write_text(
        f"[global]\nerror_log=/dev/stderr\n[www]\nlisten=127.0.0.1:{address[1]}\n"
        "pm=static\npm.max_children=3\n")
    master = sandbox.spawn([next(Path("/usr/sbin").glob("php-fpm*")), "-FRy", "fpm.conf", "-p",
                            sandbox.folder, *options()])
    assert any("ready to handle" in line for line in master.stderr)

    def reports():
        text = sandbox.jittop("report", "--format=json", "--duration=600ms", master.pid).stdout
        found = [json.loads(line) for line in text.splitlines()]
        return len(found) == 4 and any(each.get("hot_spots") for each in found) and found
    with request(address, page):
        found = wait_for(reports)
    assert [each["pid"] for each in found if by_name(each, "code", "bytes")] == [master.pid]
    busy = next(each for each in found if each.get("hot_spots"))
    assert (busy["hot_spots"][0]["file"], busy["hot_spots"][0]["line"]) == (str(page), 2)
    assert "acme/sums" in busy["hot_spots"][0]["message"]


def test_a_function_that_takes_anothers_place_after_a_reset_has_its_own_name(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    page = sandbox.folder / "page.php"
    host = sandbox.spawn(["php", *options(validate_timestamps=0), "-S", "%s:%d" % address, page])
    assert "started" in host.stderr.readline()
    probe = Probe(sandbox, host.pid)
    for name in ("first_", "other_"):
        page.write_text(f"<?php function {name}() {{ while (filesize(__FILE__)) clearstatcache(); "
                        f"}} {name}(); opcache_reset();")
        with socket.create_connection(address) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            probe.until(lambda: any(name in chain(row) for row in probe.table("jittop.stacks")))
            page.write_text("")
            assert b"200 OK" in connection.makefile("rb").read()


def test_the_code_of_a_function_that_is_not_hot_is_read_on_request(terminal):
    """Each function has a five-hundredth of the time, and the probe reads few such by itself."""
    script = terminal.sandbox.folder / "many.php"
    script.write_text("<?php\n" + "".join(
        f"function part{number}_() {{ for ($i = $n = 0; $i < 9000; $i++) $n ^= $i; return $n; }}\n"
        for number in range(500)) + 'echo "ready\\n"; for (;;) for ($i = 0; $i < 500; $i++) '
        '"part{$i}_"();')
    host = start(terminal.sandbox, "php", script, jit="function")
    terminal.open([JITTOP, "--interval=100ms", "--cpu=1999", host.pid])
    terminal.wait_for("c CPU")
    terminal.press("c", "/", "part77_", "Enter")
    terminal.wait_for(re.compile("^ part77_ ", re.M).search)
    terminal.press("a")
    terminal.wait_for("part77_, function JIT", "MACHINE CODE")
