"""The probe as the jittop command starts it: on a pid that is reused, and where it is refused.

A kernel's settings are imitated in a mount namespace, so the machine's own stay as they are."""
import json
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

from isolation import isolated
from probe.tiny import FORBID_PERF, STATIC_TINY_JIT, TinyJit
from probing import PROBE, needs_perf, total
from spinners import probes, recorded
from support import BUILD, JITTOP, PATIENCE, has_ended, wait_for
from users import ALICE, as_user, needs_root


def notes(report):
    return [note["text"] for note in report["notes"] if note.get("table") == "jittop.cpu"]


def install(sandbox, program):
    """Copies a program of the build to the same place in the sandbox, where any user can run it."""
    sandbox.folder.chmod(0o1777)
    copy = sandbox.folder / program.relative_to(BUILD)
    copy.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(program, copy))


def with_setting(name, value):
    """Shell commands that make a file of /proc/sys/kernel say `value`."""
    return (f"mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
            f"echo {value} >/proc/sys/kernel/{name}")


@needs_perf
@isolated
def test_a_process_that_takes_over_the_targets_pid_is_not_watched(sandbox):
    first = TinyJit(sandbox, "name first.tiny", "loop")
    viewer = sandbox.spawn([JITTOP, "record", "--interval=50ms", "--output=recording", first.pid])
    wait_for(lambda: any(report["tables"].get("jittop.cpu") for report in recorded(sandbox)))
    probe, _ = probes(viewer.pid)[first.pid]
    for pid in (viewer.pid, probe):
        os.kill(pid, signal.SIGSTOP)
    first.process.communicate()
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(first.pid - 1))  # this namespace's own
    second = TinyJit(sandbox, "name second.tiny", "loop")
    assert second.pid == first.pid
    for pid in (probe, viewer.pid):
        os.kill(pid, signal.SIGCONT)
    assert viewer.wait(PATIENCE) == 0 and not has_ended(second.pid)
    report, = recorded(sandbox)
    assert not total(report["tables"]["jittop.cpu"], file="second.tiny")


@pytest.mark.parametrize("verdict", ["refuse", "kill"])
def test_under_a_seccomp_filter_an_agent_still_counts_and_one_note_has_the_cure(sandbox, verdict):
    toyvm = sandbox.spawn([BUILD / "bin" / "toyvm", 10**9])
    sandbox.wait_for_agent(toyvm.pid)

    def report_with_note():
        result = sandbox.execute([FORBID_PERF, verdict, JITTOP, "report", "--format=json",
                                  "--duration=200ms", toyvm.pid])
        assert (result.returncode, result.stderr) == (0, "")
        return notes(report := json.loads(result.stdout)) and report
    report = wait_for(report_with_note)
    note, = notes(report)
    assert '"docker run --cap-add PERFMON"' in note
    assert report["tables"]["exits"] and not report["tables"].get("jittop.cpu")


@needs_root
def test_debians_paranoid_level_is_named_with_the_command_that_lowers_it(sandbox):
    jit = TinyJit(sandbox, "loop")
    script = f'{with_setting("perf_event_paranoid", 3)} && exec "$@"'
    result = sandbox.execute(["unshare", "--mount", "sh", "-c", script, "sh", FORBID_PERF, "deny",
                              JITTOP, "report", "--format=json", "--duration=100ms", jit.pid])
    report = json.loads(result.stdout)
    assert notes(report) == ['CPU time cannot be sampled: kernel.perf_event_paranoid is 3; run '
                             '"sudo sysctl kernel.perf_event_paranoid=2".']
    assert report["tables"]["code"][0]["bytes"] == 4096


@pytest.fixture
def under_yama(sandbox):
    """A jittop whose probe, being no ancestor of its target, may not open /proc/PID/mem."""
    jittop, probe = install(sandbox, JITTOP), install(sandbox, PROBE)
    probe.rename(sandbox.folder / "probe")
    (sandbox.folder / "forbidden").touch(mode=0)
    probe.write_text(f"""#!/bin/sh
        [ "$1" = --find ] && exec ./probe "$@"
        [ -e no-ancestor ] && exec 4<&-
        exec unshare --mount sh -c '{with_setting("yama/ptrace_scope", 1)} &&
            for mem in /proc/$1/mem /proc/$1/task/*/mem; do mount --bind forbidden $mem; done &&
            exec {" ".join(as_user(ALICE))} ./probe "$@"' sh "$@"\n""")
    probe.chmod(stat.S_IRWXU)
    return jittop, [*as_user(ALICE), install(sandbox, STATIC_TINY_JIT), "name loop.tiny", "loop"]


@needs_perf
@needs_root
def test_under_yama_run_hands_the_memory_to_the_probe(sandbox, under_yama):
    jittop, jit = under_yama
    run = sandbox.spawn([jittop, "run", "--interval=50ms", "--record=recording", "--", *jit])
    report, = wait_for(lambda: [each for each in recorded(sandbox)
                                if total(each["tables"].get("jittop.cpu", []), function="loop")])
    assert notes(report) == []
    run.communicate(timeout=PATIENCE)


@needs_perf
@needs_root
def test_under_yama_attaching_gives_time_without_names_and_the_cure(sandbox, under_yama):
    jittop, command = under_yama
    (sandbox.folder / "no-ancestor").touch()
    jit = TinyJit(sandbox, "loop", program=command)
    sandbox.spawn([jittop, "record", "--interval=50ms", "--output=recording", jit.pid])
    report, = wait_for(lambda: [each for each in recorded(sandbox)
                                if total(each["tables"].get("jittop.cpu", []), state="compiled")])
    note, = notes(report)
    assert '"sudo sysctl kernel.yama.ptrace_scope=0"' in note
    assert not total(report["tables"]["jittop.cpu"], function="loop")
