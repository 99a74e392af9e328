"""Which names the probe gives on a VM that it has no reader for, and which it withholds."""
import os
from pathlib import Path

import pytest

from probe.tiny import TinyJit, copy_plugin
from probing import Probe, assert_phases_agree, needs_perf, share, shares
from support import BUILD

pytestmark = needs_perf


@pytest.fixture
def perf_map():
    """Gives the path of a process's map, and removes that afterwards."""
    paths = []
    yield lambda pid: paths.append(Path(f"/tmp/perf-{pid}.map")) or paths[-1]
    for path in paths:
        path.unlink(missing_ok=True)


def after(probe, jit, command, samples=200):
    """The rows of a span that lies wholly after a command."""
    jit.do(command)
    probe.until_samples(150)
    return probe.until_samples(samples)


def texts(rows, label):
    return {row[label] for row in rows if label in row}


def test_a_later_line_of_a_perf_map_replaces_an_earlier_one(sandbox, perf_map):
    jit = TinyJit(sandbox, "loop")
    perf_map(jit.pid)
    probe = Probe(sandbox, jit.pid)
    assert share(probe.until_samples(200), state="compiled", function=None) > 0.8
    assert texts(after(probe, jit, "map old name"), "function") == {"old name"}
    assert texts(after(probe, jit, "map new name"), "function") == {"new name"}


def test_a_perf_map_that_is_older_than_the_process_is_ignored(sandbox, perf_map):
    jit = TinyJit(sandbox, "map another's")
    os.utime(perf_map(jit.pid), (0, 0))
    assert texts(Probe(sandbox, jit.pid).until_samples(200), "function") == set()


def test_forgotten_code_loses_its_name(sandbox):
    jit = TinyJit(sandbox, "name loop.tiny", "loop")
    probe = Probe(sandbox, jit.pid)
    assert texts(probe.until_samples(200), "function") == {"loop"}
    assert texts(after(probe, jit, "forget"), "function") == set()


def test_a_stripped_function_is_not_named_after_its_neighbour(sandbox):
    plugin = copy_plugin("first", sandbox.folder / "plugin.so")
    jit = TinyJit(sandbox, "name loop.tiny", f"plugin {plugin}")
    rows = Probe(sandbox, jit.pid, hz=3989).until_samples(4000)
    assert_phases_agree(rows, dict(enumerate(jit.do("idle"))), {
        0: dict(function="caller", symbol="first_work"), 1: dict(function="caller", symbol=None)})


def test_a_library_that_takes_the_place_of_another_has_its_own_names(sandbox):
    first, second = (copy_plugin(name, sandbox.folder / name) for name in ("first", "second"))
    jit = TinyJit(sandbox)
    probe = Probe(sandbox, jit.pid)
    assert "first_work" in texts(after(probe, jit, f"plugin {first}"), "symbol")
    symbols = texts(after(probe, jit, f"plugin {second}"), "symbol")
    assert "second_work" in symbols and "first_work" not in symbols


def test_the_vdso_has_names(sandbox):
    rows = Probe(sandbox, TinyJit(sandbox, "vdso").pid).until_samples(300)
    assert share(rows, state="runtime", symbol="time") > 0.05, shares(rows, "symbol")


def test_the_example_names_its_interpreter_and_its_code(sandbox):
    toyvm = sandbox.spawn([BUILD / "bin" / "toyvm", 10**9])
    sandbox.wait_for_agent(toyvm.pid)
    probe = Probe(sandbox, toyvm.pid)
    probe.until(lambda: "weigh" in texts(probe.cpu(), "function"))
    assert next(iter(shares(probe.until_samples(200), "state"))) == "interpreted"
