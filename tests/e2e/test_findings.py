"""Rules, judged on recordings whose clock the test sets."""
import pytest

from support import by_name
from wire import SECOND, START, Stream, save

SITE = ("exits", ("op_add", "Overflow", "f.js:3"))


def findings(sandbox, values, seconds, stream=None):
    stream = stream or Stream()
    for second in range(1, seconds + 1):
        stream.sample(second, values(second))
    return sandbox.report(save(sandbox.folder / "recording", stream))["findings"]


def with_rule(**fields):
    stream = Stream()
    stream.declare("rule", **{"id": "own", "table": "counters", "measure": "growth",
                              "message": "{row}: {value} in {window}", **fields})
    return stream


def test_a_storm_names_its_figure_its_site_and_its_times(sandbox):
    found, = findings(sandbox, lambda t: {SITE: 20_000 * max(0, min(t, 30) - 20)}, 60)
    assert found["message"] == (
        "Exit storm: 100,000 exits in 5 s from op_add at f.js:3 (Overflow)")
    assert (found["id"], found["active"], found["began"], found["cleared"]) == (
        "exit-storm", False, 21, 33)
    assert found["advice"]


def test_exits_that_are_spread_over_many_sites_are_no_storm(sandbox):
    def values(t):
        return {("exits", ("op_add", None, f"f.js:{line}")): 5000 * t for line in range(50)}
    assert findings(sandbox, values, 20) == []


@pytest.mark.parametrize("every, expected", [(5, ["recompilation-loop"]), (30, [])])
def test_recompiling_is_a_finding_only_when_it_is_frequent(sandbox, every, expected):
    found = findings(sandbox, lambda t: {("jittop.recompilations", "f"): t // every}, 400)
    assert [each["id"] for each in found] == expected


@pytest.mark.parametrize("busy, expected", [
    (lambda t: True, ["endless-compiling"]), (lambda t: t <= 15, []), (lambda t: t % 40 == 0, [])])
def test_compiling_is_a_finding_only_when_it_never_settles(sandbox, busy, expected):
    def values(t):
        pieces = sum(map(busy, range(1, t + 1)))
        return {("code", "DFG"): (pieces * 4 * 2**20, pieces)}
    assert [each["id"] for each in findings(sandbox, values, 90)] == expected


def test_a_hosts_rule_replaces_a_general_one(sandbox):
    stream = with_rule(id="exit-storm", table="exits", limit=1e9)
    assert findings(sandbox, lambda t: {SITE: 10**6 * t}, 10, stream) == []


def test_a_ratio_is_judged_over_the_window_and_not_the_lifetime(sandbox):
    stream = with_rule(row="share", measure="value", below=True, limit=0.5, window=2,
                       min_denominator=100)
    stream.declare("ratio", name="share", numerator="fast", denominator="all")
    stream.declare("describe", table="counters", name="share", unit="percent")

    def values(t):
        return {("counters", "fast"): 1000 * min(t, 50) + 10 * max(0, t - 50),
                ("counters", "all"): 1000 * t}
    found, = findings(sandbox, values, 55, stream)
    assert (found["message"], found["began"], found["active"]) == ("share: 1.0% in 2 s", 52, True)


def test_warm_up_is_not_judged(sandbox):
    stream = with_rule(limit=10, warm_up=5)
    assert findings(sandbox, lambda t: {("counters", "a"): 100 * min(t, 5)}, 20, stream) == []


def test_growth_between_distant_samples_is_not_taken_for_a_burst(sandbox):
    stream = Stream()
    stream.sample(100, {SITE: 200_000})
    assert sandbox.report(save(sandbox.folder / "recording", stream))["findings"] == []


def test_totals_from_before_the_viewer_came_raise_nothing(sandbox):
    stream = Stream()
    stream.sample(1, {SITE: 10**9})
    stream.sample(2, {SITE: 10**9 + 1})
    path = save(sandbox.folder / "recording", stream, from_start=False)
    assert sandbox.report(path)["findings"] == []


def test_a_restarted_counter_shows_its_new_value_and_no_storm(sandbox):
    stream = Stream()
    for second, count in enumerate((10**9, 10**9, 7, 9), 1):
        stream.sample(second, {SITE: count})
    report = sandbox.report(save(sandbox.folder / "recording", stream, from_start=False))
    assert (report["findings"], report["tables"]["exits"][0]["count"]) == ([], 9)


def test_values_that_are_not_fresh_come_with_their_age(sandbox):
    stream = Stream()
    stream.sample(1, {("counters", "a"): 5})
    stream.sample(31, taken=START + SECOND)
    report = sandbox.report(save(sandbox.folder / "recording", stream))
    assert (report["age"], by_name(report, "counters", "value")) == (30, {"a": 5})


def test_a_rule_travels_from_the_host_to_a_report(host):
    host("rule", "deep", "counters", "depth", "The stack is {value} deep", "Recurse less.",
         1000, 0, 0, 0, 2)
    host("set", 1500, "gauge", "depth")
    found, = host.report("--duration=20ms")["findings"]
    assert (found["id"], found["message"], found["advice"]) == (
        "deep", "The stack is 1,500 deep", "Recurse less.")
