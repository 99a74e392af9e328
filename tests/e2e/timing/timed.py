"""Drives timed_jit.c."""
import json
import re
import time
from pathlib import Path

from probing import Probe, total
from support import BUILD
from wire import SECOND

TIMED_JIT = BUILD / "bin" / "timed_jit"
MILLISECOND = SECOND // 1000


def cpu_time(pid):
    """The clock of a process, as clock_getcpuclockid makes it."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def status(pid, key):
    return re.search(rf"^{key}:(.*)", Path(f"/proc/{pid}/status").read_text(), re.M)[1].split()


class TimedProbe(Probe):
    time = 0  # up to which the latest update has shared out the threads' time
    scanned = None  # The clocks of many threads are not read for every update.

    def apply(self, each):
        super().apply(each)
        if each["type"] == "taken" and self.tables[each["table"]]["name"] == "jittop.threads":
            self.scanned = each["time"]

    def sample(self):
        self.scanned = None
        sample = super().sample()
        self.time = self.scanned or sample["time"] if sample else self.time
        return sample


class TimedJit:
    def __init__(self, sandbox, *commands, program=(TIMED_JIT,)):
        self.sandbox = sandbox
        self.process = sandbox.spawn(program)
        self.pid = self.process.pid
        self.do("rest 0", *commands)

    def do(self, *commands):
        """Returns the nanoseconds that each function has measured so far."""
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
            assert answer, self.process.stderr.read()
        return json.loads(answer)

    def watch(self, hz=251, **options):
        self.probe = TimedProbe(self.sandbox, self.pid, hz, **options)
        self.probe.until(lambda: True)
        return self.probe

    def measure(self, *commands):
        """Returns the program's clocks once the probe has seen all that the commands did."""
        clocks = self.do(*commands)
        done = time.monotonic_ns()
        self.probe.until(lambda: self.probe.time > done + 20 * MILLISECOND)
        return clocks

    def times(self, *functions):
        """The CPU time that the probe has given to each function."""
        return {name: total(self.probe.cpu(), function=name) for name in functions}
