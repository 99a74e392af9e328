"""The same programs alone and watched: their output, status, signals and memory are the same."""
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from scripted_host import SCRIPTED_HOST, script
from spinners import children
from support import JITTOP, SANITIZE, by_name, sanitizer_preload, wait_for

RUN = [JITTOP, "run", "--batch", "--output", "report", "--"]
BOTH_WAYS = pytest.mark.parametrize("prefix", [[], RUN], ids=["alone", "watched"])

# It prints each signal that it gets. The kernel hands out the last real-time signal after all
# others, so once that one is printed, none that was sent before it is still on its way.
LISTENER = [sys.executable, "-uc", """
import os, signal
wanted = signal.valid_signals()
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(os.getpid())
while True:
    print(signal.sigwaitinfo(wanted).si_signo)
"""]


def signals_until_now(process):
    process.send_signal(signal.SIGRTMAX)
    return [int(line) for line in iter(process.stdout.readline, f"{signal.SIGRTMAX:d}\n")]


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] == "T"


@BOTH_WAYS
def test_each_signal_arrives_once_whether_it_is_sent_to_the_process_or_its_group(sandbox, prefix):
    process = sandbox.spawn([*prefix, *LISTENER])
    process.stdout.readline()
    for name in "TERM INT HUP QUIT USR1 USR2 ALRM WINCH TTIN TSTP CONT PIPE ABRT RTMIN".split():
        number = getattr(signal, f"SIG{name}")
        for send in (os.killpg, os.kill):
            send(process.pid, number)
            assert int(process.stdout.readline()) == number
            assert signals_until_now(process) == [], (name, send)


def test_a_signal_to_every_process_of_a_service_arrives_once(sandbox):
    process = sandbox.spawn([*RUN, *LISTENER])
    process.stdout.readline()
    everyone = [process.pid, *children(process.pid)]
    process.send_signal(signal.SIGSTOP)
    for pid in everyone:
        os.kill(pid, signal.SIGTERM)
    process.send_signal(signal.SIGCONT)
    assert signals_until_now(process).count(signal.SIGTERM) == 1


def test_a_command_that_has_left_the_group_still_gets_its_signals(sandbox):
    process = sandbox.spawn([*RUN, "setsid", *LISTENER])
    pid = int(process.stdout.readline())
    try:
        os.killpg(process.pid, signal.SIGTERM)
        assert signals_until_now(process) == [signal.SIGTERM]
    finally:
        os.kill(pid, signal.SIGKILL)


def test_a_signal_for_its_parent_does_not_come_back_to_the_command(sandbox):
    ready = "os.kill(os.getppid(), signal.SIGUSR1); print(os.getpid())"
    listener = [*LISTENER[:2], LISTENER[2].replace("print(os.getpid())", ready)]
    process = sandbox.spawn([*RUN, *listener])
    process.stdout.readline()
    assert signals_until_now(process) == []


@pytest.mark.parametrize("ending", ["exit 0", "exit 130", "kill -INT $$", "kill -TERM $$",
                                    "kill -KILL $$", "kill -PIPE $$", "ulimit -c 0; kill -SEGV $$"])
def test_output_and_status_are_the_same(sandbox, ending):
    command = ["sh", "-c", f"cat; echo error >&2; {ending}"]
    alone = sandbox.execute(command, input="input")
    watched = sandbox.execute([*RUN, *command], input="input")
    assert (watched.returncode, watched.stdout) == (alone.returncode, "input")
    assert watched.stderr.startswith(alone.stderr + "jittop: ")


def test_a_command_that_is_stopped_and_continued_by_its_own_pid_takes_jittop_along(sandbox):
    process = sandbox.spawn([*RUN, *LISTENER])
    pid = int(process.stdout.readline())
    os.kill(pid, signal.SIGSTOP)
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: not is_stopped(process.pid))
    assert signals_until_now(process) == [signal.SIGCONT]


def test_an_orphan_gets_the_same_parent(sandbox):
    orphan = ("import os, time\n"
              "parent = os.getpid()\n"
              "if os.fork(): os._exit(0)\n"
              "while os.getppid() == parent: time.sleep(0.01)\n"
              "print(os.getppid())")
    command = ["sh", "-c", '"$0" -c "$1" | cat', sys.executable, orphan]
    assert sandbox.execute([*RUN, *command]).stdout == sandbox.execute(command).stdout != ""


LUA_PEAK = "print(io.open('/proc/self/status'):read('*a'):match('VmHWM:%s*(%d+)'))"
RUBY_PEAK = "puts File.read('/proc/self/status')[/VmHWM:\\s*(\\d+)/, 1]"
NODE_PEAK = "fs.readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\\s*(\\d+)/)[1]"

# Each program prints what must not differ, and then its peak memory in KB.
PROGRAMS = {
    "lua tables": ["luajit", "-e", "local t = {} for i = 1, 1e5 do t[i % 100] = {i} end print(#t) "
                   + LUA_PEAK],
    "lua compiling at the end of its stack": ["luajit", "-e", """
        local function dive(n)
          if n == 0 then local x = 0 for i = 1, 300 do x = x + i % 5 end return x end
          return dive(n - 1) + 1
        end
        local deepest = 0
        for bit = 19, 0, -1 do
          if pcall(dive, deepest + 2 ^ bit) then deepest = deepest + 2 ^ bit end
        end
        print(deepest > 1000) """ + LUA_PEAK],
    "lua that evaluates ever new code": ["luajit", "-e", """
        for n = 1, 40000 do
          load(("local x = 0 for i = 1, 80 do x = x + i * %d end"):format(n))()
        end
        print(jit.status()) """ + LUA_PEAK],
    "ruby and its settings": ["ruby", "-e", "def f(n) = n + 1; p (1..100_000).sum { f(_1) }; "
                              "puts RUBY_DESCRIPTION.delete(' '); p RubyVM::YJIT.enabled?; "
                              + RUBY_PEAK],
    "node and its settings": ["node", "-p", "console.log([1, 2].map(n => n + 1), process.execArgv, "
                              "v8.cachedDataVersionTag()); " + NODE_PEAK],
    "a shell": ["sh", "-c", "echo a; awk '/VmHWM/ { print $2 }' /proc/$$/status"],
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_vm_prints_the_same_and_takes_little_more_memory(sandbox, name):
    command, preload = PROGRAMS[name], sanitizer_preload()
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    *output, kilobytes = sandbox.execute(command).stdout.split()
    for watched in (sandbox.execute([*RUN, *command], env=preload),
                    sandbox.execute(command, env={**preload, **sandbox.adapter_env()})):
        *same, more = watched.stdout.split()
        assert (same, watched.returncode) == (output, 0)
        assert SANITIZE or int(more) - int(kilobytes) < 8 * 1024


def test_both_of_two_nested_runs_see_every_agent(sandbox):
    (sandbox.folder / "script").write_text(script(("add", 7, "counter", "events")))
    inner = [JITTOP, "run", "--format=json", "--output=-", "--", "sh", "-c",
             f"for i in 1 2 3; do {SCRIPTED_HOST} quiet <script; done"]
    outer = sandbox.run(inner)
    assert outer.stderr == "" and len(outer.reports) == outer.stdout.count("\n") == 3
    for report in outer.reports:
        assert f'"pid":{report["pid"]},' in outer.stdout
        assert report["complete"] and by_name(report, "counters", "value") == {"events": 7}
