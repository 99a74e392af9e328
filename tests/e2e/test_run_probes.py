"""`run` samples each JIT that the command starts, whether or not it has an agent."""
import shlex

import pytest
from msgpack import packb

from probing import needs_perf
from spinners import cpu_seconds, needs_luajit, obey, probes, recorded, spinner_command
from support import JITTOP, sanitizer_preload, wait_for

pytestmark = [needs_luajit, needs_perf]
NO_AGENT = "env -u LUA_INIT"


@pytest.mark.parametrize("launch", [
    "exec {vm}", "exec " + NO_AGENT + " {vm}", "env -i PATH=\"$PATH\" {vm}; true",
    "exec 3<&0; (" + NO_AGENT + " {vm} <&3 &); until [ -e go ]; do sleep 0.05; done",
    "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; exec " + NO_AGENT + " {vm}"],
    ids=["agent", "no agent", "clean environment", "orphan", "late exec"])
def test_a_jit_is_sampled_however_it_is_started(sandbox, launch):
    command = launch.format(vm=shlex.join(spinner_command(sandbox)))
    run = sandbox.spawn([JITTOP, "run", "--interval=50ms", "--record=recording", "--output=report",
                         "--", "sh", "-c", command], env=sanitizer_preload())
    pid = int(run.stdout.readline())
    path = sandbox.folder / "recording"
    wait_for(lambda: b"sample" in path.read_bytes().partition(packb("probe") + packb(True))[2])
    assert list(probes(run.pid)) == [pid]
    obey(run, "spin(0.3)")
    (sandbox.folder / "go").touch()
    assert run.communicate(timeout=60) == ("", "") and run.returncode == 0
    report, = recorded(sandbox)
    assert report["pid"] == pid and cpu_seconds(report) == pytest.approx(0.3, abs=0.1)


def test_cpu_0_leaves_an_agent_alone(sandbox):
    result = sandbox.run(spinner_command(sandbox, 0.3), "--cpu=0", env=sanitizer_preload())
    assert [cpu_seconds(report) for report in result.reports] == [0]


def test_short_vms_are_reported_once_each_and_few_get_a_probe(sandbox):
    vm = shlex.join(spinner_command(sandbox, 0.03))
    result = sandbox.run(["sh", "-c", f"for i in $(seq 40); do {vm}; done"],
                         env=sanitizer_preload())
    assert [report["pid"] for report in result.reports] == list(map(int, result.stdout.split()))
    assert result.stderr == "" and all(report["complete"] for report in result.reports)
    assert sum("jittop.cpu" in report["tables"] for report in result.reports) < 20
