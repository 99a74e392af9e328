"""The views that rest on stacks, on recordings whose every sample the tests choose."""
import re

from screens import click, lacks, replay, shows
from wire import SECOND, Call, Profile

ROUTE = [Call(name, "/app/node_modules/express/router.js", 9, "express", "Sparkplug")
         for name in ("Router.handle", "Layer.handle")]
CHECKOUT = Call("checkout", "/app/server.js", 40, tier="TurboFan")
VALIDATE = Call("Cart.validate", "/app/server.js", 31, tier="TurboFan")
COMPILE = Call("Ajv.compile", "/app/node_modules/ajv/core.js", 88, "ajv")
WALK = Call("walk", "/app/tree.js", 9, tier="TurboFan")
USAGE = {"user_time": SECOND, "system_time": 0}


def program(seconds=20, waiting=0, **options):
    stream = Profile(command="node server.js", **options)
    stream.row("process", "memory", kind="gauge", unit="bytes")
    for second in range(1, seconds + 1):
        stream.run(0.54, [*ROUTE, CHECKOUT, VALIDATE, COMPILE], "interpreted")
        stream.run(0.06, [*ROUTE, CHECKOUT])
        stream.run(0.1, [*ROUTE, WALK, WALK])
        stream.run(0.2, [*ROUTE, WALK, WALK, WALK._replace(line=7)])
        stream.run(0.1, [], "compiler", thread="worker-*")
        stream.wait(3.9, [], "idle", "worker-*")
        stream.present(4, [], "idle", "worker-*", "futex")
        if waiting:
            stream.wait(waiting, [*ROUTE, CHECKOUT], "lock", "http-*", holder=[VALIDATE])
            for count, tier in ((waiting - 1, "TurboFan"), (1, "Maglev")):
                stream.present(count, [*ROUTE, CHECKOUT._replace(tier=tier)], "lock", "http-*",
                               holder=[VALIDATE])
        stream.sample(second, {
            ("code", "TurboFan"): (4096, 2), ("process", "memory"): 2**20,
            **{("process", name): second * time for name, time in USAGE.items()},
            ("exits", ("Add", None, None, "a name of the adapter's", *[None] * 5, WALK.file, "7")):
                12 * second})
    return stream


def test_the_first_screen_answers_with_the_own_line_and_keeps_code_and_exits(terminal):
    (terminal.sandbox.folder / "server.js").write_text("\n" * 30 + "  new Ajv().compile(schema)\n")
    replay(terminal, program(), flags=["--source", terminal.sandbox.folder])
    terminal.wait_for("cpu 100.0%  1.00 MB", "JIT compiling 10%", shows(
        "54% of CPU: server.js:31 calls Ajv.compile (ajv) <- checkout, server.js:40",
        "1 Overview c CPU f Flame t Threads 2 Code 3 Exits",
        "server.js:31 │ new Ajv().compile(schema)", "YOUR LINE TIME▼ SPENT IN LAST 20 s",
        "server.js:31 54.0% Ajv.compile (ajv)", "tree.js:7 20.0% walk itself", "tree.js:9 10.0%",
        "server.js:40 6.0%", "PROFILE", "TurboFan 4.00 KB", "EXITING OPCODE", "Add 240"))
    terminal.press("Down", "v")
    terminal.wait_for("tree.js", lacks("YOUR LINE"))


def test_a_busy_process_is_not_called_idle_right_after_a_reset(terminal):
    replay(terminal, program(), keys="r")
    terminal.wait_for("Since your reset", "no time has been watched", lacks("it is idle"))


def test_functions_have_their_time_with_callees_and_recursion_counts_once(terminal):
    replay(terminal, program(), keys="c")
    terminal.wait_for(shows(
        "FUNCTION FILE CPU▼ WITH CALLEES NOT COMPILED EXITS/S",
        "Ajv.compile core.js 54.0% 54.0% 100.0% 0", "walk tree.js 30.0% 30.0% 0.0% 12",
        "(JIT compiling) - 10.0% 10.0%", "checkout server.js 6.0% 60.0%"))
    terminal.press("Down", "Enter")
    terminal.wait_for(shows(
        "walk", "30.0% of CPU with callees, 30.0% without", "CALLED BY",
        "Layer.handle router.js:9 30.0%", "walk tree.js:9 30.0%", "LINE", "tree.js:9 10.0% 30.0%",
        "tree.js:7 20.0% 20.0%", "CALLS", "walk tree.js 30.0%"))
    terminal.press("Up", "Up", "Enter")
    terminal.wait_for(shows("CALLS", "checkout server.js 60.0%", "walk tree.js 30.0%"))


