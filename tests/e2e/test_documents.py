"""Reports for people: one screen of text, and Markdown through a renderer."""
import html
import re

import pytest

import test_code_view
from screens import shows
from test_rules import ABORTS, aborts, never_compiled, profile
from wire import SECOND, Call, Profile, Stream, cpu, save

HOSTILE = ["<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "a|b", "`code` *bold* _it_",
           "[link](http://127.0.0.1/x)", "www.example.invalid", "me@example.invalid", "# title",
           "- item", "1. item", "a\\", "&amp; \"q\" 'q'", "~~x~~ $y$ #12 :tada:", "</table>", "---"]
SOURCE = "".join(f"line {n} <b>&</b>\n" for n in range(1, 30))


def server(pid=4121, seconds=4, **hello):
    stream = Stream(pid, level=2, **hello)
    stream.table(*ABORTS)
    stream.declare("describe", table="aborts", name="FNEW", help="makes a closure")
    never_compiled(stream)
    many = {(table, (f"name {n}",)): n for n in range(1, 200)
            for table in ("exits", "counters", "own")}
    for second in range(1, seconds + 1):
        stream.sample(second, {**profile(second), **aborts(), **many, ("code", "trace"): (4096, 2),
                               ("process", "user_time"): second * SECOND})
    return stream


@pytest.fixture
def recording(sandbox):
    (sandbox.folder / "source").mkdir()
    (sandbox.folder / "source" / "auth.lua").write_text(SOURCE)
    return save(sandbox.folder / "r", server())


MAIN, CHECKOUT = Call("main", "/app/shop.js", 3), Call("checkout", "/app/shop.js", 12)
PRICE, COMPILE = Call("price", "/app/shop.js", 20), Call("Ajv.compile", "/ajv/core.js", 88, "ajv")


def shop(sandbox, name="shop", cause=None, waiting=0):
    """Over 10 s, half of its time is under price, and the 8th second has a burst at line 26."""
    (sandbox.folder / "shop.js").write_text(SOURCE)
    stream = Profile(level=2)
    stream.declare("rule", id="slow", table="jittop.cpu", measure="share", limit=0.2,
                   message="{place} is slow", advice="Compile it once. " * 12,
                   select={"where": "cause=slow"})
    evidence = {("jittop.evidence", ("slow", "price", "/app/shop.js", "20", "It saw 9 shapes.")): 1}
    stream.sample(0)
    for second in range(1, 11):
        stream.run(0.4, [MAIN, CHECKOUT, PRICE, COMPILE])
        stream.run(0.1, [MAIN, CHECKOUT, PRICE, COMPILE, COMPILE])
        for number in range(40):
            stream.run(0.01, [MAIN, Call(f"f{number:02}", "/app/shop.js", 8)] if number else [MAIN])
        if second == 8:
            stream.run(1, [MAIN, Call("burst", "/app/shop.js", 26)], "runtime")
        if waiting:
            stream.wait(waiting, [MAIN, CHECKOUT], "lock", "pool-*", holder=[MAIN, PRICE])
            stream.present(waiting, [MAIN, CHECKOUT], "lock", "pool-*", holder=[MAIN, PRICE])
        if cause:
            stream.run(1.5, [MAIN, CHECKOUT, PRICE], "runtime", cause=cause)
        stream.sample(second, {**evidence, ("code", "DFG"): (64, 1), ("exits", ("op",)): 1})
    return save(sandbox.folder / name, stream)


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.S)


def hostile_recording(sandbox):
    stream = Profile(level=2, vm=HOSTILE[0])
    for number, text in enumerate(HOSTILE):
        stream.declare("rule", id=str(number), table="counters", row="n", measure="value",
                       limit=1.0, message=text, advice=text)
        stream.run(1, [Call(text, text, 1)])
    stream.sample(1, {("counters", "n"): 1})
    return save(sandbox.folder / "hostile", stream)


