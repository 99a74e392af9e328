"""The adapter that `run` and `env` load into Node, against V8's own --trace-deopt."""
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from node.nodes import (BAILOUT, ENV, IN_STEP, NATIVES, NEWEST, OLDEST_AND_NEWEST, PROGRAMS,
                        SUPPORTED, marked_lines, on, watched_env)
from support import by_name


def run(sandbox, command, **options):
    result = sandbox.run(command, env=ENV, **options)
    assert result.returncode == 0, result.stderr
    return result


def exits_of(report, function):
    return [row for row in report["tables"]["exits"] if row.get("function") == function]


def counted(report):
    counts = Counter()
    for row in report["tables"]["exits"]:
        counts[row["action"], row["reason"]] += row["count"]
    return counts


@on(SUPPORTED)
def test_a_deoptimisation_has_its_opcode_reason_kind_and_place(sandbox, node):
    result = run(sandbox, node.command("deopts.js", flags=[NATIVES]))
    [report] = result.reports
    assert (result.stdout, report["vm"]) == ("", f"Node {node.version}")

    def line(mark):
        return marked_lines("deopts.js", mark)[0]

    def facts(function):
        [row] = exits_of(report, function)
        assert (row["tier"], row["file"], row["count"]) == (
            "TurboFan", str(PROGRAMS / "deopts.js"), 1)
        return row["opcode"], row["action"], row["line"]

    assert facts("doubleWidth") == ("GetNamedProperty", "eager", line("shape"))
    assert facts("element")[1:] == ("eager", line("bounds"))
    assert facts("waiting") == ("CallUndefinedReceiver1", "lazy", line("waiting"))
    assert exits_of(report, "element")[0]["reason"] == "out of bounds"
    assert exits_of(report, "doubleWidth")[0]["origin"] == (
        f"width node/deopts.js:{line('shape')} <- "
        f"doubleWidth node/deopts.js:{line('inlined call')}")

    assert "waiting" in [row["function"] for row in report["tables"]["invalidated"]]
    again = [row for row in report["tables"]["reoptimized"] if row["function"] == "branches"]
    assert sum(row["count"] for row in again) == 3
    assert {row["line"] for row in again} == {line("branches")}
    assert by_name(report, "timers")["compile"]["nanoseconds"] > 0


@on(OLDEST_AND_NEWEST)
@pytest.mark.parametrize("end", ["\r\n", "\r", "\u2028", "\u2029"], ids=ascii)
def test_lines_are_counted_as_v8_does_whatever_ends_them(sandbox, tmp_path, node, end):
    # The text is read in pieces. Among so many lines, one has its CR and its LF in two of them.
    lines = ["//x"] * 40_000 + [
        "function element(list, at) { if (!list) throw new Error(); return list[at]; }",
        "%PrepareFunctionForOptimization(element); element([1], 0);",
        "%OptimizeFunctionOnNextCall(element); element([1], 0); element([1], 5);",
        "try { element(); } catch (error) { console.log(error.stack); }"]
    (tmp_path / "ends.js").write_bytes(end.join(lines).encode())
    result = run(sandbox, [node.path, NATIVES, tmp_path / "ends.js"])
    [row] = exits_of(result.reports[0], "element")
    assert row["line"] == int(re.search(r"ends.js:(\d+)", result.stdout)[1]) > 40_000


@on(SUPPORTED)
def test_deoptimisations_of_six_workers_equal_the_programs_own_trace(sandbox, node):
    result = run(sandbox, node.command("deopts.js", 6, flags=[NATIVES, "--trace-deopt"]))
    traced = Counter(BAILOUT.findall(result.stdout))
    assert traced["eager", "out of bounds"] == 7
    assert counted(result.reports[0]) == traced
    assert sum(row["count"] for row in result.reports[0]["tables"]["reoptimized"]
               if row["function"] in ("branches", "element")) == 7 * 3


@on(OLDEST_AND_NEWEST)
def test_a_storm_is_counted_whole_only_when_that_is_asked_for(sandbox, node):
    """Each of the 3,000 frames leaves its code as it is returned to."""
    storm = """
        function dive(depth) { return depth ? dive(depth - 1) + 1 : (%DeoptimizeFunction(dive), 0) }
        %PrepareFunctionForOptimization(dive); dive(2); %OptimizeFunctionOnNextCall(dive);
        dive(2999);"""

    def count(*options):
        [report] = sandbox.run([node.path, NATIVES, "-e", storm], *options, env=ENV).reports
        return (sum(row["count"] for row in exits_of(report, "dive")),
                any("run --exact" in note["text"] for note in report["notes"]))

    assert count("--exact") == (3000, False)
    exits, has_note = count()
    assert 0 < exits < 3000 and has_note


@on(NEWEST)
def test_a_scripts_name_keeps_its_length_but_not_its_secrets(sandbox, node):
    long_path, long_name = "/" + "folder/" * 100 + "deep.js", "f" * 5000
    program = f"""
        const body = (name) => `
            function ${{name}}(o) {{ return o.v }} // hunter2
            %PrepareFunctionForOptimization(${{name}}); ${{name}}({{v: 1}});
            %OptimizeFunctionOnNextCall(${{name}}); ${{name}}({{v: 1}}); ${{name}}({{w: 1}});`;
        vm.runInThisContext(body("remote"), "https://me:hunter2@example.org/a.js?key=hunter2");
        vm.runInThisContext(body("{long_name}"), "{long_path}");
        eval(body("evaluated"));
        import("data:text/javascript," + encodeURIComponent(body("imported")));"""
    (sandbox.folder / "names.js").write_text(f"const vm = require('vm'); {program}")
    [report] = run(sandbox, [node.path, NATIVES, "names.js"]).reports
    assert "hunter2" not in json.dumps(report)
    assert {(row["function"][:9], row.get("file"), row["line"])
            for row in report["tables"]["exits"]} == {
        ("remote", "https://example.org/a.js", 2), (long_name[:9], long_path, 2),
        ("evaluated", None, 2), ("imported", "data:", 2)}