def test_a_function_says_which_of_its_calls_count_as_its_own_time(terminal):
    stream = Profile(command="node server.js")
    for second in 1, 2:
        stream.run(0.2, [CHECKOUT])
        stream.run(0.5, [CHECKOUT], "kernel")
        stream.run(0.3, [CHECKOUT, VALIDATE], "gc")
        stream.sample(second, {})
    replay(terminal, stream, keys="c")
    terminal.wait_for(shows("checkout server.js 70.0% 100.0%"))
    terminal.press("Enter")
    terminal.wait_for(shows("100.0% of CPU with callees, 70.0% without",
                            "Both include 50.0% in its calls to builtins, the VM and the kernel."),
                      shows("CALLS", "(kernel) - 50.0%", "Cart.validate server.js 30.0%"))
    terminal.press("Down", "Enter")
    terminal.wait_for(shows("(kernel)", "50.0% of CPU with callees"), lacks("without"))


def test_time_groups_and_filters_by_package_class_file_and_thread(terminal):
    replay(terminal, program(), keys="c")
    for keys, wanted in (
            ("b", ["PACKAGE", "ajv 54.0% 54.0%", "(own code) 36.0% 90.0%"]),
            ("Down Enter", ["Within package (own code)", "FUNCTION", "walk", "checkout"]),
            ("Escape b", ["CLASS", "Ajv 54.0%"]), ("b", ["FILE", "core.js", "tree.js 30.0%"]),
            ("b", ["THREAD", "main 90.0%", "worker-* 10.0%"]), ("b", ["PLACE", "core.js:88 54.0%"]),
            ("b b b / e x p Enter", ["FUNCTION", "Router.handle", "Layer.handle", ""]),
            ("/ w o r k Enter", ["Within worker-*", "FUNCTION", "(JIT compiling) - 100.0%"])):
        terminal.press(*keys.split())
        terminal.wait_for(shows(*wanted))


def boxes(*wanted):
    """A condition: lines of the graph follow one another, each {name: its share of the width}."""
    def read(line):
        return {box.split()[0]: (len(box.rstrip()) + 1) / 78 for box in line.split("|")[1:]}

    def holds(screen):
        found = [read(line) for line in screen.splitlines() if line.lstrip().startswith("|")]
        return any(all(abs(line.get(name, 9) - share) < 0.02
                       for line, shares in zip(found[at:], wanted)
                       for name, share in shares.items())
                   for at in range(len(found) - len(wanted) + 1))
    return holds


def test_the_flame_graph_can_be_read_and_walked_without_colour(terminal):
    replay(terminal, program(waiting=15), keys="f",
           env={"NO_COLOR": "1", "LANG": "C", "TERM": "xterm-256color"})
    terminal.wait_for(
        boxes({"all": 1}, {"Router.handle": 0.9}, {"Layer.handle": 0.9},
              {"*checkout": 0.6, "*!walk": 0.3}, {"*Cart.validate": 0.54}, {"Ajv.compile": 0.54}),
        "= TurboFan", "checkout ===", ". interpreted", "Ajv.compile ...",
        shows("54.0% 10.80 s Cart.validate"))
    for keys, *wanted in (
            ("Up Right", shows("30.0% 6.00 s walk tree.js:9 TurboFan 240 exits")),
            ("Enter", "zoomed", boxes({"*!walk": 1}, {"*!walk": 1}, {"*!walk": 0.667})),
            ("Escape b", boxes({"all": 1}, {"express": 0.9}, {"*checkout": 0.6})),
            ("b I", boxes({"Ajv.compile": 0.54, "*!walk": 0.3}, {"*Cart.validate": 0.54})),
            ("I / w a l k Enter", "30.0% matches", "walk ###"),
            ("Escape w", "Waiting", boxes({"*checkout": 1}, {"(lock)": 1})),
            ("w , r", "No stack has been sampled"), (".", shows("54.0% 540.00 ms")),
            ("v", lacks("*checkout"))):
        terminal.press(*keys.split())
        terminal.wait_for(*wanted)
    terminal.press("Escape")
    click(terminal, "*checkout")
    terminal.wait_for(shows("60.0% 600.00 ms checkout"))


