"""Which processes the probe takes, with which rights, and what it does when it is refused."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from probe.tiny import FORBID_PERF, STATIC_TINY_JIT, TinyJit, copy_plugin
from probing import PROBE, Probe, chain, chains, needs_perf, share, shares, total
from support import PATIENCE, wait_for
from timing.timed import MILLISECOND, TIMED_JIT, TimedJit, cpu_time, status
from users import ALICE, BOB, as_user, needs_root


@pytest.fixture
def alices_jit(sandbox):
    sandbox.folder.chmod(0o1777)
    for program in (PROBE, STATIC_TINY_JIT, TIMED_JIT):
        shutil.copy(program, sandbox.folder)
    return TinyJit(sandbox, "name loop.tiny", program=[*as_user(ALICE), "./tiny_jit_static"])


def started_cat(sandbox):
    cat = sandbox.spawn(["cat"])
    print("started", file=cat.stdin, flush=True)
    cat.stdout.readline()
    return cat


def test_a_process_without_a_jit_is_refused_with_what_was_looked_for(sandbox):
    probe = Probe(sandbox, started_cat(sandbox).pid)
    assert re.fullmatch(r"no JIT was found in cat; jittop looked for .*Node, .*and any "
                        r"generated machine code", probe.error)
    probe.close()


def test_a_threads_id_leads_to_its_process(sandbox):
    jit = TinyJit(sandbox, "sleepers 1")
    tid, = set(os.listdir(f"/proc/{jit.pid}/task")) - {str(jit.pid)}
    assert f"a thread of process {jit.pid}" in Probe(sandbox, tid).error


def test_find_lists_jits_and_agents_but_no_other_process_and_no_probe(sandbox, host):
    jit, cat = TinyJit(sandbox), started_cat(sandbox)
    ours = {str(pid) for pid in (jit.pid, host.pid, cat.pid, Probe(sandbox, jit.pid).process.pid)}
    for pids in (ours, []):
        found = sandbox.execute([PROBE, "--find", *pids]).stdout.split()
        assert ours.intersection(found) == {str(jit.pid), str(host.pid)}


@pytest.mark.parametrize("ending", ["exit", "kill", "exec"])
def test_the_end_of_the_program_brings_a_last_sample(sandbox, ending):
    jit = TinyJit(sandbox, "loop")
    probe = Probe(sandbox, jit.pid)
    probe.until(lambda: True)
    if ending == "exec":
        print("exec cat", file=jit.process.stdin, flush=True)
    else:
        jit.process.stdin.close() if ending == "exit" else jit.process.kill()
    probe.until_end()
    assert probe.values("code") == {"generated code": 4096}
    assert probe.process.wait(PATIENCE) == 0


@needs_perf
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_program_goes_on_when_the_probe_is_killed_or_stopped(sandbox, number):
    jit = TinyJit(sandbox, "phases")
    probe = Probe(sandbox, jit.pid)
    probe.until_samples(50)
    assert status(jit.pid, "TracerPid") == ["0"] and status(jit.pid, "Threads") == ["1"]
    probe.process.send_signal(number)
    before = jit.do("phases")
    wait_for(lambda: jit.do("phases")[3] > before[3] + 20_000_000)
    assert jit.process.communicate() == ("", "") and jit.process.returncode == 0


@pytest.mark.parametrize("verdict", ["refuse", "kill"])
def test_under_a_seccomp_filter_the_rest_works_and_a_note_has_the_cure(sandbox, verdict):
    probe = Probe(sandbox, TinyJit(sandbox, "loop").pid, prefix=[FORBID_PERF, verdict])
    probe.until(lambda: total(probe.table("jittop.threads"), name="tiny_jit"))
    assert probe.cpu() == [] and probe.values("code") == {"generated code": 4096}
    assert list(probe.notes) == ["jittop.cpu"]
    assert re.search("seccomp.*--cap-add PERFMON", probe.notes["jittop.cpu"])
    probe.close()


@needs_perf
def test_with_too_few_descriptors_the_busiest_threads_are_sampled(sandbox):
    jit = TinyJit(sandbox, "name loop.tiny", "sleepers 200", "loop")
    limit = f"--nofile={100 + 4 * os.cpu_count()}"
    probe = Probe(sandbox, jit.pid, prefix=["prlimit", limit])
    assert share(probe.until_samples(200), function="loop") > 0.8
    assert "least busy threads" in probe.notes["jittop.cpu"]


@needs_perf
@needs_root
def test_root_becomes_the_user_and_still_sees_new_threads_and_libraries(sandbox, alices_jit):
    probe = Probe(sandbox, alices_jit.pid)
    for key, wanted in dict(Uid=[str(ALICE)] * 4, Gid=[str(ALICE)] * 4, Groups=[],
                            CapPrm=["0" * 16], NoNewPrivs=["1"]).items():
        assert status(probe.process.pid, key) == wanted
    alices_jit.do("workers 60000")
    assert share(probe.until_samples(200), function="loop") > 0.8
    alices_jit.do(f"plugin {copy_plugin('first', sandbox.folder / 'plugin.so')}")
    probe.until(lambda: total(probe.cpu(), function="caller", symbol="first_work"))


@needs_root
def test_another_users_process_is_refused_with_the_cure(sandbox, alices_jit):
    probe = Probe(sandbox, alices_jit.pid, prefix=as_user(BOB), program="./probe")
    assert f'"sudo jittop {alices_jit.pid}"' in probe.error


@needs_perf
@needs_root
@pytest.mark.parametrize("user", [0, ALICE])
def test_a_library_that_was_replaced_on_disk_keeps_its_own_names(sandbox, alices_jit, user):
    alices_jit.do(f"plugin {copy_plugin('first', sandbox.folder / 'plugin.so')}")
    copy_plugin("second", sandbox.folder / "plugin.so")
    prefix = ["prlimit", "--memlock=0", *as_user(user)]
    rows = Probe(sandbox, alices_jit.pid, prefix=prefix, program="./probe").until_samples(300)
    assert share(rows, function="caller", symbol="first_work") > 0.2, shares(rows, "symbol")
    assert not total(rows, symbol="second_work")


@needs_perf
@needs_root
def test_files_are_those_of_the_targets_own_mount_namespace(sandbox):
    first, second = (copy_plugin(name, sandbox.folder / name) for name in ("first", "second"))
    script = f"mount --bind {first} {second} && exec $0"
    jit = TinyJit(sandbox, f"plugin {second}",
                  program=["unshare", "--mount", "sh", "-c", script, STATIC_TINY_JIT])
    rows = Probe(sandbox, jit.pid).until_samples(300)
    assert total(rows, symbol="first_work") and not total(rows, symbol="second_work")


def events_of(pid):
    return sum("perf_event" in os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir())


def test_cpu_0_puts_no_event_on_the_process(sandbox):
    probe = Probe(sandbox, TinyJit(sandbox, "loop").pid, hz=0)
    probe.until(lambda: probe.table("jittop.threads"))
    assert events_of(probe.process.pid) == 0 and probe.table("jittop.waits") == []


@needs_perf
@needs_root
def test_events_are_opened_for_the_cpus_that_are_online(sandbox):
    (sandbox.folder / "possible").write_text("0-239\n")
    script = 'mount --bind possible /sys/devices/system/cpu/possible && exec "$@"'
    probe = Probe(sandbox, TinyJit(sandbox, "loop").pid,
                  prefix=["unshare", "--mount", "sh", "-c", script, "sh"])
    probe.until_samples(10)
    assert events_of(probe.process.pid) == 2 * os.cpu_count() + 1  # rings, timers and an anchor


@needs_perf
@needs_root
def test_root_gives_system_time_to_its_stack_after_it_has_become_the_user(sandbox, alices_jit):
    jit = TimedJit(sandbox, program=[*as_user(ALICE), "./timed_jit"])
    probe = jit.watch()
    start = cpu_time(jit.pid)
    clocks = jit.measure("call_kernel 40")
    filler = [row for row in probe.table("jittop.stacks") if row.get("thread") == "filler"]
    assert total(filler) == pytest.approx(clocks["fill"], abs=21 * MILLISECOND)
    assert next(iter(chains(filler))) == ("fill",)
    assert share([row for row in filler if chain(row) == ("fill",)], state="kernel") > 0.9
    assert total(probe.cpu()) == pytest.approx(cpu_time(jit.pid) - start, abs=41 * MILLISECOND)
    assert "jittop.cpu" not in probe.notes and total(probe.table("jittop.waits"), kind="idle")
    probe.close()


@needs_perf
@needs_root
def test_system_time_that_a_user_may_not_sample_goes_to_its_thread(sandbox, alices_jit):
    jit = TimedJit(sandbox, program=[*as_user(ALICE), "./timed_jit"])
    probe = jit.watch(prefix=as_user(ALICE), program="./probe", interval=500)
    clocks = jit.measure("call_kernel 200")
    stacks = probe.table("jittop.stacks")
    assert total(stacks, state="kernel", thread="filler") > 0.8 * clocks["fill"]
    assert jit.times("steady")["steady"] == pytest.approx(clocks["steady"], rel=0.25)
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
        assert "System time has a thread but no stack" in probe.notes["jittop.cpu"]


def test_a_kernel_without_perf_events_gets_a_true_note(sandbox):
    probe = Probe(sandbox, TinyJit(sandbox, "loop").pid, prefix=[FORBID_PERF, "lack"])
    probe.until(lambda: total(probe.table("jittop.threads"), name="tiny_jit"))
    assert "this kernel has no perf events" in probe.notes["jittop.cpu"]
    probe.close()
