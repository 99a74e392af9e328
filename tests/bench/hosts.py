"""Builds the benchmarks' programs against an installed jittop, and looks at running ones."""
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

from measure import TIME_LIMIT, HostFailure, time_limit

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
PREFIX = Path(sys.argv[1]).resolve()
JITTOP = str(PREFIX / "bin" / "jittop")
_folder = tempfile.TemporaryDirectory(prefix="jittop-bench-")
FOLDER = Path(_folder.name)
os.environ.update(JITTOP_DIR=str(FOLDER / "sockets"), LANG="C.UTF-8")


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True, timeout=TIME_LIMIT)


def numbers(*command: object) -> list[float]:
    return [float(word) for word in output(*command).split()]


def build(name: str, *arguments: object) -> Path:
    flags = output("pkg-config", "--cflags", "--libs", next(PREFIX.rglob("jittop.pc"))).split()
    output("cc", "-O2", "-D_GNU_SOURCE", "-pthread", "-o", FOLDER / name, *arguments, *flags)
    return FOLDER / name


def next_line(host: "subprocess.Popen[str]", seconds: float = TIME_LIMIT) -> str:
    assert host.stdout
    with time_limit(host, seconds):
        line: str = host.stdout.readline()
    if not line:
        raise HostFailure(host, "ended early")
    return line


def finish(host: "subprocess.Popen[str]") -> None:
    with time_limit(host):
        host.communicate()


class Host:
    def __init__(self, *command: object) -> None:
        self.process = subprocess.Popen([str(word) for word in command], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        self.first = self.read()

    def read(self) -> float:
        return float(next_line(self.process))

    def ask(self) -> float:
        print(file=self.process.stdin, flush=True)
        return self.read()


@contextlib.contextmanager
def running(*command: object) -> Iterator[Host]:
    host = Host(*command)
    try:
        yield host
    finally:
        finish(host.process)


def field(path: Path, name: str) -> int:
    return next(int(line.split()[1]) for line in path.read_text().splitlines()
                if line.startswith(name + ":"))


def anonymous_kilobytes(pid: int) -> int:
    return field(Path(f"/proc/{pid}/smaps_rollup"), "Anonymous")


def resident_kilobytes(pid: int) -> int:
    return field(Path(f"/proc/{pid}/smaps_rollup"), "Rss")


def threads(pid: int) -> list[Path]:
    return sorted(Path(f"/proc/{pid}/task").iterdir(), key=lambda task: int(task.name))


def cpu_nanoseconds(*tasks: Path) -> int:
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)


def process_seconds(pid: int) -> float:
    """The CPU time of all threads, also those that have ended, by the process's clock."""
    return time.clock_gettime(~pid << 3 | 2)


class Stepper:
    """A program that prints a line when it is ready, and after the work for each line of input."""

    def __init__(self, *command: object, seconds: float = TIME_LIMIT) -> None:
        self.seconds = seconds
        self.process = subprocess.Popen([str(word) for word in command], cwd=FOLDER, text=True,
                                        bufsize=1, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        self.await_line()

    def __enter__(self) -> "Stepper":
        return self

    def __exit__(self, *_: object) -> None:
        finish(self.process)

    def await_line(self) -> None:
        next_line(self.process, self.seconds)

    def step(self) -> float:
        """Returns the CPU seconds of one piece of work."""
        before = process_seconds(self.pid)
        print("again", file=self.process.stdin)
        self.await_line()
        return process_seconds(self.pid) - before
