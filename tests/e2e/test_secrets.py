"""What is shared holds no argument of a command but its name and the JIT's options."""
import stat

import pytest

from scripted_host import SCRIPTED_HOST, ScriptedHost
from spinners import needs_luajit, spinner_command
from wire import Stream, save


@pytest.mark.parametrize("command, kept", [
    ("node app.js", "node app.js"),
    ("node app.js --password=hunter2 extra", "node app.js ..."),
    ("java -Ddb.password=hunter2 -jar /srv/shop.jar 80", "java -jar /srv/shop.jar ..."),
    ("java -cp a.jar:b.jar com.shop.Main hunter2", "java -cp ... com.shop.Main ..."),
    ("java -cp /srv/classes Main Hunter", "java -cp ... Main ..."),
    ("node -r ./trace.js node_modules/@a/b/run", "node -r ... node_modules/@a/b/run"),
    ("ruby -I lib bin/rails hunter2", "ruby -I ... bin/rails ..."),
    ("server --db postgres://bob:hunter2@db/shop", "server ..."),
    ("server --login bob@hunter2.com", "server ..."),
    ("server --password hunter2.txt", "server ..."),
    ("server --salt hunter2/Zm9v+YmFy", "server ..."),
    ("server --salt hunter2.Zm9v", "server ..."),
    ("server -phunter2 app.lua", "server app.lua ..."),
    ("server eyJhunter2.eyJzdWIi.Sfl", "server ..."),
    ("luajit -e p hunter2.txt", "luajit ..."),
    ("nginx: worker process", "nginx: worker process"),
    ("nginx: master process nginx -g env KEY=hunter2;", "nginx: master process ..."),
    ("puma 5.6.5 (tcp://bob:hunter2@0.0.0.0:80) [shop]", "puma ...")])
def test_a_report_keeps_only_the_program_and_its_name(sandbox, command, kept):
    for given in (command, kept):
        stream = Stream(command=given)
        stream.sample(1)
        recording = save(sandbox.folder / "r", stream)
        assert sandbox.report(recording)["command"] == kept
        assert sandbox.report(recording, "--arguments")["command"] == given


def test_a_running_process_gives_its_secret_away_only_when_asked(sandbox):
    host = ScriptedHost(sandbox, command=["bash", "-c",
                                          f"exec -a 'vm app.js --key=hunter2' {SCRIPTED_HOST}"])
    recording = sandbox.folder / "r"
    for flags in ([], ["--arguments"]):
        recording.write_text("old")
        recording.chmod(0o644)
        sandbox.jittop("record", "--cpu=0", "-d", "10ms", "-o", "r", "--force", *flags, host.pid)
        assert stat.S_IMODE(recording.stat().st_mode) == 0o600
        for text in (recording.read_text(errors="replace"), host.report(*flags)["command"],
                     sandbox.jittop("list", "--filter=app.js", *flags).stdout):
            assert "vm app.js" in text and ("hunter2" in text) == bool(flags)


@pytest.mark.parametrize("words, kept", [
    ("--hook /t0/hunter2 bin/start", "bin/start ..."), ("sk/live/hunter app.js", "..."),
    ("--salt hunter2.txt app.js", "app.js ..."), ("-c shop.conf", "-c shop.conf")])
def test_a_word_that_only_looks_like_a_file_is_not_kept(sandbox, words, kept):
    (sandbox.folder / "bin").mkdir()
    for name in ("bin/start", "shop.conf"):
        (sandbox.folder / name).touch()
    host = ScriptedHost(sandbox, command=["bash", "-c", f"exec -a 'vm {words}' {SCRIPTED_HOST}"])
    assert host.report()["command"] == f"vm {kept}"


@needs_luajit
def test_the_options_of_the_jit_are_kept(sandbox):
    _, script = spinner_command(sandbox)
    vm = sandbox.spawn(["luajit", "-Ohotloop=9", "-lbit", script, "0.01", "-O3", "hunter2"])
    vm.stdout.readline()
    sandbox.jittop("record", "--cpu=0", "-d", "10ms", "-o", "r", vm.pid)
    assert sandbox.report("r")["command"] == f"luajit -Ohotloop=9 {script} ..."
    assert b"hunter2" not in (sandbox.folder / "r").read_bytes()
