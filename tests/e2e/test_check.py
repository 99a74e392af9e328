"""diff --check, and what diff counts of windows and of forked workers."""
import json
import random
import sys

import pytest

from screens import shows
from scripted_host import SCRIPTED_HOST, line, script
from test_rules import rule
from wire import SECOND, Call, Profile, Stream, cpu, save

HEALTHY = {cpu("compiled", "total", "/ci/cart.js", 4): 0.8,
           cpu("runtime", "parse", "/ci/io.js", 9, "scan"): 0.2}
SLOW = {cpu("compiled", "total", "/ci/cart.js", 4): 0.1,
        cpu("interpreted", "total", "/ci/cart.js", 5): 0.1,
        cpu("interpreted", "total", "/ci/cart.js", 7): 0.6,
        cpu("runtime", "parse", "/ci/io.js", 9, "scan"): 0.2}
BRIEF_JOB = "import time\nwhile time.process_time() < 0.02: pass"


def run(path, used, wall=None, shares=None, prepare=None):
    stream = Stream(level=2)
    if prepare:
        prepare(stream)
    times = {key: int(share * used * SECOND) for key, share in (shares or HEALTHY).items()}
    stream.sample(wall or used, {**times, ("process", "user_time"): int(used * SECOND)},
                  last=True)
    path.parent.mkdir(exist_ok=True)
    return save(path, stream)


def check(sandbox, before, after):
    result = sandbox.jittop("diff", "--check", "--format=json", before, after)
    verdict = json.loads(result.stdout)["check"]
    assert verdict["passed"] == (result.returncode == 0)
    return result.returncode, [(each["kind"], each.get("function"), each.get("line"))
                               for each in verdict["regressions"]]


def test_the_same_work_in_more_time_fails_and_the_reverse_passes(sandbox):
    fast, slow = run(sandbox.folder / "fast", 1), run(sandbox.folder / "slow", 27)
    assert check(sandbox, fast, slow) == (3, [("cpu", "total", 4)])
    assert check(sandbox, slow, fast) == check(sandbox, fast, fast) == (0, [])
    assert "in total at cart.js:4" in sandbox.jittop("diff", "--check", fast, slow).stdout


def test_time_that_left_compiled_code_fails_in_a_run_of_set_length(sandbox):
    fast, slow = run(sandbox.folder / "fast", 2), run(sandbox.folder / "slow", 2, shares=SLOW)
    assert check(sandbox, fast, slow) == (3, [("compiled", "total", 7)])
    assert check(sandbox, slow, fast) == (0, [])


def test_a_fix_passes_though_what_is_left_is_mostly_not_compiled(sandbox):
    rest = dict(zip(HEALTHY, (0.1, 0.9)))
    assert check(sandbox, run(sandbox.folder / "a", 10),
                 run(sandbox.folder / "b", 2.2, shares=rest)) == (0, [])


def test_more_cpu_fails_even_in_the_same_time_and_equal_cpu_proves_nothing(sandbox):
    for side, used in (("a", 1.45), ("b", 1.74)):
        for number in range(10):
            run(sandbox.folder / side / f"{number}.jittop", used + number / 1000, wall=1.8)
    assert check(sandbox, "a", "b") == (3, [("cpu", "total", 4)])
    assert "proves nothing" in sandbox.jittop("diff", "--check", "a", "a").stdout


def test_the_time_of_brief_children_without_a_jit_is_judged(sandbox):
    for name, rounds in (("a", 1), ("b", 20)):
        jobs = f"for i in $(seq {rounds}); do {sys.executable} -Sc '{BRIEF_JOB}'; done"
        sandbox.run(["sh", "-c", f"{SCRIPTED_HOST} quiet; {jobs}"], "--record", name, "--cpu=0",
                    input=script())
    assert check(sandbox, "a", "b") == (3, [("cpu", None, None)])


@pytest.mark.parametrize("before, after, status", [
    ("309+", "41560", 1), ("309", "41560+", 3), ("309", "300+", 1), ("309+", "300", 0),
    ("309+", "41560+", 0)])
