"""The Nodes under test: the one on PATH, and those that JITTOP_TEST_NODES lists."""
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from javascript.recording import RecordingProbe
from slow_programs import lines_marked
from support import sanitizer_preload

PROGRAMS = Path(__file__).parent
TYPESCRIPT = Path("/usr/share/nodejs/typescript/lib/typescript.js")
BAILOUT = re.compile(r"\[bailout \(kind: deopt-(\w+), reason: (.*?)\): begin")
ENV = sanitizer_preload()


class Node(NamedTuple):
    path: str
    version: str

    @property
    def major(self):
        return int(self.version.split(".")[0])

    def __str__(self):
        return self.version

    def command(self, program, *arguments, flags=()):
        return [self.path, *flags, PROGRAMS / program, *arguments]


def inspect(path):
    return Node(path, subprocess.check_output([path, "--version"], text=True).strip()[1:])


PATHS = [shutil.which("node"), *os.environ.get("JITTOP_TEST_NODES", "").split(":")]
ALL = sorted({node.major: node for node in map(inspect, filter(None, PATHS))}.values(),
             key=lambda node: node.major)
SUPPORTED = [node for node in ALL if node.major >= 20]
OLDEST_AND_NEWEST = SUPPORTED[::max(1, len(SUPPORTED) - 1)]
NEWEST = SUPPORTED[-1:]

NATIVES = "--allow-natives-syntax"

# V8 compiles on the program's thread, so that the tier does not depend on the scheduler.
IN_STEP = ["--no-concurrent-recompilation", "--no-concurrent-osr"]


def on(nodes):
    """Runs a test with each of these. With none, pytest skips it."""
    return pytest.mark.parametrize("node", nodes, ids=str)


def marked_lines(program, mark):
    return lines_marked(PROGRAMS / program, mark)


def attach_probe(sandbox, command, **options):
    """Starts a program, and a probe on it once the program has printed its first line."""
    program = sandbox.spawn(command)
    assert program.stdout.readline(), program.stderr.read()
    return program, RecordingProbe(sandbox, program.pid, **options)


def watched_env(sandbox):
    """The variables of `jittop env`, joined to those that a sanitizer needs."""
    variables = sandbox.adapter_env()
    preload = f"{ENV.get('LD_PRELOAD', '')} {variables['LD_PRELOAD']}"
    return {**ENV, **variables, "LD_PRELOAD": preload}
