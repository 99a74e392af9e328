"""Drives the built programs: the jittop command, hosts, and a real terminal."""
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JITTOP_BUILD", SOURCE / "build")).resolve()
PATIENCE = 60


def cached(name):
    """A variable of the CMake build under test."""
    for line in (BUILD / "CMakeCache.txt").read_text().splitlines():
        if line.startswith(name + ":"):
            return line.split("=", 1)[1]
    return ""


SANITIZE = cached("JITTOP_SANITIZE")
LIBDIR = BUILD / cached("CMAKE_INSTALL_LIBDIR")
JITTOP = BUILD / "bin" / "jittop"


def wait_for(condition, explain=lambda: ""):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition never held\n{explain()}"
        time.sleep(0.02)
    return result


def has_ended(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().split(") ")[1][0] == "Z"
    except OSError:
        return True


def by_name(report, table, key=None):
    """A table of a JSON report as {name: row}, or as {name: row[key]}."""
    return {row["name"]: row.get(key) if key else row for row in report["tables"].get(table, [])}


def words(command):
    return [str(word) for word in command]


def sanitizer_preload():
    """What a stock VM needs in its environment to load an adapter built with AddressSanitizer."""
    if "address" not in SANITIZE:
        return {}
    runtime = subprocess.check_output([cached("CMAKE_C_COMPILER"), "-print-file-name=libasan.so"])
    return {"LD_PRELOAD": f"{runtime.decode().strip()} {LIBDIR}/libcalm_fork.so",
            "LSAN_OPTIONS": "detect_leaks=0"}


def without_delays(report):
    """Drops the findings that any program gets, rightly, when other tests keep it from a CPU."""
    findings = [each for each in report["findings"] if each["id"] not in ("stall", "throttled")]
    return {**report, "findings": findings}


class Sandbox:
    """A socket folder of its own, and the processes that one test starts."""

    def __init__(self, folder):
        self.folder = folder
        self.sockets = folder / "sockets"
        self.processes = []
        self.terminal = Terminal(self)
        self.env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        self.env.update(JITTOP_DIR=str(self.sockets), LANG="C.UTF-8")
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            self.env[f"{sanitizer}_OPTIONS"] = f"log_path={folder}/sanitizer:die_after_fork=0"
        self.env["TSAN_OPTIONS"] += ":atexit_sleep_ms=0"

    def execute(self, command, env=None, **options):
        """Runs any command to its end."""
        options = {"cwd": self.folder, "timeout": 5 * PATIENCE, "errors": "replace", **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run(words(command), env={**self.env, **(env or {})},
                              capture_output=True, check=False, **options)

    def spawn(self, command, env=None, **options):
        """Starts any command, with pipes; it and its process group end with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": self.folder, "errors": "replace", **pipes, **options}
        process = subprocess.Popen(words(command), env={**self.env, **(env or {})},
                                   start_new_session=True, **options)
        self.processes.append(process)
        return process

    def jittop(self, *arguments, **options):
        return self.execute([JITTOP, *arguments], **options)

    def run(self, command, *flags, **options):
        """`jittop run --batch`. The result's `reports` has the JSON of each process."""
        output = self.folder / "run.json"
        output.unlink(missing_ok=True)
        result = self.jittop("run", "--batch", "--format", "json", "--output", output, *flags,
                             "--", *command, **options)
        result.reports = [without_delays(json.loads(line))
                          for line in output.read_bytes().splitlines()]
        return result

    def report(self, target, *flags):
        result = self.jittop("report", "--format", "json", *flags, target)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def adapter_env(self, *flags):
        """The variables of `jittop env`, to load the adapters without `run`."""
        lines = shlex.split(self.jittop("env", *flags).stdout)
        return dict(word.split("=", 1) for word in lines if word != "export")

    def wait_for_agent(self, pid):
        wait_for((self.sockets / f"{pid}.sock").exists)

    def close(self):
        """Reads the sanitizers' logs first: LeakSanitizer complains if it is killed at work."""
        logs = [path.read_text(errors="replace") for path in self.folder.glob("sanitizer.*")]
        self.terminal.close()
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        # LeakSanitizer remarks on the parent's threads in every forked child. That is no finding.
        log = re.sub(r"==\d+==Running thread \d+ was not suspended.*\n", "", "".join(logs))
        assert not log, log


class Terminal:
    """A tmux server of its own with one window."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.socket = sandbox.folder / "tmux"

    def tmux(self, *arguments):
        return self.sandbox.execute(["tmux", "-u", "-f", "/dev/null", "-S", self.socket,
                                     *arguments]).stdout

    def open(self, command, size=(80, 24), env=None):
        """Starts a shell and types `command`, a list of words or a line, into it."""
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "env", "PS1=$ ", "HISTFILE=",
                  *(f"{name}={value}" for name, value in (env or {}).items()),
                  "bash", "--norc", "--noprofile")
        self.enter(command if isinstance(command, str) else shlex.join(words(command)))

    def wait_for_prompt(self):
        self.wait_for(lambda screen: screen.rstrip().endswith("$"))

    def enter(self, line):
        """What is typed ahead of the prompt is echoed twice, which garbles the screen."""
        self.wait_for_prompt()
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait_for(self, *wanted):
        """Waits for one screen that holds all these texts and satisfies all these functions.

        It returns no screen to assert more about: one that meets half of what a test expects
        may be half drawn, or from between two keys."""
        def holds(screen):
            return all(each(screen) if callable(each) else each in screen for each in wanted)
        wait_for(lambda: holds(self.screen()), self.screen)

    def hang_up(self):
        self.tmux("kill-server")

    def close(self):
        """Kills first: the SIGCONT of a hang-up can leave LeakSanitizer spinning for ever."""
        if self.socket.exists() and (shell := self.tmux("display", "-p", "#{pane_pid}").strip()):
            self.sandbox.execute(["pkill", "-KILL", "--session", shell])
            self.hang_up()