def report(sandbox, *arguments):
    result = sandbox.jittop("report", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_text_fits_a_screen_leads_with_the_answer_and_has_the_rest_on_request(sandbox, recording):
    text = report(sandbox, "--source=source", recording)
    order = ["interpreted 61%, runtime 32%, gc 7%", "! 60% of CPU: auth.lua:8 makes a closure",
             "/app/auth.lua:8", "| line 8 <b>", "FUNCTION", "PROFILE", "EXITING OPCODE", "--all"]
    assert in_order(text, *order), text
    assert len(text.splitlines()) <= 50 and max(map(len, text.splitlines())) <= 80
    assert "COUNTER" not in text and "COUNTER" in report(sandbox, "--all", recording)
    assert "line 8" not in report(sandbox, recording)


@pytest.mark.parametrize("name, source, shown", [
    ("a.lua", b"1\r2\n\r3\r\nright\r", "| right"), ("a.rb", b"1\r1\n2\n\r3\r\nright", "| right"),
    ("a.js", "1\n\r3\u2028right\n".encode(), "| right"), ("A.java", b"\r\r\r\nright", "| right"),
    ("a.js", "1\n2\n3\n4\n".encode("utf-16"), "a.js:4 (the file is in UTF-16)"),
    ("a.js", "1\n2\n3\n4\n".encode("utf-16-be"), "a.js:4 (the file is in UTF-16)"),
    ("a.js", "1\n2\n3\n4\n".encode("utf-32"), "a.js:4 (the file is in UTF-32)")])
def test_lines_are_counted_as_their_language_does(sandbox, name, source, shown):
    (sandbox.folder / name).write_bytes(source)
    stream = Stream(level=2)
    stream.declare("rule", id="x", table="exits", measure="value", limit=1.0, message="x")
    stream.sample(1, {("exits", (*["op"] + [None] * 8, name, "4")): 2})
    assert f"{shown}\n" in report(sandbox, "--source=.", save(sandbox.folder / "r", stream))


@pytest.mark.parametrize("form", ["text", "markdown"])
@pytest.mark.parametrize("options, order", [
    ({}, ["50% of CPU: shop.js:20 calls Ajv.compile (ajv)", "line 20 <b>", "checkout, shop.js:12",
          "No findings", "YOUR LINE", "PROFILE", "EXITING OPCODE"]),
    ({"cause": "slow"}, ["is slow", "line 20 <b>", "checkout, shop.js:12", "It saw 9 shapes.",
                         "Compile it once.", "YOUR LINE"]),
    ({"waiting": 15}, ["waiting for a lock", "15 threads wait for a lock at shop.js:12, held at "
                       "shop.js:20", "line 12 <b>", "THREAD", "pool-"])])
def test_the_users_own_line_comes_first(sandbox, form, options, order):
    text = report(sandbox, "--source=.", "--format", form, shop(sandbox, **options))
    assert in_order(text, *order), text


def test_all_adds_time_with_callees_and_where_the_threads_are(sandbox):
    text = report(sandbox, "--all", shop(sandbox, waiting=15))
    assert shows("Ajv.compile 50.0% 50.0% core.js:1")(text), text
    assert shows("checkout 50.0% 0.0% shop.js:1")(text), text
    assert shows("checkout shop.js:12", "main shop.js:3")(text), text
    assert "15 threads (pool-*) wait for a lock, held at shop.js:20" in text


def compiled(sandbox):
    (sandbox.folder / "cart.js").write_text(test_code_view.SOURCE)
    return save(sandbox.folder / "compiled", test_code_view.program())


def test_a_function_has_its_source_bytecode_machine_code_and_exits(sandbox):
    text = report(sandbox, "--source=.", "--function=price", compiled(sandbox))
    assert in_order(text, "2  100.0%  exits: 213    const net", "== price, TurboFan",
                    "round, 8 bytes", "Call round", "MACHINE CODE", "== price, Sparkplug"), text
    assert shows("cart.js:2 01000 mov rax, [rdi+0x8] GetNamedProperty sum const net = cart.sum;",
                 "01004 jo 0100e", "exited 204 times: Add, overflow",
                 "cart.js:5 3.00 s 01006 idiv rcx Div x / y", "exited 7 times: Div, zero",
                 "1.00 s 01009 call Math.floor")(text), text
    assert "No function that ran matches" in report(sandbox, "--function=x", compiled(sandbox))


def test_an_attached_sum_says_which_time_its_cpu_is_of(sandbox):
    workers = [Profile(pid=pid, probe=True, level=2) for pid in (7, 8)]
    for worker in workers:
        worker.sample(60, {("exits", ("op",)): 1})
        worker.run(5, [MAIN])
        worker.sample(65)
    text = report(sandbox, save(sandbox.folder / "r", *workers, from_start=False))
    assert "CPU time and waiting are of the 5 s watched" in text and "Totals since" not in text


def test_many_processes_are_summed_and_an_odd_one_is_named(sandbox):
    odd = Stream(300, level=2, parent=100)
    odd.declare("complete", table="jittop.cpu")
    for second in range(1, 5):
        odd.sample(second, {cpu("gc"): second * SECOND})
    streams = [server(100), *(server(pid, parent=100) for pid in range(101, 120)), odd]
    text = report(sandbox, save(sandbox.folder / "r", *streams))
    assert len(text.splitlines()) <= 50 and "and 20 more, summed" in text
    assert "Process 300 differs from the rest: gc 100% of its time, the others 7%" in text
    # 20 of 21 equally busy processes spend 60% there.
    assert text.count("makes a closure") == 1 and "! 57% of CPU: auth.lua:8" in text
    assert shows("trace 81,920 80.00 KB 40")(text)


def test_workers_that_ended_long_ago_still_count(sandbox):
    workers = [Profile(pid=pid, level=2) for pid in range(2, 252)]
    for worker in workers:
        worker.run(1, [MAIN])
        worker.sample(1, last=True)
    text = report(sandbox, save(sandbox.folder / "r", *workers))
    assert "and 249 more, summed" in text and "250.00 s of CPU" in text


def test_markdown_renders_a_hosts_text_as_text(sandbox):
    markdown = report(sandbox, "--format=markdown", "--all", hostile_recording(sandbox))
    page = sandbox.execute(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink",
                            "-e", "strikethrough"], input=markdown).stdout
    assert set(re.findall(r"<(\w+)", page)) <= {
        "h2", "h4", "p", "sub", "code", "table", "thead", "tbody", "tr", "th", "td"}
    page = re.sub("</?code>", "", page)
    for tag in ("h4", "p", "td"):
        texts = map(html.unescape, re.findall(f"<{tag}[^>]*>(.*?)</{tag}>", page))
        assert set(HOSTILE) <= set(texts), tag
