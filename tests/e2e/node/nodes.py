"""The Nodes under test: the one on PATH, and those that JITTOP_TEST_NODES lists."""
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from support import sanitizer_preload

PROGRAMS = Path(__file__).parent
TYPESCRIPT = Path("/usr/share/nodejs/typescript/lib/typescript.js")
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
ALL = sorted(map(inspect, dict.fromkeys(filter(None, PATHS))), key=lambda node: node.major)
SUPPORTED = [node for node in ALL if node.major >= 20]
OLDEST_AND_NEWEST = SUPPORTED[::max(1, len(SUPPORTED) - 1)]
NEWEST = SUPPORTED[-1:]


def on(nodes):
    """Runs a test with each of these. With none, pytest skips it."""
    return pytest.mark.parametrize("node", nodes, ids=str)


def marked_lines(path, mark):
    """The numbers of the lines that end in the comment `// mark`."""
    lines = (PROGRAMS / path).read_text().splitlines()
    found = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    assert found, f"{path} has no line marked {mark}"
    return found
