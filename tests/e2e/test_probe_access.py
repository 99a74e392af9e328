"""Which processes the probe takes, with which rights, and what it does when it is refused."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from probe.tiny import FORBID_PERF, STATIC_TINY_JIT, TinyJit, copy_plugin
from probing import PROBE, Probe, needs_perf, share, shares, total
from support import PATIENCE, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
ALICE, BOB = 61001, 61002


def as_user(user):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]


def status(pid, key):
    return re.search(rf"^{key}:(.*)", Path(f"/proc/{pid}/status").read_text(), re.M)[1].split()


@pytest.fixture
def alices_jit(sandbox):
    sandbox.folder.chmod(0o1777)
    for program in (PROBE, STATIC_TINY_JIT):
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
