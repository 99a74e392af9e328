""".NET from outside. JITTOP_TEST_DOTNET_SDK is the dotnet of an SDK 8, and JITTOP_TEST_DOTNETS
lists, joined by colons, those of runtimes that have ASP.NET Core."""
import os
import re
import shutil
import signal
import subprocess
import threading
import urllib.request
from collections import Counter
from pathlib import Path

import pytest

from objdump import assert_objdump_agrees
from probing import UNKNOWN, Probe, chain, needs_perf, total
from slow_programs import attach, lines_marked
from support import wait_for

FOLDER = Path(__file__).with_name("dotnet")
SOURCE = FOLDER / "Shop.cs"
DOTNETS = os.environ.get("JITTOP_TEST_DOTNETS", "").split(":")
pytestmark = [needs_perf, pytest.mark.skipif(
    not os.environ.get("JITTOP_TEST_DOTNET_SDK"), reason=".NET is missing; ./dev vms installs it")]
every_dotnet = pytest.mark.parametrize("dotnet", DOTNETS, ids=range(len(DOTNETS)))


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dotnet")
    for name, options in [("release", "-optimize+ -debug:portable"), ("debug", "-debug:embedded")]:
        subprocess.run([FOLDER / "compile", folder / name, *options.split()], check=True)
    return folder


def command(builds, dotnet, work, build="release", **settings):
    return ["env", *(f"DOTNET_{name}={value}" for name, value in settings.items()),
            dotnet, builds / build / "Shop.dll", work]


def start(sandbox, *arguments, **options):
    host = sandbox.spawn(command(*arguments, **options))
    host.said = host.stdout.readline().strip()
    assert host.said, host.stderr.read()
    return host


def line(mark):
    return lines_marked(SOURCE, mark)[0]


TOTAL = "Shop.Cart.Total"
CALLERS = {
    "plain": ["checkout", "plain", "main"],
    "callback": ["checkout", "visit", "System.Collections.Generic.List.ForEach",
                 "callback", "main"],
}


def stacks_in(probe, function):
    return [row["stack"] for row in probe.table("jittop.stacks") if chain(row)[:1] == (function,)]


@every_dotnet
@pytest.mark.parametrize("work, build, settings, tier", [
    ("callback", "debug", {}, "MinOpts"),
    ("callback", "release", dict(TC_CallCounting=0, TC_OnStackReplacement=0,
                                 TC_QuickJitForLoops=1), "Tier0"),
    ("plain", "release", dict(TieredCompilation=0, JitNoTailCalls=1), "FullOpts")])
def test_every_stack_is_the_chain_that_the_program_spins_under(sandbox, builds, dotnet, work,
                                                               build, settings, tier):
    probe = Probe(sandbox, start(sandbox, builds, dotnet, work, build, **settings).pid)
    probe.until(lambda: stacks_in(probe, TOTAL))
    probe.until_samples(150)
    expected = [name if "." in name else line(name) for name in CALLERS[work]]
    for innermost, *callers in stacks_in(probe, TOTAL):
        found = [frame.line if frame.own else frame.name for frame in callers]
        # Optimised code jumps to the last function that it calls.
        assert found == expected or tier == "FullOpts" and found == [expected[0], expected[-1]]
        assert (innermost.tier, innermost.file, innermost.own) == (tier, str(SOURCE), True)
        assert {frame.package for frame in callers} <= {None, "System.Private.CoreLib"}
    assert line("total") in {stack[0].line for stack in stacks_in(probe, TOTAL)}
    assert re.fullmatch(r"\.NET \d+", probe.hello["vm"])


@every_dotnet
def test_a_catch_block_has_its_line_and_leads_to_the_root(sandbox, builds, dotnet):
    probe = Probe(sandbox, start(sandbox, builds, dotnet, "handler").pid)
    probe.until(lambda: any(stack[0].tier == "Tier1" for stack in stacks_in(probe, TOTAL)))
    for stack in stacks_in(probe, TOTAL):
        assert [frame.name for frame in stack[1:3]] == ["Shop.Program.Checkout",
                                                        "Shop.Program.Handle"]
        assert stack[2].line == line("handle")
        assert stack[-1].name == "Shop.Program.Main"


@every_dotnet
def test_a_lock_has_its_line_and_that_of_its_sleeping_holder(sandbox, builds, dotnet):
    probe = Probe(sandbox, start(sandbox, builds, dotnet, "contend").pid)

    def waits():
        return {(row.get("kind"), next(frame.line for frame in row["stack"] if frame.own))
                for row in probe.table("jittop.dump")
                if row["threads"] and any(frame.own for frame in row.get("stack", ()))}
    probe.until(lambda: waits() == {("lock", line("lock")), ("sleep", line("sleep"))})
    holders = probe.until(lambda: [row["holder"] for row in probe.table("jittop.waits")
                                   if row.get("holder")])
    assert {next(frame.line for frame in stack if frame.own) for stack in holders} == {
        line("sleep")}


@every_dotnet
def test_collections_are_counted_as_the_runtime_counts_them(sandbox, builds, dotnet):
    host = start(sandbox, builds, dotnet, "count")
    count = int(host.stdout.readline())
    probe = Probe(sandbox, host.pid)
    assert probe.until(lambda: probe.values("counters").get("collections")) == count


def test_brief_collections_in_a_row_are_no_stall(sandbox, builds):
    probe = Probe(sandbox, start(sandbox, builds, DOTNETS[-1], "collect").pid)
    probe.until(lambda: total(probe.table("jittop.cpu"), state="gc") > 4e8)
    assert probe.table("jittop.stalls") == []