def test_a_deep_flame_graph_opens_at_the_own_code(terminal):
    stream = Profile()
    stream.run(1, [*ROUTE * 100, CHECKOUT, *ROUTE * 20])
    stream.sample(1)
    replay(terminal, stream, keys="f")
    terminal.wait_for("*checkout", lacks("▏all"))
    terminal.press("Home")
    terminal.wait_for("▏all")


def test_threads_that_wait_lead_the_first_screen_and_are_one_entry_of_the_dump(terminal):
    replay(terminal, program(waiting=15))
    terminal.wait_for(shows("waiting for a lock 94%"),
                      shows("server.js:40 93.8% waiting for a lock"),
                      shows("15 threads wait for a lock at server.js:40, held at server.js:31"))
    terminal.press("t")
    terminal.wait_for(shows("THREAD COUNT NOW CPU LOCK IDLE", "http-* 15 lock - 15x -",
                            "main 0 - 90%", "worker-* 4 idle 10% - 390%"),
                      re.compile("L{11}\n").search)
    terminal.press("Enter")
    terminal.wait_for(shows("15 threads (http-*) wait for a lock, held at server.js:31",
                            "* checkout server.js:40 TurboFan",
                            "Layer.handle router.js:9 (express)", "Router.handle",
                            "The lock is held by", "* Cart.validate"), lacks("futex"))
    terminal.press("b")
    terminal.wait_for(shows("4 threads (worker-*) are idle", "futex"))


def test_workers_stacks_add_up_although_each_numbers_them_its_own_way(terminal):
    other = Profile(pid=11)
    other.run(20, [*ROUTE, WALK._replace(line=7)])
    other.run(20, [WALK._replace(file="/blog/tree.js", line=7)])
    other.sample(20)
    replay(terminal, program(pid=10), other, keys="c")
    terminal.wait_for(shows("walk app/tree.js 43.3% 43.3%", "walk blog/tree.js 33.3%"))


def test_the_headline_of_a_huge_profile_follows_its_time_both_ways(terminal):
    stream = Profile()
    for number in range(20_001):
        stream.run(0.005, [CHECKOUT], thread=str(number))
    stream.sample(100)
    stream.run(300, [WALK])
    stream.sample(400)
    replay(terminal, stream)
    terminal.wait_for("75% of CPU: tree.js:9")
    terminal.press(",")
    terminal.wait_for("100% of CPU: server.js:40")


def test_a_range_is_named_by_the_updates_that_bound_it(terminal):
    stream = Profile()
    for second in (1, 8, 15):
        stream.run(1, [WALK])
        stream.sample(second)
    replay(terminal, stream, keys="p { Right m } m")
    terminal.wait_for("Only the range from 0:07 to 0:14")


def test_a_marked_range_shows_only_its_own_time(terminal):
    stream = Profile()
    for second in range(1, 31):
        stream.run(1, [WALK if 11 < second <= 21 else CHECKOUT])
        stream.sample(second)
    replay(terminal, stream, keys="p { Right Right m")
    terminal.wait_for("A range starts at 0:20")
    terminal.press("Left", "m")
    terminal.wait_for("Only the range from 0:10 to 0:20", "100% of CPU: tree.js:9",
                      lacks("server.js"))
    terminal.press("u")
    terminal.wait_for("52% of CPU: server.js:40", lacks("range from"))


def test_a_long_name_keeps_its_class_and_method(terminal):
    stream = Profile()
    stream.run(1, [Call("org.apache.catalina.core.ApplicationFilterChain.doFilter("
                        "HttpServletRequest, HttpServletResponse)",
                        "ApplicationFilterChain.java", 1)])
    stream.sample(1)
    replay(terminal, stream, keys="c")
    terminal.wait_for(re.compile(r"^ …\S*FilterChain.doFilter ", re.M).search)


def test_a_lower_bound_is_marked_wherever_its_table_shows(terminal):
    stream = Profile()
    stream.declare("lower_bound", table="exits")
    stream.sample(1, {("exits", ("Add",)): 7})
    replay(terminal, stream)
    terminal.wait_for("exits ≥7", "These counts are a lower bound")
    terminal.press("8")
    terminal.wait_for(re.compile(r"COMMAND.*\n.* ≥7 ").search)
    assert terminal.sandbox.report("recording")["freshness"]["exits"]["lower_bound"]