@on(SUPPORTED)
def test_a_note_says_when_v8s_profiler_hides_deoptimisations(sandbox, node):
    for flags in [], ["--cpu-prof"]:
        [report] = run(sandbox, node.command("deopts.js", flags=[NATIVES, *flags])).reports
        assert any("--cpu-prof" in note["text"] for note in report["notes"]) == bool(flags)


@on(OLDEST_AND_NEWEST)
def test_optimised_code_has_the_size_that_v8_prints(sandbox, node):
    flags = [NATIVES, "--no-maglev", "--no-concurrent-recompilation"]
    printed = sandbox.execute(node.command("deopts.js", flags=[
        *flags, "--log-code", "--logfile=-", "--no-logfile-per-isolate"])).stdout
    sizes = [int(size) for size in
             re.findall(r"^code-creation,JS,\d+,\d+,\w+,(\d+),.*,\*'?$", printed, re.MULTILINE)]
    [report] = run(sandbox, node.command("deopts.js", flags=flags)).reports
    row = by_name(report, "code")["TurboFan"]
    assert (row["count"], row["bytes"]) == (len(sizes), sum(sizes))


@on(OLDEST_AND_NEWEST)
def test_a_cluster_of_es_modules_under_npm_is_followed(sandbox, node):
    folder = Path(node.path).parent
    npm = shutil.which("npm", path=folder)
    if not npm:
        pytest.skip("this Node has no npm")
    script = f"node {NATIVES} {PROGRAMS / 'family.mjs'}"
    (sandbox.folder / "package.json").write_text(json.dumps({"scripts": {"test": script}}))
    sandbox.env.update(PATH=f"{folder}:{sandbox.env['PATH']}", HOME=str(sandbox.folder),
                       npm_config_update_notifier="false")
    reports = run(sandbox, [npm, "test", "--offline"]).reports
    assert sorted(len(exits_of(report, "element")) for report in reports) == [0, 0, 1, 1]


@on(SUPPORTED)
@pytest.mark.parametrize("setting", ["no flag", "late flag"])
def test_the_program_sees_no_difference_and_its_code_cache_is_accepted(sandbox, node, setting):
    command = node.command("self.js", "cache", setting, flags=[NATIVES])
    alone, watched = sandbox.execute(command), run(sandbox, command)
    assert json.loads(alone.stdout)["isRejected"] is False
    assert (watched.stdout, watched.stderr) == (alone.stdout, alone.stderr)
    assert exits_of(watched.reports[0], "add")
    assert {path.name for path in sandbox.folder.iterdir()} <= {"cache", "run.json", "sockets"}


@on(OLDEST_AND_NEWEST)
def test_the_permission_model_is_no_obstacle(sandbox, node):
    flag = "--permission" if node.major >= 22 else "--experimental-permission"
    command = node.command("self.js", flags=[NATIVES, flag, "--no-warnings", "--allow-fs-read=*"])
    watched = run(sandbox, command)
    assert watched.stdout == sandbox.execute(command).stdout
    assert exits_of(watched.reports[0], "add")


@on(OLDEST_AND_NEWEST)
def test_a_program_without_a_free_descriptor_survives_a_deoptimisation(sandbox, node):
    command = ["prlimit", "--nofile=300", *node.command("self.js", "crowded", flags=[NATIVES])]
    watched = run(sandbox, command)
    assert json.loads(watched.stdout)["sum"] == "ab"
    assert counted(watched.reports[0])["eager", "not a Smi"] == 1


@on(OLDEST_AND_NEWEST)
def test_other_traces_still_reach_standard_output(sandbox, node):
    command = node.command("self.js", flags=[NATIVES, "--trace-opt", *IN_STEP])

    def words(result):
        return re.sub(r"0x[0-9a-f]+|[0-9.]+", "", result.stdout)

    watched = run(sandbox, command)
    assert "<JSFunction add" in watched.stdout
    assert words(watched) == words(sandbox.execute(command))


@on(OLDEST_AND_NEWEST)
@pytest.mark.parametrize("flags", [["--prof"], ["--require", "fs", "--log_code"]], ids=" ".join)
def test_a_program_keeps_its_own_log(sandbox, node, flags):
    command = node.command("self.js", flags=[NATIVES, *flags])
    result = sandbox.execute(command, env=watched_env(sandbox))
    [log] = sandbox.folder.glob("isolate-*-v8.log")
    assert json.loads(result.stdout)["sum"] == "ab"
    assert "code-creation," in log.read_text(errors="replace")


@on(NEWEST)
def test_an_argument_of_the_script_is_not_taken_for_a_flag_of_v8(sandbox, node):
    command = node.command("self.js", "--log-level=debug", flags=[NATIVES])
    assert exits_of(run(sandbox, command).reports[0], "add")


@on(OLDEST_AND_NEWEST)
def test_a_startup_snapshot_still_loads(sandbox, node):
    (sandbox.folder / "build.js").write_text(
        "require('v8').startupSnapshot.setDeserializeMainFunction(() => console.log('loaded'))")
    sandbox.execute([node.path, "--snapshot-blob", "blob", "--build-snapshot", "build.js"])
    result = sandbox.execute([node.path, "--snapshot-blob", "blob"], env=watched_env(sandbox))
    assert (result.stdout, result.stderr) == ("loaded\n", "")
