"""Stacks in reports, from a stream whose every sample the test sets."""
import pytest

from screens import shows
from wire import SECOND, UNKNOWN, Call, Profile, save

MAIN = Call("main", "/app/server.js", 40, tier="Sparkplug")
PRICE = Call("price", "/app/cart.js", 12, tier="TurboFan")
COMPILE = Call("Ajv.compile", "/app/node_modules/ajv/core.js", 88, "ajv")


def report(sandbox, *streams, flags=()):
    return sandbox.report(save(sandbox.folder / "recording", *streams), *flags)


def named(found, entry, key="frames"):
    return [found["frames"][index]["function"] for index in entry[key]]


def test_json_has_each_stack_with_its_frames_from_the_innermost(sandbox):
    profile = Profile()
    profile.run(3, [MAIN, PRICE, COMPILE], "runtime", "LoadIC")
    profile.run(1, [UNKNOWN, PRICE])
    profile.run(2, [], "gc", thread="GC")
    profile.wait(9, [MAIN], "lock", "worker", holder=[MAIN, PRICE])
    profile.sample(6)
    found = report(sandbox, profile)
    assert [{**each, "frames": named(found, each)} for each in found["stacks"]] == [
        {"frames": ["Ajv.compile", "price", "main"], "state": "runtime", "symbol": "LoadIC",
         "thread": "main", "nanoseconds": 3 * SECOND},
        {"frames": ["price"], "truncated": True, "state": "compiled", "thread": "main",
         "nanoseconds": SECOND},
        {"frames": [], "state": "gc", "thread": "GC", "nanoseconds": 2 * SECOND}]
    assert found["frames"][:2] == [
        {"function": "Ajv.compile", "file": COMPILE.file, "line": 88, "package": "ajv"},
        {"function": "price", "file": "/app/cart.js", "line": 12, "tier": "TurboFan", "own": True}]
    wait, = found["waits"]
    assert (named(found, wait), named(found, wait, "holder")) == (["main"], ["price", "main"])
    assert (wait["kind"], wait["thread"], wait["nanoseconds"]) == ("lock", "worker", 9 * SECOND)


@pytest.mark.parametrize("form", ["text", "json", "csv", "prometheus", "markdown", "html"])
def test_the_tables_behind_stacks_are_in_no_format(sandbox, form):
    profile = Profile()
    profile.run(1, [MAIN])
    profile.wait(1, [MAIN], "io")
    profile.present(1, [MAIN])
    profile.sample(1, {("jittop.evidence", ("cause", "main", None, None, "text")): 1})
    result = sandbox.jittop("report", "--all", "--format", form,
                            save(sandbox.folder / "recording", profile))
    assert result.returncode == 0, result.stderr
    for table in ("stacks", "waits", "dump", "evidence"):
        assert f"jittop.{table}" not in result.stdout.lower()


@pytest.mark.parametrize("kind, items, cause", [
    ("stacks", [5, 0], "a stack's parent or frame is not declared"),
    ("stacks", [each for parent in range(2000) for each in (parent, 0)], "more than 1,024 frames"),
    ("frames", [[7, 1, None, False]], "a frame's function is not declared"),
    ("functions", [[None]], "a function has no name")])
def test_a_stream_with_an_impossible_stack_is_given_up_with_the_cause(sandbox, kind, items, cause):
    profile = Profile()
    profile.sample(1)
    profile.declare(kind, **{kind: items})
    result = sandbox.jittop("report", "--format", "json",
                            save(sandbox.folder / "recording", profile))
    assert cause in result.stdout


def hot_spots(sandbox, profile, seconds=10):
    profile.sample(seconds)
    return report(sandbox, profile)["hot_spots"]


def test_a_hot_spot_is_an_own_line_with_all_below_it_down_to_the_next(sandbox):
    profile = Profile()
    deeper = COMPILE._replace(function="Ajv.parse", line=5)
    profile.run(4, [MAIN, PRICE, COMPILE, deeper], "runtime", "LoadIC")
    profile.run(2, [MAIN, PRICE._replace(tier="Maglev"), COMPILE])
    profile.run(3, [MAIN, PRICE, COMPILE, Call("check", "/app/rules.js", 7)], "runtime", "LoadIC")
    profile.run(1, [], "gc")
    first, second = hot_spots(sandbox, profile)
    assert first == {
        "function": "price", "file": "/app/cart.js", "line": 12, "share": 0.6,
        "message": "60% of CPU: cart.js:12 calls Ajv.compile (ajv)", "nanoseconds": 6 * SECOND,
        "via": [{"function": "main", "file": "/app/server.js", "line": 40}]}
    assert second["message"] == "30% of CPU: rules.js:7, in check"


