"""Drives tiny_jit.c."""
import json
import shutil

from support import BUILD, LIBDIR

TINY_JIT = BUILD / "bin" / "tiny_jit"
STATIC_TINY_JIT = BUILD / "bin" / "tiny_jit_static"
FORBID_PERF = BUILD / "bin" / "forbid_perf"


class TinyJit:
    def __init__(self, sandbox, *commands, program=(TINY_JIT,)):
        self.process = sandbox.spawn(program)
        self.pid = self.process.pid
        for command in commands or ["idle"]:
            self.do(command)

    def do(self, command):
        """Returns the nanoseconds that the program has measured for each phase."""
        print(command, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.process.stderr.read()
        return json.loads(answer)


def copy_plugin(name, path):
    """Puts a new file at `path`, as an upgrade does."""
    path.unlink(missing_ok=True)
    shutil.copy(LIBDIR / f"libplugin_{name}.so", path)
    return path
