"""Rules that select rows, carry a place and a cost, and hide what follows from them."""
import pytest

from wire import SECOND, START, Call, Profile, Stream, cpu, save

ABORTS = ("aborts", "reason function file line", [("count", "counter", "count")])


def rule(stream, name, table, measure, limit, message="{place}", **fields):
    select = {key: fields.pop(key) for key in ("where", "by", "cost", "blame", "hides")
              if key in fields}
    stream.declare("rule", id=name, table=table, measure=measure, limit=float(limit),
                   message=message, select=select, **fields)


def profile(seconds=1):
    return {key: int(share * seconds * SECOND) for key, share in {
        cpu("interpreted", "login", "/app/auth.lua", 6): 0.40,
        cpu("interpreted", "login", "/app/auth.lua", 9): 0.20,
        cpu("runtime", "price", "/app/cart.lua", 3, "lookup_slow"): 0.05,
        cpu("runtime", "price", "/app/cart.lua", 12, "lookup_slow"): 0.09,
        cpu("runtime", "price", "/app/cart.lua", 12, "lookup_miss"): 0.08,
        cpu("runtime", "price", "/app/cart.lua", 20, "concat"): 0.10,
        cpu("interpreted", "setup", "/app/init.lua", 2): 0.01,
        cpu("gc"): 0.07}.items()}


def aborts():
    return {("aborts", ("FNEW", "login", "/app/auth.lua", "8")): 3,
            ("aborts", ("VARG", "setup", "/app/init.lua", "2")): 9}


@pytest.fixture
def stream():
    made = Stream(level=2)
    made.table(*ABORTS)
    made.declare("describe", table="aborts", name="FNEW", help="makes a closure")
    return made


def never_compiled(stream, **fields):
    rule(stream, "never", "aborts", "value", 1, "{place} {reason.help} in {function} {unknown}",
         advice="Avoid {reason}.", by="function", cost="state=interpreted", min_share=0.1, **fields)


def slow_lookup(stream, **fields):
    rule(stream, "lookup", "jittop.cpu", "share", 0.2, "{place} calls {symbol}",
         where="state=runtime & symbol = lookup_* | find & tier!=top", by="function file", **fields)


def findings(sandbox, stream, **options):
    return sandbox.report(save(sandbox.folder / "r", stream, **options))["findings"]


def test_findings_name_their_line_and_rank_by_their_cost(sandbox, stream):
    slow_lookup(stream)
    never_compiled(stream)
    stream.sample(1, {**profile(), **aborts()})
    first, second = findings(sandbox, stream)
    assert first["message"] == "60% of CPU: auth.lua:8 makes a closure in login {unknown}"
    assert (first["file"], first["line"], first["advice"]) == ("/app/auth.lua", 8, "Avoid FNEW.")
    assert second["message"] == "22% of CPU: cart.lua:12 calls lookup_slow"
    assert [first["share"], second["share"]] == pytest.approx([0.60, 0.22])


def test_too_little_cpu_time_is_not_judged(sandbox, stream):
    slow_lookup(stream)
    never_compiled(stream)
    stream.sample(1, {**profile(0.3), **aborts()})
    assert findings(sandbox, stream) == []


@pytest.mark.parametrize("seconds, lines", [(0.3, [8]), (0.03, [2, 8])])
def test_a_short_process_is_judged_by_what_there_is(sandbox, stream, seconds, lines):
    slow_lookup(stream)
    never_compiled(stream)
    stream.sample(1, {**profile(seconds), **aborts()}, last=True)
    assert sorted(each["line"] for each in findings(sandbox, stream)) == lines


@pytest.mark.parametrize("is_sampled", [False, True])
def test_without_trusted_time_findings_rest_on_counts(sandbox, stream, is_sampled):
    slow_lookup(stream)
    never_compiled(stream)
    if is_sampled:
        stream.declare("distortion", text="A mode slows compiled code.")
    stream.sample(1, {**(profile() if is_sampled else {}), **aborts()})
    found = findings(sandbox, stream)
    assert sorted(each["line"] for each in found) == [2, 8]
    assert not any("share" in each or "CPU" in each["message"] for each in found)


def test_a_finding_that_time_shows_to_be_harmless_is_withdrawn(sandbox, stream):
    never_compiled(stream)
    stream.sample(1, aborts())
    stream.sample(2, profile())
    assert [each["line"] for each in findings(sandbox, stream)] == [8]


def test_one_function_gives_one_finding(sandbox, stream):
    never_compiled(stream)
    rule(stream, "interpreted", "jittop.cpu", "share", 0.3, where="state=interpreted",
         by="function file")
    stream.sample(1, {**profile(), **aborts()})
    assert [each["id"] for each in findings(sandbox, stream)] == ["never"]


