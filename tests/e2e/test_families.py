"""The time of brief descendants, and a process whose first thread has ended."""
import sys

import pytest

from probing import needs_perf
from scripted_host import SCRIPTED_HOST, script
from spinners import cpu_seconds, needs_luajit, obey, probes, recorded, start_spinner
from support import JITTOP, has_ended, wait_for

CALLS = "require('ffi').cdef('int fork(void), wait(void *); void _exit(int);" \
        " int pthread_create(void *, void *, void *, void *), pause(void);') C = require('ffi').C"


@needs_luajit
@needs_perf
def test_a_brief_fork_is_sampled_by_its_parents_probe_and_a_lasting_one_by_its_own(sandbox):
    vm = start_spinner(sandbox)
    viewer = sandbox.spawn([JITTOP, "record", "--interval=50ms", "--output=recording", vm.pid])
    wait_for(lambda: recorded(sandbox))
    obey(vm, CALLS)
    obey(vm, "for i = 1, 8 do if C.fork() == 0 then spin(0.03) C._exit(0) end C.wait(nil) end")
    obey(vm, "if C.fork() == 0 then C.pause() end")
    wait_for(lambda: len(probes(viewer.pid)) == 2)
    viewer.terminate()
    viewer.wait()
    reports = recorded(sandbox)
    assert sum(map(cpu_seconds, reports)) == pytest.approx(0.24, abs=0.08)
    assert reports[0]["hot_spots"] and "(forked)" in {
        stack["thread"] for stack in reports[0]["stacks"]}


def test_a_report_tells_the_time_of_processes_without_a_jit(sandbox):
    job = f"{sys.executable} -Sc 'import time\nwhile time.process_time() < 0.3: pass'"
    result = sandbox.jittop("run", "--cpu=0", "--", "sh", "-c", f"{SCRIPTED_HOST} quiet; {job}",
                            input=script())
    assert "ended too soon to be sampled used 3" in " ".join(result.stderr.split())


@needs_luajit
@needs_perf
def test_a_process_whose_first_thread_has_ended_is_found_by_its_name(sandbox):
    vm = start_spinner(sandbox)
    obey(vm, CALLS)
    obey(vm, "C.pthread_create(require('ffi').new('long[1]'), nil, C.pause, nil)")
    obey(vm, "require('ffi').cdef('long syscall(long, long);') C.syscall(60, 0)", waits=False)
    wait_for(lambda: has_ended(vm.pid))
    report = sandbox.report(sandbox.folder.name, "--duration=10ms")
    assert report["pid"] == vm.pid and report["vm"].startswith("LuaJIT")