@pytest.mark.parametrize("below, state, symbol, words", [
    ([Call("String#[]")], "runtime", "rb_str_aref", "calls String#[]"),
    ([Call("String.replace"), Call("/^(a+)*$/")], "compiled", None, "matches /^(a+)*$/"),
    ([Call("Function.call"), COMPILE], "compiled", None, "calls Ajv.compile (ajv)"),
    ([Call("java.util.AbstractSet.removeAll(Collection)", "AbstractSet.java", 9, "java.base")],
     "compiled", None, "calls AbstractSet.removeAll (java.base)"),
    ([], "gc", "mark_object", "is in the collector"),
    ([], "kernel", "getdents64", "calls getdents64")])
def test_a_hot_spot_names_what_its_time_is_spent_in(sandbox, below, state, symbol, words):
    profile = Profile()
    profile.run(1, [PRICE, *below], state, symbol)
    assert hot_spots(sandbox, profile)[0]["message"] == f"100% of CPU: cart.js:12 {words}"


def test_a_callee_that_has_only_a_part_of_the_time_comes_with_that_part(sandbox):
    profile = Profile()
    profile.run(3, [PRICE])
    profile.run(2, [PRICE, COMPILE])
    assert hot_spots(sandbox, profile)[0]["message"] == (
        "100% of CPU: cart.js:12, 40% of it in Ajv.compile (ajv)")


def test_a_shared_helper_leads_to_the_costliest_callers_and_names_recursion_once(sandbox):
    profile = Profile()
    walk, cheap = Call("walk", "/app/tree.js", 3), Call("cheap", "/app/tree.js", 20)
    profile.run(4, [MAIN, cheap, PRICE])
    for depth in (1, 2, 3):
        profile.run(2, [MAIN, COMPILE, *[walk] * depth, PRICE, PRICE])
    assert [each["function"] for each in hot_spots(sandbox, profile)[0]["via"]] == ["walk", "main"]


def test_a_program_without_own_code_has_hot_spots_in_its_libraries(sandbox):
    profile = Profile()
    profile.run(1, [COMPILE._replace(function="run", line=1), COMPILE, Call("Map.get")])
    assert hot_spots(sandbox, profile)[0]["message"] == "100% of CPU: core.js:88 calls Map.get"


def test_threads_that_wait_more_than_they_compute_come_first(sandbox):
    profile = Profile()
    profile.run(10, [MAIN])
    profile.wait(150, [MAIN, PRICE], "lock", holder=[MAIN, PRICE._replace(line=14), COMPILE])
    profile.wait(900, [MAIN], "idle")
    waiting, computing = hot_spots(sandbox, profile)
    assert (waiting["wait"], waiting["share"], computing["share"]) == ("lock", 150 / 160, 1)
    assert waiting["message"] == "15 threads wait for a lock at cart.js:12, held at cart.js:14"


def test_threads_are_counted_over_the_time_that_was_watched(sandbox):
    profile = Profile(probe=True)
    profile.wait(0.01, [PRICE], "io")
    profile.sample(500)
    profile.wait(40, [PRICE], "io")
    profile.sample(510)
    profile.sample(520)
    found = sandbox.report(save(sandbox.folder / "recording", profile, from_start=False))
    assert found["hot_spots"][0]["message"] == "2 threads wait for I/O at cart.js:12"


def test_a_sleeping_timer_and_a_full_machine_do_not_outrank_the_work(sandbox):
    profile = Profile()
    profile.run(3, [MAIN, PRICE])
    profile.wait(7, [MAIN, PRICE], "cpu")
    profile.wait(10, [MAIN], "sleep", "timer", "nanosleep")
    assert [each["message"] for each in hot_spots(sandbox, profile)] == [
        "100% of CPU: cart.js:12, in price", "50% of the time: server.js:40 sleeps in nanosleep",
        "35% of the time: cart.js:12 waits for a CPU"]


def test_waiting_for_a_child_whose_work_is_counted_does_not_outrank_that_work(sandbox):
    profile = Profile()
    profile.run(6, [MAIN, PRICE], thread="(forked)")
    profile.wait(9, [MAIN], "child")
    assert [each.get("wait") for each in hot_spots(sandbox, profile)] == [None, "child"]


@pytest.mark.parametrize("exact, message", [(1, "near cart.js:12"), (3, "cart.js:12")])
def test_a_line_that_is_mostly_only_the_nearest_is_said_to_be(sandbox, exact, message):
    profile = Profile()
    profile.run(exact, [PRICE])
    profile.run(2, [PRICE._replace(near=True)])
    profile.sample(5)
    found = report(sandbox, profile)
    assert [spot["message"] for spot in found["hot_spots"]] == [f"100% of CPU: {message}, in price"]
    assert sorted(each.get("near", False) for each in found["frames"]) == [False, True]


def test_a_column_of_hot_spots_has_one_whole(sandbox):
    profile = Profile()
    profile.run(1, [PRICE])
    profile.wait(3, [MAIN], "lock")
    profile.sample(4)
    text = sandbox.jittop("report", save(sandbox.folder / "recording", profile)).stdout
    assert shows("YOUR LINE OF CPU OF ALL", "server.js:40 - 75.0%", "cart.js:12 100.0% 25.0%")(text)
