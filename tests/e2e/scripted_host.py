"""Drives tests/hosts/scripted_host.c, a host that calls the agent as it is told."""
from pathlib import Path
from urllib.parse import quote

from support import BUILD

SCRIPTED_HOST = BUILD / "bin" / "scripted_host"
STATIC_HOST = BUILD / "bin" / "scripted_host_static"

COUNT, BYTES, NANOSECONDS, PERCENT = range(4)
AS_COUNTERS, AS_GAUGES, AS_PEAKS, AS_OPCODES, AS_EXITS, AS_CODE, AS_TALLY, AS_HISTOGRAM = range(8)
HAS_BYTECODE, HAS_ID, WATCHPOINT, NO_WATCHPOINT = 1, 2, 4, 8


def line(*words):
    def escape(word):
        return "%" if word is None else quote(word if isinstance(word, bytes) else str(word))
    return "\t".join(map(escape, words)) + "\n"


def script(*commands):
    """The whole input of a scripted host that starts its agent, obeys and ends."""
    return "".join(line(*command) for command in [("start", "Test VM"), *commands])


class ScriptedHost:
    def __init__(self, sandbox, start=True, command=(SCRIPTED_HOST,), env=None):
        self.sandbox = sandbox
        self.process = sandbox.spawn(command, env)
        self.pid = self.process.pid
        if start:
            self("start", "Test VM")

    def ask(self, *words):
        self.process.stdin.write(line(*words))
        self.process.stdin.flush()
        return int(self.process.stdout.readline())

    def __call__(self, *words):
        assert self.ask(*words) == 0, words

    @property
    def socket(self):
        return self.sandbox.sockets / f"{self.pid}.sock"

    def report(self, *flags):
        return self.sandbox.report(self.pid, *flags)

    def threads(self):
        return sorted(Path(f"/proc/{self.pid}/task").iterdir(), key=lambda task: int(task.name))

    def descriptors(self):
        """Of all threads, since the agent's have a table of their own."""
        return sum(len(list((task / "fd").iterdir())) for task in self.threads())

    def anonymous_kilobytes(self):
        lines = Path(f"/proc/{self.pid}/smaps_rollup").read_text().splitlines()
        return next(int(each.split()[1]) for each in lines if each.startswith("Anonymous:"))

    def finish(self):
        """Lets it exit, and checks that the agent has changed nothing about that."""
        assert self.process.communicate(timeout=60) == ("", "")
        assert self.process.returncode == 0