def test_a_cause_hides_what_follows_from_it_even_if_that_came_first(sandbox, stream):
    rule(stream, "flush", "counters", "growth", 3, "{place} flushes", row="flushes", total=True,
         hides="other|exit-*", cost="state=gc|interpreted", blame="symbol=concat")
    stream.sample(1, {("exits", ("op",)): 10**6, ("counters", "flushes"): 1})
    assert [each["id"] for each in findings(sandbox, stream)] == ["exit-storm"]
    stream.sample(2, {("exits", ("op",)): 2 * 10**6, ("counters", "flushes"): 5, **profile()})
    assert [each["message"] for each in findings(sandbox, stream)] == [
        "68% of CPU: cart.lua:20 flushes"]


@pytest.mark.parametrize("first, second, expected", [
    ("state=runtime", "state=interpreted", ["second", "first"]),
    ("state=interpreted", "state=runtime", ["first", "second"]),
    ("symbol=lookup_*", "symbol=concat", ["first"])])
def test_a_rule_hides_nothing_that_has_its_own_cost_in_another_function(
        sandbox, stream, first, second, expected):
    rule(stream, "first", "jittop.cpu", "share", 0.05, where=first, by="function", hides="second")
    rule(stream, "second", "jittop.cpu", "share", 0.05, where=second, by="function")
    stream.sample(1, profile())
    assert [each["id"] for each in findings(sandbox, stream)] == expected


MAIN = Call("main", "/app/server.js", 40)
PRICE = Call("price", "/app/cart.js", 12)


def cause(stream, name, limit=0.15):
    rule(stream, name, "jittop.cpu", "share", limit, where=f"cause={name}", total=True)


def test_a_cause_over_many_lines_is_one_finding_with_its_evidence_and_callers(sandbox):
    stream = Profile()
    cause(stream, "shapes")
    cause(stream, "strings")
    for line in range(1, 7):
        stream.run(0.11 if line == 3 else 0.1, [MAIN, PRICE._replace(line=line)], cause="shapes")
    stream.run(0.2, [MAIN, PRICE], cause="strings")
    stream.run(0.19, [MAIN])
    stream.sample(1, {("jittop.evidence", (name, "price", PRICE.file, line, text)): holds
                      for name, line, text, holds in [
                          ("shapes", "5", "It has seen 9 shapes.", 1), ("shapes", "3", "Old.", 0),
                          ("shapes", "3", "It has seen 5 shapes.", 1), ("other", "3", "No.", 1)]})
    shapes, strings = findings(sandbox, stream)
    assert (shapes["message"], strings["message"]) == (
        "61% of CPU: cart.js:3", "20% of CPU: cart.js:12")
    assert shapes["evidence"] == ["It has seen 5 shapes.", "cart.js:5: It has seen 9 shapes."]
    assert shapes["via"] == [{"function": "main", "file": "/app/server.js", "line": 40}]
    assert shapes["covers"] == "61% is this trouble on all its lines; cart.js:3 has 11% in all."
    assert "covers" not in strings


def test_a_cause_in_a_library_is_placed_at_the_own_line_that_calls_it(sandbox):
    stream = Profile()
    cause(stream, "throwing")
    parse = Call("Integer.parseInt", "Integer.java", 600, "java.base")
    stream.run(1, [MAIN, PRICE, parse, parse._replace(function="fail", line=9)], cause="throwing")
    stream.sample(1, {("jittop.evidence", ("throwing", "fail", parse.file, "9", "Why.")): 1})
    found, = findings(sandbox, stream)
    assert found["message"] == "100% of CPU: cart.js:12 (through Integer.parseInt)"
    assert (found["function"], found["line"], found["via"][0]["line"]) == ("price", 12, 40)
    assert found["evidence"] == ["Integer.java:9: Why."]


@pytest.mark.parametrize("from_start", [True, False])
def test_a_finding_began_when_its_trouble_did_and_not_when_its_rule_fired(sandbox, from_start):
    stream = Profile(probe=True)
    cause(stream, "shapes", limit=0.4)
    for second in range(1, 21):
        slow = 0.86 if second >= 7 else 0.05
        stream.run(slow, [PRICE], cause="shapes")
        stream.run(1 - slow, [MAIN])
        stream.sample(second)
    found, = findings(sandbox, stream, from_start=from_start)
    assert found["began"] == 7
    assert found["covers"].startswith("86% is this trouble in the last 10 s; cart.js:12 has 62%")


@pytest.mark.parametrize("near", [True, False])
def test_a_finding_says_so_if_its_line_is_only_the_nearest(sandbox, near):
    stream = Profile()
    cause(stream, "shapes")
    stream.run(1, [PRICE._replace(near=near)], cause="shapes")
    stream.sample(1)
    found, = findings(sandbox, stream)
    assert any("only the nearest" in each for each in found.get("evidence", [])) == near