def test_a_lower_bound_is_never_compared_as_exact(sandbox, before, after, status):
    for name, count in (("a", before), ("b", after)):
        stream = Stream(level=2)
        if count.endswith("+"):
            stream.declare("lower_bound", table="exits")
        stream.sample(1, {("exits", ("op",)): int(count.strip("+"))}, last=True)
        save(sandbox.folder / name, stream)
    result = sandbox.jittop("diff", "--fail-over=5", "a", "b")
    assert result.returncode == status and "309" not in result.stdout
    assert "exits: not compared" in result.stdout


def edited(sandbox):
    """Two lines are added at the top, and `run` then spends 3 s more in a library."""
    for name, folder, down, slow, tidy in (("a", "/ci-1", 0, 1, 0.5), ("b", "/ci-2", 2, 4, 0.4)):
        stream, file = Profile(level=2), f"{folder}/bench.js"
        main = Call("main", file, 2 + down)
        stream.run(slow, [main, Call("run", file, 12 + down),
                          Call("addNames", f"{folder}/node_modules/x/i.js", 7, "x")])
        stream.run(tidy, [main, Call("tidy", file, 20 + down)])
        stream.sample(slow + tidy, last=True)
        yield save(sandbox.folder / name, stream)


def test_a_regression_in_a_library_is_blamed_on_the_users_line_on_both_sides(sandbox):
    before, after = edited(sandbox)
    assert check(sandbox, before, after) == (3, [("cpu", "run", 14)])
    text = sandbox.jittop("diff", "--check", before, after).stdout
    assert "1.00 s before, most at bench.js:12" in text and "<- main, bench.js:4" in text
    assert shows("run calls addNames (x) +3.00 s 1.00 s bench.js:12 4.00 s bench.js:14")(text)
    result = json.loads(sandbox.jittop("diff", "--format=json", before, after).stdout)
    assert {each["function"]: each["change"] / SECOND for each in result["functions"]} == {
        "run": 3, "addNames": 3, "main": 2.9, "tidy": -0.1}


def test_a_library_without_an_own_caller_is_named_with_its_package(sandbox):
    for name, seconds in (("a", 1), ("b", 3)):
        stream = Profile(level=2)
        stream.run(seconds, [Call("flush", "/node_modules/log/i.js", 7, "log")])
        stream.sample(seconds, last=True)
        save(sandbox.folder / name, stream)
    assert shows("flush (log) +2.00 s")(sandbox.jittop("diff", "a", "b").stdout)


def test_functions_that_are_named_by_their_place_match_after_an_edit(sandbox):
    """Each is 10 lines further down, where its neighbour was, and a new one comes first."""
    for name, times in (("a", {10: 1, 20: 2, 30: 4}), ("b", {5: 0.2, 20: 1, 30: 2, 40: 6})):
        stream = Profile(level=2)
        for first, seconds in times.items():
            function = stream.number("functions", (f"a.lua:{first}", "/a.lua", first, None, 1))
            frame = stream.number("frames", (function, first + 1, None, False))
            stack = str(stream.number("stacks", (0, frame)))
            stream.totals["jittop.stacks", (stack, "compiled")] = int(seconds * SECOND)
        stream.sample(9)
        save(sandbox.folder / name, stream)
    spots = json.loads(sandbox.jittop("diff", "--format=json", "a", "b").stdout)["hot_spots"]
    assert [(each.get("was", {}).get("line"), each["line"], each["change"] / SECOND)
            for each in spots] == [(31, 41, 2), (None, 6, 0.2)]


def lookups(stream):
    rule(stream, "scan", "jittop.cpu", "share", 0.21, where="symbol=scan", by="function file")


@pytest.mark.parametrize("share, expected", [(0.22, []), (0.38, [("finding", "parse", 9)])])
def test_a_new_finding_fails_unless_it_only_crossed_its_limit(sandbox, share, expected):
    shares = {**HEALTHY, cpu("runtime", "parse", "/ci/io.js", 9, "scan"): share,
              cpu("compiled", "total", "/ci/cart.js", 4): 1 - share}
    before = run(sandbox.folder / "a", 2, prepare=lookups)
    after = run(sandbox.folder / "b", 2, shares=shares, prepare=lookups)
    assert check(sandbox, before, after)[1] == expected


