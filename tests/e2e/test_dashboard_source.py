"""The source view, and which files it may read."""
import os
import shutil
from pathlib import Path

import pytest

from screens import lacks, replay, shows, wait_for_selection
from scripted_host import STATIC_HOST, ScriptedHost
from support import JITTOP
from users import needs_root
from wire import SECOND, Stream, cpu

CODE = "".join(f"statement_{number}()\n" for number in range(1, 201))
USER, GROUP = 61001, 61005


def write(path, text=CODE):
    """The file is older than any process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (0, 0))
    return path


def show_recorded(terminal, file, *flags):
    stream = Stream(level=2)
    stream.sample(1, {cpu("interpreted", "f", str(file), 2): SECOND})
    replay(terminal, stream, keys="c v", flags=flags)


def show_live(terminal, host, file, *flags):
    host("add", 5, "exit", "op_add", None, None, None, None, 0, 0, 0, 0, str(file), 2)
    terminal.open([JITTOP, "--interval=50ms", "--cpu=0", *flags, host.pid], size=(200, 24))
    terminal.wait_for("op_add")
    terminal.press("3", "v")


def test_the_margin_has_every_table_that_knows_lines(sandbox, terminal):
    write(sandbox.folder / "checkout/lib/cart.js")
    file = "/ci/build/lib/cart.js"
    stream = Stream(level=2)
    stream.table("aborts", "reason file line", [("count", "counter", "count")])
    stream.sample(1, {cpu("interpreted", "f", file, 120): 2 * SECOND,
                      cpu("runtime", "f", file, 120, "lookup"): SECOND,
                      cpu("compiled", "f", file, 7): SECOND,
                      cpu("compiled", "g", "/ci/build/other.js", 121): SECOND,
                      ("exits", ("op_add", *[None] * 8, file, "121")): 1500,
                      ("aborts", ("closure", file, "120")): 3})
    replay(terminal, stream, keys="c v", flags=["--source", "checkout"])
    terminal.wait_for(shows("checkout/lib/cart.js", "CPU EXITS ABORTS LINE SOURCE"), shows(
        "119 statement_119()", "60.0% 3 120 statement_120()", "1,500 121 statement_121()"))
    wait_for_selection(terminal, "60.0%")
    terminal.press("Enter")
    terminal.wait_for("Within file cart.js:120", shows("interpreted f - 40.0%", "runtime"))
    terminal.press("Escape", "v", "v")
    terminal.wait_for(shows("20.0% 7 statement_7()"))
    terminal.press("Escape")
    terminal.wait_for("NOT COMPILED")


def test_a_finding_quotes_its_line_and_opens_at_it(sandbox, terminal):
    write(sandbox.folder / "a.lua", "first\n\tlocal f = function() end \x1b[2J\r\nlast")
    stream = Stream(level=2)
    stream.declare("rule", id="loop", table="aborts", measure="value", limit=1,
                   message="{place} is never compiled", advice="Move the {reason} out.")
    stream.table("aborts", "reason file line", [("count", "counter", "count")])
    stream.sample(1, {("aborts", ("closure", "/app/a.lua", "2")): 3})
    replay(terminal, stream, flags=["--source", "."])
    advice = shows("a.lua:2 │ local f = function() end \\x1b[2J", "Move the closure out.")
    terminal.wait_for("! a.lua:2 is never compiled", advice)
    terminal.press("6")
    terminal.wait_for("active", advice)
    terminal.press("v")
    terminal.wait_for(shows("1 first", "3 ! 2 local f = function() end \\x1b[2J", "3 last"))


def test_a_recording_is_read_only_from_the_folder_that_the_user_names(sandbox, terminal):
    show_recorded(terminal, write(sandbox.folder / "a.js"))
    terminal.wait_for("--source DIR", lacks("statement"))


def test_the_longest_tail_of_a_recorded_path_wins(sandbox, terminal):
    for path in ("count.js", "lib/count.js", "shop/lib/count.js", "blog/lib/count.js"):
        write(sandbox.folder / "given" / path, f"\nthis is {path}\n")
    show_recorded(terminal, "/ci/shop/lib/count.js", "--source=given")
    terminal.wait_for("this is shop/lib/count.js")


@pytest.mark.parametrize("name", ["../outside.js", "/x/../../outside.js", "{}/outside.js",
                                  "relative.js", "absolute.js", "folder/outside.js"])
def test_no_recorded_path_leads_out_of_that_folder(sandbox, terminal, name):
    outside, given = write(sandbox.folder / "outside.js"), sandbox.folder / "given"
    given.mkdir()
    for link, target in (("relative.js", "../outside.js"), ("absolute.js", outside),
                         ("folder", "..")):
        (given / link).symlink_to(target)
    show_recorded(terminal, name.format(sandbox.folder), "--source=given")
    terminal.wait_for("not found", lacks("statement"))


@pytest.mark.parametrize("make, problem", [
    (os.mkfifo, "is not a regular file"), (Path.mkdir, "is not a regular file"),
    (lambda path: os.truncate(write(path), 16 * 2**20 + 1), "is larger than 16 MB")])
def test_only_a_regular_file_of_bounded_size_is_read(sandbox, terminal, host, make, problem):
    make(sandbox.folder / "a.js")
    show_live(terminal, host, sandbox.folder / "a.js")
    terminal.wait_for(problem)


def test_a_relative_file_is_found_below_the_working_folder(sandbox, terminal, host):
    write(sandbox.folder / "shop/src/main/java/com/acme/Cart.java")
    show_live(terminal, host, "com/acme/Cart.java")
    terminal.wait_for("shop/src/main/java/com/acme/Cart.java", shows("5 2 statement_2()"),
                      lacks("newer"))


def test_of_two_files_that_fit_neither_is_guessed(sandbox, terminal, host):
    for module in ("shop", "blog"):
        write(sandbox.folder / module / "src/com/acme/Cart.java")
    show_live(terminal, host, "com/acme/Cart.java")
    terminal.wait_for("shop/src", "blog/src", "--source DIR", lacks("statement"))


def test_a_file_that_changed_since_the_start_says_so(sandbox, terminal, host):
    path = write(sandbox.folder / "a.js")
    os.utime(path, (2**33, 2**33))
    show_live(terminal, host, path)
    terminal.wait_for("newer than the process", "statement_2")


def host_of_another_user(sandbox):
    sandbox.folder.chmod(0o1777)
    shutil.copy(STATIC_HOST, sandbox.folder)
    return ScriptedHost(sandbox, command=["setpriv", f"--reuid={USER}", f"--regid={USER}",
                                          f"--groups={GROUP}", "./scripted_host_static"])


@needs_root
@pytest.mark.parametrize("flags", [[], ["--source=."]])
@pytest.mark.parametrize("group, wanted", [(GROUP, "statement_2"), (0, "may not read")])
def test_root_reads_with_the_rights_of_the_process(sandbox, terminal, flags, group, wanted):
    path, host = write(sandbox.folder / "a.js"), host_of_another_user(sandbox)
    os.chown(path, 0, group)
    path.chmod(0o640)
    show_live(terminal, host, path, *flags)
    terminal.wait_for(wanted)
    host.finish()
    terminal.press("Escape")
    terminal.wait_for("ended", "op_add")
    terminal.press("v")
    terminal.wait_for(wanted)


@needs_root
def test_a_path_is_followed_in_the_mount_namespace_of_the_process(sandbox, terminal):
    app = write(sandbox.folder / "app/real.js").parent
    inside = (f"mount -t tmpfs none app && printf '\\ninside\\n' >app/real.js && "
              f"ln -s {app}/real.js app/a.js && exec {STATIC_HOST}")
    host = ScriptedHost(sandbox, command=["unshare", "--mount", "sh", "-c", inside])
    show_live(terminal, host, app / "a.js")
    terminal.wait_for(shows("5 2 inside"))
    host.finish()
    terminal.press("Escape")
    terminal.wait_for("ended", "op_add")
    terminal.press("v")
    terminal.wait_for("out of reach")
