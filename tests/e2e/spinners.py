"""LuaJIT programs that have never heard of jittop, and what /proc says of them and their probes."""
import json
import os
import shutil
from pathlib import Path

import pytest

from support import has_ended

needs_luajit = pytest.mark.skipif(not shutil.which("luajit"), reason="luajit is not installed")

# It compiles a loop and prints its pid. Then each line of input is a statement to run.
SPINNER = """
local ffi = require('ffi')
ffi.cdef('int getpid(void); int execlp(const char *, const char *, ...);')
function spin(seconds)
  local stop, n = os.clock() + seconds, 0
  while os.clock() < stop do for i = 1, 1e6 do n = n + i % 7 end end
end
function exec(...) ffi.C.execlp(..., ...) end
io.stdout:setvbuf('no')
spin(tonumber(arg[1] or 0.01))
print(ffi.C.getpid())
for line in io.lines() do assert(loadstring(line))() print('done') end
"""


def spinner_command(sandbox, *arguments):
    """Its script has a name that no other process of the machine has."""
    path = sandbox.folder / f"{sandbox.folder.name}.lua"
    if not path.exists():
        path.write_text(SPINNER)
    return ["luajit", str(path), *map(str, arguments)]


def start_spinner(sandbox, **options):
    process = sandbox.spawn(spinner_command(sandbox), **options)
    assert int(process.stdout.readline()) == process.pid
    return process


def obey(process, statement, waits=True):
    process.stdin.write(statement + "\n")
    process.stdin.flush()
    assert not waits or process.stdout.readline() == "done\n"


def children(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def probes(viewer):
    """{target: (pid of its probe, samples a second)} of the jittop with this pid."""
    found = {}
    for pid in children(viewer):
        try:
            program, target, hz = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:3]
        except (OSError, ValueError):
            continue
        if os.path.basename(program) == "probe" and target.isdigit() and not has_ended(pid):
            found[int(target)] = pid, int(hz)
    return found


def cpu_seconds(report):
    return sum(row["nanoseconds"] for row in report["tables"].get("jittop.cpu", [])) / 1e9


def recorded(sandbox, name="recording"):
    """The processes that have a sample in a recording so far."""
    lines = sandbox.jittop("report", "--format=json", name).stdout.splitlines()
    return [report for report in map(json.loads, lines) if report["tables"].get("process")]
