"""Reports for people: one screen of text, Markdown through a renderer, and HTML in a browser."""
import html
import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from screens import shows
from test_rules import ABORTS, aborts, never_compiled, profile
from wire import SECOND, Stream, cpu, save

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


def hostile_recording(sandbox):
    stream = Stream(level=2, vm=HOSTILE[0])
    for number, text in enumerate(HOSTILE):
        stream.declare("rule", id=str(number), table="counters", row="n", measure="value",
                       limit=1.0, message=text, advice=text)
    stream.sample(1, {("counters", "n"): 1, **{cpu("compiled", text): SECOND for text in HOSTILE}})
    return save(sandbox.folder / "hostile", stream)


def report(sandbox, *arguments):
    result = sandbox.jittop("report", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_text_fits_a_screen_leads_with_the_answer_and_has_the_rest_on_request(sandbox, recording):
    text = report(sandbox, "--source=source", recording)
    order = ["interpreted 61%, runtime 32%, gc 7%", "! 60% of CPU: auth.lua:8 makes a closure",
             "/app/auth.lua:8", "| line 8 <b>", "FUNCTION", "PROFILE", "EXITING OPCODE", "--all"]
    assert re.search(".*".join(map(re.escape, order)), text, re.S), text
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


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True})
    yield driver
    driver.quit()


@pytest.fixture
def visit(browser):
    """Serves a page, opens it on a phone's screen, and gives the paths that were asked for."""
    pages, paths = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(200)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(pages[-1].encode())

    def open_page(page, scripts=True, scheme="light"):
        pages.append(page)
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get(f"http://127.0.0.1:{http.server_port}/")
        return paths

    http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    yield open_page
    http.shutdown()
    http.server_close()


def texts_of(browser, selector):
    return [each.text for each in browser.find_elements("css selector", selector)]


def brightness(browser, selector, name):
    colour = browser.find_element("css selector", selector).value_of_css_property(name)
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_is_whole_on_a_phone_without_scripts_or_requests(sandbox, recording, browser,
                                                                  visit, scheme):
    page = report(sandbox, "--format=html", "--source=source", recording)
    assert visit(page, scripts=False, scheme=scheme) == ["/"]
    assert texts_of(browser, "article h3")[0].startswith("1. 60% of CPU: auth.lua:8 makes a")
    assert texts_of(browser, "article pre") == ["line 8 <b>&</b>"]
    assert texts_of(browser, ".source .found") == ["3 aborts 8 line 8 <b>&</b>"]
    assert "40.0% cpu 6 line 6 <b>&</b>" in texts_of(browser, ".source tr")
    assert texts_of(browser, ".marks b") == ["1"] and texts_of(browser, "svg path")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    paper, ink = (brightness(browser, "body", name) for name in ("background-color", "color"))
    assert (paper - ink if scheme == "light" else ink - paper) > 150


def test_a_heading_sorts_its_table_by_amount(sandbox, browser, visit):
    stream = Stream()
    stream.sample(1, {("code", "b"): (2**21, 1), ("code", "c"): (900, 1), ("code", "a"): (3000, 1)})
    visit(report(sandbox, "--format=html", save(sandbox.folder / "r", stream)))
    for heading, order in (("SIZE", "bac"), ("SIZE", "cab"), ("PROFILE", "abc")):
        browser.find_element("xpath", f"//th[starts-with(., '{heading}')]").click()
        assert "".join(texts_of(browser, "tbody td:first-child")) == order


def test_html_shows_a_hosts_text_as_text(sandbox, browser, visit):
    assert visit(report(sandbox, "--format=html", hostile_recording(sandbox))) == ["/"]
    assert set(HOSTILE) <= set(texts_of(browser, "article p")) & set(texts_of(browser, "td"))
    assert len(texts_of(browser, "script")) == 1 and not texts_of(browser, "img, a")


def test_a_diff_shows_both_sides(sandbox, recording, browser, visit):
    healthy = Stream(level=2)
    healthy.sample(4, {cpu("compiled", "login", "/app/auth.lua", 6): 4 * SECOND,
                       ("process", "user_time"): 4 * SECOND})
    result = sandbox.jittop("diff", "--check", "--format=html", "--source=source",
                            save(sandbox.folder / "healthy", healthy), recording)
    visit(result.stdout, scripts=False)
    assert result.returncode == 3 and "failed" in texts_of(browser, "h1")[0]
    assert texts_of(browser, "h2") == ["Before", "After", "Changes"]
    before, after = texts_of(browser, ".legend")
    assert "compiled 100.0%" in before and "interpreted 61.0%" in after
    assert "line 6 <b>&</b>" in texts_of(browser, "article pre")