def test_waiting_is_judged_by_own_line_and_outranks_less_computing(sandbox):
    stream = Profile()
    cause(stream, "shapes")
    rule(stream, "lock", "jittop.waits", "growth", 5 * SECOND,
         "{threads} at {place} in {callee}{held}", where="kind=lock", by="stack")
    stream.run(1, [PRICE], cause="shapes")
    lock = Call("Mutex#lock")
    stream.wait(4, [MAIN, PRICE, lock], "lock", holder=[MAIN])
    stream.wait(3, [MAIN._replace(line=41), PRICE, lock], "lock", holder=[MAIN])
    stream.sample(1)
    first, second = findings(sandbox, stream)
    assert first["message"] == "7 threads at cart.js:12 in Mutex#lock, held at server.js:40"
    assert (first["line"], first["via"][0]["line"], second["id"]) == (12, 40, "shapes")


@pytest.mark.parametrize("has_ended, message", [(True, "15 threads"), (False, "4 threads")])
def test_the_waiting_of_a_process_that_has_ended_is_not_that_of_its_last_moments(
        sandbox, has_ended, message):
    stream = Profile()
    rule(stream, "lock", "jittop.waits", "rate", SECOND, "{threads}", total=True, window=1)
    for second, threads in enumerate([15, 15, 4], 1):
        stream.wait(threads, [MAIN, PRICE], "lock")
        stream.sample(second, last=has_ended and second == 3)
    assert [each["message"] for each in findings(sandbox, stream)] == [message]


def test_a_stall_says_how_often_the_longest_when_and_where(sandbox):
    stream = Profile()
    rule(stream, "stall", "jittop.stalls", "growth", 1, "{times}, {longest} at {at} in {place}",
         total=True, window=60)
    stream.sample(30, {
        ("jittop.stalls", (stream.stack([MAIN]), "main", None)): (
            4, SECOND // 2, SECOND // 8, START + 3 * SECOND),
        ("jittop.stalls", (stream.stack([MAIN, PRICE]), "main", None)): (
            1, 300_000_000, 300_000_000, START + 21 * SECOND)})
    found, = findings(sandbox, stream)
    assert found["message"] == "5 times, 300 ms at 0:21 in cart.js:12"
    assert found["began"] == 21
    assert [each["function"] for each in found["via"]] == ["main"]


@pytest.mark.parametrize("selector", ["nonsense", "no_such_label=*", "state=runtime & "
                                      "symbol=lookup"])
def test_a_selector_that_fits_nothing_selects_nothing(sandbox, stream, selector):
    rule(stream, "r", "jittop.cpu", "share", 0.01, where=selector)
    stream.sample(1, profile())
    assert findings(sandbox, stream) == []


@pytest.mark.parametrize("before, key", [(10**6, "began_before"), (0, "began")])
def test_trouble_from_before_attaching_has_no_time_of_beginning(sandbox, stream, before, key):
    stream.sample(100, {("exits", ("op",)): before})
    stream.sample(101, {("exits", ("op",)): before + 10**6})
    finding, = findings(sandbox, stream, from_start=False)
    assert {name: finding[name] for name in ("began", "began_before") if name in finding} == {
        key: 101}


def test_a_probes_rule_replaces_an_agents_whichever_comes_first(sandbox):
    probe, agent = Stream(probe=True, level=3), Stream(level=3)
    for stream, words in ((probe, "the probe's"), (agent, "the agent's")):
        rule(stream, "same", "counters", "value", 1, words)
        stream.sample(1, {("counters", "a"): 1})
    found = sandbox.report(save(sandbox.folder / "r", probe, agent))["findings"]
    assert {each["message"] for each in found} == {"the probe's"}


def test_a_recording_with_the_earlier_spelling_of_a_selective_rule_is_judged(sandbox, stream):
    rule(stream, "lookup", "jittop.cpu", "selected share", 0.2, where="symbol=lookup_*", total=True)
    stream.sample(1, profile())
    assert [each["message"] for each in findings(sandbox, stream)] == ["22% of CPU: cart.lua:12"]


def test_a_host_declares_a_selective_rule(host):
    host("table", "aborts", 0, "reason", "file", "line", None, "count", 0, 0)
    for reason, line in (("FNEW", 8), ("FNEW", 9), ("short", 1)):
        host("add", line, "cell", "aborts", "count", reason, "/app/a.lua", line)
    host("rule", "r", "aborts", None, "{value} at {place}", None, 10, 0, 0, 0, 2, 0,
         "reason!=short", "reason")
    finding, = host.report()["findings"]
    assert (finding["message"], finding["file"], finding["line"]) == (
        "17 at a.lua:9", "/app/a.lua", 9)