def test_the_code_view_has_the_il_of_a_method(sandbox, builds):
    host = start(sandbox, builds, DOTNETS[-1], "plain", "debug")
    listing, = wait_for(lambda: sandbox.report(host.pid, "--duration=300ms", "--function",
                                               TOTAL).get("listings"))
    loop = [each["text"] for each in listing["bytecodes"] if each["line"] == line("total")]
    assert "ldloc.0, ldc.i4.s, conv.i8, mul, ldarga.s 0, ldloc.1, constrained., callvirt Price" \
        in ", ".join(loop)
    assert listing["bytecodes"][-1]["text"] == "ret"
    starts = {each["bytecode"] for each in listing["bytecodes"]}
    assert {int(text.split()[1]) for text in loop if text.startswith("br")} < starts
    assert {each["bytecode"] for each in listing["instructions"] if "bytecode" in each} < starts
    assert_objdump_agrees(sandbox, listing)


TIERS = {"QuickJitted": "Tier0", "InstrumentedTier": "Tier0 instrumented",
         "OptimizedTier1": "Tier1", "InstrumentedTierOptimized": "Tier1 instrumented",
         "OptimizedTier1OSR": "Tier1 OSR", "Optimized": "FullOpts", "MinOptJitted": "MinOpts"}


@every_dotnet
def test_code_sizes_are_those_of_the_runtimes_own_perf_map(sandbox, builds, dotnet):
    host = start(sandbox, builds, dotnet, "rest", PerfMapEnabled=3,
                 PerfMapJitDumpPath=sandbox.folder)
    probe = Probe(sandbox, host.pid)

    def theirs():
        sizes = Counter()
        text = (sandbox.folder / f"perf-{host.pid}.map").read_text()
        for size, name, tier in re.findall(r"^\S+ (\w+) (.*)\[(\w+)\]$", text, re.M):
            # .NET 8 optimises two helpers as it starts, and keeps no record of that.
            tier = "QuickJitted" if re.search("::(Stelem|Ldelema)Ref", name) else tier
            if "dynamicClass::" not in name and tier != "PreJIT":
                sizes[TIERS[tier], "bytes"] += int(size, 16)
                sizes[TIERS[tier], "count"] += 1
        return sizes

    def ours():
        return {(row["name"], value): row[value] for row in probe.table("code")
                for value in ("bytes", "count") if row["name"] != "dynamic"}
    probe.until(lambda: ("Tier1", "count") in ours())
    host.send_signal(signal.SIGSTOP)
    os.waitpid(host.pid, os.WUNTRACED)
    probe.until(lambda: True)
    probe.until(lambda: True)
    assert ours() == theirs()


# Where a line is marked, PGO is off so that its lambda is not inlined.
TROUBLES = {
    "debug-build": (dict(work="plain", build="debug"), dict(work="plain")),
    "jit-off": (dict(work="plain", JITMinOpts=1), None),
    "tiering-off": (dict(work="format", TieredCompilation=0), dict(work="format")),
    "pgo-off": (dict(work="interface", TieredPGO=0), dict(work="interface")),
    "endless-compiling": (dict(work="generate", TieredPGO=0), dict(work="generated")),
    "throwing": (dict(work="throw"), dict(work="try")),
    "collecting": (dict(work="allocate", TieredPGO=0), None),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_trouble_is_found_and_its_cure_raises_nothing(sandbox, builds, trouble):
    ill, cured = TROUBLES[trouble]
    report, _ = attach(sandbox, command(builds, DOTNETS[-1], **ill),
                       until=lambda report: report["findings"])
    finding, = report["findings"]
    assert finding["id"] == trouble
    if f"// {trouble}" in SOURCE.read_text():
        assert (finding["file"], finding["line"]) == (str(SOURCE), line(trouble))
    if cured:  # The first trouble's cure is that of those which name none.
        report, _ = attach(sandbox, command(builds, DOTNETS[-1], **cured), seconds=0.8)
        assert report["findings"] == []


def test_a_pdb_of_another_build_gives_no_lines(sandbox, builds):
    shutil.copytree(builds / "release", sandbox.folder / "release")
    pdb = sandbox.folder / "release" / "Shop.pdb"
    dll = (sandbox.folder / "release" / "Shop.dll").read_bytes()
    identity = dll[dll.index(b"RSDS") + 4:][:16]
    pdb.write_bytes(pdb.read_bytes().replace(identity, identity[::-1]))
    probe = Probe(sandbox, start(sandbox, sandbox.folder, DOTNETS[-1], "plain").pid)
    stacks = probe.until(lambda: stacks_in(probe, TOTAL))
    assert {(frame.file, frame.line) for stack in stacks for frame in stack} == {(None, 0)}


@every_dotnet
def test_a_route_of_aspnet_core_has_its_time_and_the_rest_is_idle(sandbox, builds, dotnet):
    host = start(sandbox, builds, dotnet, "serve")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(host.said).read() == b"done"
    probe, is_over = Probe(sandbox, host.pid), threading.Event()

    def load():
        while not is_over.is_set():
            opener.open(host.said).read()
    client = threading.Thread(target=load)
    client.start()
    try:
        probe.until(lambda: len(stacks_in(probe, TOTAL)) and probe.until_samples(300))
    finally:
        is_over.set()
        client.join()
    for stack in stacks_in(probe, TOTAL):
        assert stack[-1] != UNKNOWN and stack[2].line == line("route")
    assert not total(probe.table("jittop.waits"), kind="io")
    assert not any(frame.own and frame.line == line("forever")
                   for row in probe.table("jittop.waits") if row["kind"] == "sleep"
                   for frame in row.get("stack", ()))