@pytest.mark.parametrize("kind, status", [("lock", 3), ("cpu", 0)])
def test_new_waiting_fails_unless_it_is_for_a_cpu(sandbox, kind, status):
    for name, threads in (("a", 0), ("b", 4)):
        stream = Profile(level=2)
        rule(stream, "waits", "jittop.waits", "rate", 1.0 * SECOND, total=True, window=1.0)
        for second in range(1, 4):
            stream.run(1, [Call("main", "/a.js", 1)])
            stream.wait(threads, [Call("main", "/a.js", 2)], kind, cause="waits")
            stream.sample(second)
        save(sandbox.folder / name, stream)
    assert sandbox.report("b")["findings"] and check(sandbox, "a", "b")[0] == status


def test_folders_measure_their_own_noise(sandbox):
    generator = random.Random(5)
    for name, mean, spread in (("quiet", 2, 0.02), ("quiet-slower", 2.5, 0.02),
                               ("noisy", 2, 0.9), ("noisy-too", 2.5, 0.9)):
        for number in range(5):
            used = mean + generator.uniform(-1, 1) * spread
            run(sandbox.folder / name / f"{number}.jittop", used)
    (sandbox.folder / "quiet" / "notes.txt").write_text("no recording")
    assert check(sandbox, "quiet", "quiet-slower")[0] == 3
    assert check(sandbox, "quiet/0.jittop", "quiet-slower/0.jittop")[0] == 0
    assert check(sandbox, "noisy", "noisy-too")[0] == 0


def test_distorted_time_is_not_judged(sandbox):
    def distort(stream):
        stream.declare("distortion", text="A mode slows it.")

    fast = run(sandbox.folder / "fast", 1, prepare=distort)
    slow = run(sandbox.folder / "slow", 9, shares=SLOW, prepare=distort)
    assert check(sandbox, fast, slow) == (0, [])
    assert "--exact" in sandbox.jittop("diff", "--check", fast, slow).stdout
    assert check(sandbox, run(sandbox.folder / "plain", 1), slow) == (1, [])


def test_the_check_names_what_it_cannot_judge(sandbox):
    whole = run(sandbox.folder / "whole", 1)
    (sandbox.folder / "cut").write_bytes(whole.read_bytes()[:-3])
    (sandbox.folder / "empty").mkdir()
    for flags, other, cause in ((["--check"], "cut", "lacks part of its run"),
                                (["--check"], "empty", "holds no recording"),
                                ([], "empty", "add --check")):
        result = sandbox.jittop("diff", *flags, whole, other)
        assert result.returncode == 1 and cause in result.stderr


def test_two_windows_on_a_steady_process_do_not_differ(sandbox):
    def window(name, start):
        stream = Stream(level=2)
        for second in (start, start + 2):
            stream.sample(second, {("exits", ("op",)): 1000 * second, ("code", "DFG"): (second, 1)})
        return save(sandbox.folder / name, stream, from_start=False)

    result = sandbox.jittop("diff", "--format=json", "--fail-over=0", window("a", 3),
                            window("b", 7))
    assert result.returncode == 0 and json.loads(result.stdout)["changes"] == []
    assert json.loads(result.stdout)["totals"]["exits"]["after"] == 2000


def test_what_a_forked_child_inherits_counts_once(sandbox):
    parent = script(("code_add", "DFG", 1000), ("set", 500, "code", "region"),
                    ("set", 40, "gauge", "blocks"), ("set", 70, "ranking", "top", "key"))
    child = line("fork") + script(("code_add", "DFG", 24), ("exit", 0))
    sandbox.run([SCRIPTED_HOST, "quiet"], "--record=alone", input=parent)
    assert len(sandbox.run([SCRIPTED_HOST, "quiet"], "--record=forked",
                           input=parent + 3 * child).reports) == 4
    result = json.loads(sandbox.jittop("diff", "--format=json", "alone", "forked").stdout)
    assert [(each["name"], each["change"]) for each in result["changes"]
            if each["table"] != "process"] == [("DFG", 72)]
    assert result["totals"]["code"]["change"] == 72
