"""Stacks in reports, from a stream whose every sample the test sets."""
import pytest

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
