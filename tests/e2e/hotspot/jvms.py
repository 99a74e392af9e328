"""The JVMs under test, which are the one on PATH and those that JITTOP_TEST_JAVAS lists."""
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from support import JITTOP, wait_for, without_delays

SOURCES = Path(__file__).parent
# The JDK's tools are JVMs too, and these flags halve their CPU time.
QUICK = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]


class Jdk(NamedTuple):
    home: Path
    release: int

    def __str__(self):
        return str(self.release)

    def tool(self, name):
        return self.home / "bin" / name

    def altered(self, folder, copy):
        """A JDK made of links, but for the launcher and libjvm.so, which `copy` makes."""
        home = folder / "jdk"
        own = ("bin/java", "lib/libjli.so", "lib/server/libjvm.so")
        for part in ("bin", "lib", "lib/server"):
            (home / part).mkdir(parents=True)
        for part in (".", "bin", "lib", "lib/server"):
            for path in (self.home / part).iterdir():
                link = home / part / path.name
                if str(link.relative_to(home)) in own:
                    copy(path, link)
                    link.chmod(0o755)
                elif not link.exists():
                    link.symlink_to(path)
        return self._replace(home=home)

    def stripped(self, folder):
        return self.altered(folder, lambda path, copy: subprocess.run(["strip", "-o", copy, path],
                                                                      check=True))


def inspect(java):
    version = subprocess.run([java, "-fullversion"], capture_output=True, text=True).stderr
    return Jdk(Path(java).resolve().parents[1], int(re.search(r'"(?:1\.)?(\d+)', version)[1]))


PATHS = [shutil.which("java"), *os.environ.get("JITTOP_TEST_JAVAS", "").split(":")]
RELEASES = sorted({jdk for jdk in map(inspect, filter(None, PATHS)) if jdk.tool("javac").exists()},
                  key=lambda jdk: jdk.release)
# All of them get the tests of what differs among releases. The rest run on the recent ones that
# have long-term support, which comes with every fourth, and slow ones on two of those.
JDKS = [jdk for jdk in RELEASES if jdk.release >= 17 and jdk.release % 4 == 1]
ENDS = JDKS[:1] + JDKS[1:][-1:]
RELEASES = RELEASES if JDKS else []

on_every_release = pytest.mark.parametrize("jdk", RELEASES, ids=str)
on_both_ends = pytest.mark.parametrize("jdk", ENDS, ids=str)
on_oldest_jdk = pytest.mark.parametrize("jdk", JDKS[:1], ids=str)
on_newest_jdk = pytest.mark.parametrize("jdk", JDKS[-1:], ids=str)


def in_turn(cases):
    """Parameters that give each case the next JDK, for what differs little among them."""
    return [pytest.param(JDKS[i % len(JDKS)], *case, id=f"{name}-{JDKS[i % len(JDKS)]}")
            for i, (name, case) in enumerate(cases.items()) if JDKS]


def javac(folder, *arguments):
    subprocess.run([JDKS[0].tool("javac"), *QUICK, "-nowarn", "-d", folder, *arguments], check=True)


@cache
def compiled_programs():
    """The classes of shop/, for any release."""
    folder = tempfile.TemporaryDirectory(prefix="jittop-classes-")
    javac(folder.name, "--release", "8", *(SOURCES / "shop").glob("*.java"))
    return folder


def java(jdk, *arguments):
    """On a small machine a JVM would choose the serial collector by itself."""
    has_collector = any(re.fullmatch(r"-XX:\+Use\w+GC", word) for word in arguments)
    return [jdk.tool("java"), "-cp", f"{compiled_programs().name}:.",
            *([] if has_collector else ["-XX:+UseG1GC"]), *arguments]


def line_marked(program, mark):
    lines = next(SOURCES.rglob(f"{program}.java")).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def total(report, table, value, **labels):
    return sum(row[value] for row in report["tables"].get(table, [])
               if all(row.get(label) == text for label, text in labels.items()))


def time_in(report, **labels):
    return total(report, "jittop.cpu", "nanoseconds", **labels)


class Jvm:
    """A program of shop/, which prints a line and waits for one after each step."""

    def __init__(self, sandbox, jdk, *arguments):
        self.sandbox, self.jdk = sandbox, jdk
        quiet = ["-XX:CompileCommand=quiet", "-XX:+DisplayVMOutputToStderr",
                 *(["-Xlog:disable"] if jdk.release > 8 else [])]
        self.process = sandbox.spawn(java(jdk, *quiet, *arguments), bufsize=1)
        self.pid = self.process.pid
        self.greeting = self.read()

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return line

    def step(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.stdin.write("\n")
        return self.read()

    def cpu_seconds(self):
        return time.clock_gettime(~self.pid << 3 | 2)  # the id of a process's CPU clock

    def work(self, seconds):
        """Lets it use this much more CPU time, and then stops it, so that waiting is free."""
        end = self.cpu_seconds() + seconds
        self.process.send_signal(signal.SIGCONT)
        wait_for(lambda: self.cpu_seconds() >= end)
        self.process.send_signal(signal.SIGSTOP)

    def jcmd(self, *arguments):
        result = self.sandbox.execute([self.jdk.tool("jcmd"), *QUICK, self.pid, *arguments])
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def end(self):
        self.process.stdin.close()
        assert self.process.wait() == 0


class Watch:
    """`jittop record` on a JVM. It is made once the first sample is there.

    `prefix` is a command to run it under."""

    def __init__(self, jvm, hz=997, prefix=()):
        self.jvm, self.sandbox = jvm, jvm.sandbox
        self.path = self.sandbox.folder / f"{len(self.sandbox.processes)}.jittop"
        self.recorder = self.sandbox.spawn([*prefix, JITTOP, "record", "--interval", "200ms",
                                            "--cpu", hz, "--output", self.path, jvm.pid])
        wait_for(self.samples)

    def samples(self):
        assert self.recorder.poll() in (None, 0), self.recorder.stderr.read()
        return self.path.read_bytes().count(b"\xa4type\xa6sample") if self.path.exists() else 0

    def catch_up(self):
        """Waits for a sample that was begun after this call, unless the JVM has ended."""
        end = self.samples() + 2
        wait_for(lambda: self.samples() >= end or self.recorder.poll() is not None)

    def report(self):
        self.catch_up()
        return without_delays(self.sandbox.report(self.path))

    def report_when(self, condition, work=0):
        """Gives the JVM so many seconds of `work` before each try."""
        reports = []

        def holds():
            if work:
                self.jvm.work(work)
            reports[:] = [self.report()]
            return condition(reports[0])
        wait_for(holds, lambda: self.sandbox.jittop("report", "--all", self.path).stdout[:20000])
        return reports[0]
