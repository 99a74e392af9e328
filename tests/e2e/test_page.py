"""The HTML page in a real browser, on a phone's screen."""
import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from test_check import edited
from test_documents import HOSTILE, SOURCE, compiled, hostile_recording, report, server, shop
from wire import Call, Profile, Stream, save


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
                           {"width": 390, "height": 720, "deviceScaleFactor": 1, "mobile": True})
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

        def log_message(self, *_):
            pass

    def open_page(page, scripts=True, scheme="light", media="screen"):
        pages.append(page)
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                {"media": media,
                                 "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get(f"http://127.0.0.1:{http.server_port}/{len(pages)}")
        return paths

    http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    yield open_page
    http.shutdown()
    http.server_close()


def texts_of(browser, selector):
    """Of the elements that are shown, with single spaces."""
    texts = browser.execute_script("return [...document.querySelectorAll(arguments[0])].filter("
                                   "each => each.checkVisibility()).map(each => each.innerText)",
                                   selector)
    return [" ".join(text.split()) for text in texts]


def find(browser, selector):
    return browser.find_element("css selector", selector)


def click(browser, selector):
    element = find(browser, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()


def box_of(browser, selector):
    return browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()",
                                  find(browser, selector))


def is_in_sight(browser, selector):
    box = box_of(browser, selector)
    return 0 <= box["top"] < box["bottom"] <= 720 and 0 <= box["left"] < box["right"] <= 390


def brightness(browser, name):
    return sum(map(int, re.findall(r"\d+", find(browser, "body").value_of_css_property(name))[:3]))


def page_of(sandbox, recording):
    return report(sandbox, "--format=html", "--source=.", recording)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_cure_is_on_the_first_screen_without_scripts_or_requests(sandbox, browser, visit,
                                                                     scheme):
    assert len(visit(page_of(sandbox, shop(sandbox, cause="slow")), False, scheme)) == 1
    assert texts_of(browser, "article pre") == ["line 20 <b>&</b>"]
    assert texts_of(browser, "article p")[0].startswith("Compile it once.")
    assert texts_of(browser, "article li") == ["It saw 9 shapes."]
    assert is_in_sight(browser, "article p")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    contrast = brightness(browser, "background-color") - brightness(browser, "color")
    assert (contrast if scheme == "light" else -contrast) > 450


def test_links_lead_to_the_source_and_back(sandbox, browser, visit):
    visit(page_of(sandbox, shop(sandbox, cause="slow")), scripts=False)
    assert {"Hot spots", "Flame graph", "Exits", "Source"} <= set(texts_of(browser, "nav a"))
    assert browser.execute_script(
        "return [...document.links].filter(link => !document.querySelector(link.hash))") == []
    for origin, link, line in (("Finding 1", "article code a", 20), ("Finding 1", ".via a", 12),
                               ("Hot spots", "td a", 20), ("Timeline", "figure small a", 20),
                               ("Flame graph", ".flame a[title^=checkout]", 12)):
        click(browser, link)
        assert texts_of(browser, ":target code") == [f"line {line} <b>&</b>"]
        assert is_in_sight(browser, ":target code")
        find(browser, ":target").find_element("link text", origin).click()
        assert find(browser, ":target") == find(browser, link)
    click(browser, ".marks a")
    assert texts_of(browser, ":target h3")[0].startswith("1. ")


def test_the_source_has_the_top_lines_however_flat_the_profile_is(sandbox, browser, visit):
    (sandbox.folder / "big.js").write_text("".join(f"code {n}\n" for n in range(1, 40000)))
    stream = Profile(level=2)
    for number in range(1, 3000):
        callers = [Call(f"c{number >> bits}", "/big.js", 1 + bits) for bits in range(11, 0, -1)]
        stream.run(1 - number / 1e4, [*callers, Call(f"f{number}", "/big.js", 13 * number)])
    stream.sample(3000)
    page = page_of(sandbox, save(sandbox.folder / "r", stream))
    assert len(page) < 2 << 20
    visit(page, scripts=False)
    assert {f"code {13 * n}" for n in range(1, 31)} <= set(texts_of(browser, ".source code"))


def test_a_recording_from_before_stacks_has_its_source_too(sandbox, browser, visit):
    (sandbox.folder / "auth.lua").write_text(SOURCE)
    visit(page_of(sandbox, save(sandbox.folder / "r", server())))
    assert texts_of(browser, ".source .found")[0].startswith("8 line 8 <b>&</b> aborts: 3 ")
    assert any(text.startswith("40.0% 6 line 6") for text in texts_of(browser, ".source div"))


def test_the_flame_graph_shows_without_scripts_and_zooms_and_searches_with_them(sandbox, browser,
                                                                                visit):
    def width(name):
        return box_of(browser, f".flame a[title^={name}]")["width"] / box_of(browser,
                                                                             ".flame")["width"]
    page = page_of(sandbox, shop(sandbox))
    visit(page, scripts=False)
    assert (width("checkout"), width("burst")) == pytest.approx((0.5, 0.1), abs=0.01)
    visit(page)
    click(browser, ".flame a[title^=checkout]")
    assert (width("main"), width("price"), width("burst")) == pytest.approx((1, 1, 0), abs=0.01)
    click(browser, "details .readout a")
    assert texts_of(browser, ":target code") == ["line 12 <b>&</b>"]
    click(browser, ".tools button")
    find(browser, ".tools input").send_keys("AJV")
    assert width("burst") > 0 and texts_of(browser, ".match") == ["Ajv.compile"] * 2
    assert "50.0%" in texts_of(browser, "details .readout")[0]


def test_the_timeline_has_ticks_and_shows_a_burst_of_one_sample_whole(sandbox, browser, visit):
    visit(page_of(sandbox, shop(sandbox)))
    assert texts_of(browser, ".ticks span")[:3] == ["0:00", "0:02", "0:04"]
    assert texts_of(browser, ".chart small")[0] == "190% of a CPU"
    assert "shop.js:26 running, up to 100% of a thread" in texts_of(browser, ".chart small")
    click(browser, "rect:nth-of-type(8)")
    assert texts_of(browser, "figure .readout") == [
        "0:07, for 1 s: 190% of a CPU; runtime 53%, compiled 47%"]


def test_a_heading_sorts_all_rows_and_names_stay_beside_their_numbers(sandbox, browser, visit):
    stream = Stream()
    stream.sample(1, {("code", f"p{n:02}"): (3 ** (n % 20) + n, n) for n in range(1, 61)})
    visit(page_of(sandbox, save(sandbox.folder / "r", stream)))
    for column, order in ((3, "p59 p39 p19"), (3, "p01 p02 p20"), (4, "p60 p59 p58")):
        click(browser, f"th:nth-child({column})")
        assert texts_of(browser, "tbody td:first-child")[:3] == order.split()
    browser.execute_script("document.querySelector('.scroll').scrollLeft = 1000")
    assert is_in_sight(browser, "tbody td") and is_in_sight(browser, "tbody td:last-child")
    click(browser, "label")
    assert len(texts_of(browser, "tbody tr")) == 60


def test_the_hottest_code_is_there_and_leads_to_its_source(sandbox, browser, visit):
    visit(page_of(sandbox, compiled(sandbox)), scripts=False)
    browser.find_element("xpath", "//summary[.='Machine code']").click()
    assert "cart.js:5 3.00 s 01006 idiv rcx Div x / y" in texts_of(browser, ".code tr")
    click(browser, ".code[open] a")
    assert texts_of(browser, ":target code") == ["const net = cart.sum;"]


def test_print_keeps_the_colours_of_the_bar(sandbox, browser, visit):
    visit(page_of(sandbox, shop(sandbox)), scheme="dark", media="print")
    assert find(browser, ".split span").value_of_css_property("print-color-adjust") == "exact"
    assert brightness(browser, "color") < 200 and not texts_of(browser, "nav, .tools")


def test_a_hosts_text_stays_text(sandbox, browser, visit):
    assert len(visit(page_of(sandbox, hostile_recording(sandbox)))) == 1
    click(browser, ".flame a:nth-child(2)")
    browser.execute_script("for (const box of document.querySelectorAll('label')) box.click()")
    assert set(HOSTILE) <= set(texts_of(browser, "article p")) & set(texts_of(browser, "td"))
    active = browser.find_elements("css selector", "script, img, a[href]:not([href^='#'])")
    assert [each.tag_name for each in active] == ["script"]


def test_a_diff_draws_what_has_gained_and_shows_both_sides(sandbox, browser, visit):
    (sandbox.folder / "bench.js").write_text(SOURCE)
    result = sandbox.jittop("diff", "--check", "--format=html", "--source=.", *edited(sandbox))
    visit(result.stdout, scripts=False)
    assert result.returncode == 3 and "failed" in texts_of(browser, "h1")[0]
    assert texts_of(browser, "article pre")[0] == "line 14 <b>&</b>"
    assert "addNames" in texts_of(browser, ".flame .more")
    assert texts_of(browser, ".flame .less") == ["tidy"]
    assert {"Before", "After"} <= set(texts_of(browser, "h2"))
    assert len(texts_of(browser, ".split")) == 2
