"""record, report FILE and diff."""
import json
import signal
import struct

import pytest

from scripted_host import SCRIPTED_HOST, line, script
from support import JITTOP, SOURCE, by_name, wait_for
from wire import HEADER, Call, Profile, Stream, save

RELEASED = SOURCE / "tests" / "e2e" / "recordings"


def test_a_recording_gives_the_same_report_as_the_run(sandbox):
    commands = script(("add", 5, "exit", "op_add"), ("reset",), ("add", 2, "exit", "op_add"),
                      ("code_add", "DFG", 64), ("fork",), ("start", "Child"), ("exit", 0))
    live = sandbox.run([SCRIPTED_HOST, "quiet"], "--record", "recording", input=commands)
    again = sandbox.jittop("report", "--format=json", "recording")
    assert len(live.reports) == 2 and again.stderr == ""
    assert [json.loads(line) for line in again.stdout.splitlines()] == live.reports


def test_a_commands_output_stays_out_of_a_recording_on_standard_output(sandbox):
    command = f"{JITTOP} run --record - -- sh -c 'echo own words; {SCRIPTED_HOST} quiet' >recording"
    assert "own words" in sandbox.execute(["sh", "-c", command], input=script()).stderr
    assert sandbox.report("recording")["complete"]


def test_a_recording_of_format_1_opens_whole(sandbox):
    result = sandbox.jittop("report", "--format=json", RELEASED / "format-1.jittop")
    assert (result.returncode, result.stderr) == (0, "")
    parent, child = map(json.loads, result.stdout.splitlines())
    assert (parent["vm"], parent["complete"], child["complete"]) == ("Test VM", True, False)
    assert by_name(parent, "counters", "value") == {
        "hits": 3, "tries": 4, "hit rate": 0.75, "level": -7, "most": 9}
    assert parent["tables"]["code"] == [
        {"name": "inline", "bytes": 8192, "live": 8192},
        {"name": "DFG", "bytes": 4096, "count": 2, "live": 3072, "average": 2048}]
    assert parent["tables"]["exits"] == [
        {"opcode": "op_add", "reason": "Overflow", "origin": "g.js:1 <- f.js:3", "function": "f",
         "tier": "DFG", "bytecode": 12, "id": 3, "address": "0xbeef", "watchpoint": True,
         "count": 9}]
    assert by_name(parent, "timers", "within") == {"execute": None, "gc": "execute"}
    assert by_name(parent, "calls", "count") == {"f": 7}
    assert by_name(parent, "versions", "count") == {"2": 5}
    assert [each["message"] for each in parent["findings"]] == ["most reached 9"]
    assert parent["notes"] == [{"table": "opcodes", "text": "Not counted."}]


def test_a_recording_from_before_stacks_gives_what_its_own_jittop_reported(sandbox):
    then = json.loads((RELEASED / "luajit-before-stacks.json").read_text())
    now = sandbox.report(RELEASED / "luajit-before-stacks.jittop", "--arguments")
    for key in ("pid", "vm", "command", "complete", "uptime", "notes", "tables"):
        assert now[key] == then[key], key
    for key in ("id", "message", "advice", "file", "line", "share"):
        assert [each[key] for each in now["findings"]] == [each[key] for each in then["findings"]]
    assert then["findings"] and then["tables"]["exits"] and then["tables"]["jittop.cpu"]


def phases(path):
    """Second N is spent in the function fN of a library."""
    stream = Profile(level=2)
    stream.sample(0)
    for second in range(1, 7):
        stream.run(1, [Call("main", "/app/a.js", 1), Call(f"f{second}", "/lib/b.js", 2, "b")])
        stream.sample(second + 0.02, {("exits", ("op",)): second * second})
    return save(path, stream)


def test_any_part_of_a_recording_is_reported_and_compared(sandbox):
    recording = phases(sandbox.folder / "r")
    for flags, seconds in (("--from=2 --to=0:04", [3, 4]), ("--from=0 --to=1s", [1]),
                           ("--from=4.9", [6]), ("--to=1h", range(1, 7))):
        folded = sandbox.jittop("report", "-f", "folded", *flags.split(), recording).stdout
        assert folded == "".join(f"main (a.js);f{n} (b.js) 1000000000\n" for n in seconds)
    result = sandbox.jittop("diff", "--format=json", "--from=2", "--to=4", recording, recording)
    assert json.loads(result.stdout)["totals"]["exits"]["after"] == 4 * 4 - 2 * 2
    for flags, cause in (("--from=7", "lasts only 6"), ("--from=2 --to=2.1", "no sample in that")):
        result = sandbox.jittop("report", *flags.split(), recording)
        assert result.returncode == 2 and cause in result.stderr


def test_own_makes_a_package_the_users_code(sandbox):
    recording = phases(sandbox.folder / "r")
    for flags, count in (((), 1), (("--own=nothing", "--own", "lib/b"), 7)):
        assert sum("own" in each for each in sandbox.report(recording, *flags)["frames"]) == count


def test_the_name_of_the_output_gives_its_format(sandbox, host):
    old = RELEASED / "format-1.jittop"
    for words, start in ((["report", old, "-o", "a.html"], "<!doctype"),
                         (["report", "-f", "md", old, "--output", "a.html"], "## "),
                         (["diff", old, old, "--output", "a.json"], "{"),
                         (["-p", host.pid, "-o", "a.log"], f"Process {host.pid} ")):
        assert sandbox.jittop(*words).stdout == ""
        assert (sandbox.folder / words[-1]).read_text().startswith(start)
    assert sandbox.jittop("report", "-o", "new", "./missing").returncode == 1
    assert not (sandbox.folder / "new").exists()


def test_a_recording_goes_through_a_pipe(sandbox, host):
    host("add", 5, "counter", "events")
    result = sandbox.execute(["sh", "-c", f"{JITTOP} record --output - --duration 20ms {host.pid}"
                              f" | {JITTOP} report --format json -"])
    assert result.stderr == ""
    assert by_name(json.loads(result.stdout), "counters", "value") == {"events": 5}


def test_an_interrupted_recording_is_whole_and_ends_on_fresh_values(sandbox, host):
    path = sandbox.folder / "recording"
    recorder = sandbox.spawn([JITTOP, "record", "--interval=1h", "--output", path, host.pid])
    wait_for(lambda: path.exists() and b"sample" in path.read_bytes())
    host("add", 5, "counter", "late")
    recorder.send_signal(signal.SIGTERM)
    assert (recorder.stderr.read(), recorder.wait()) == ("", 0)
    assert sandbox.jittop("report", path).stderr == ""
    assert by_name(sandbox.report(path), "counters", "value") == {"late": 5}


def test_a_recording_that_is_cut_anywhere_opens_up_to_its_last_whole_sample(sandbox):
    stream, ends = Stream(), []
    for second in (1, 2, 3):
        stream.sample(second, {("counters", "a"): second, ("counters", "b"): second})
        ends.append(len(stream.data))
    whole = save(sandbox.folder / "whole", stream).read_bytes()
    start = whole.index(stream.data)
    for size in range(ends[0], ends[2] + 1, 5):
        (sandbox.folder / "cut").write_bytes(whole[:start + size])
        result = sandbox.jittop("report", "--format=json", "cut")
        report, samples = json.loads(result.stdout), sum(end <= size for end in ends)
        assert result.returncode == 0 and "cut short" in result.stderr and not report["complete"]
        assert by_name(report, "counters", "value") == {"a": samples, "b": samples}
    (sandbox.folder / "cut").write_bytes(whole[:start + ends[0] - 1])
    assert "the recording ends before its first sample" in sandbox.jittop("report", "cut").stdout


def test_a_full_disk_ends_the_recording_but_not_the_command(sandbox):
    result = sandbox.execute(
        ["sh", "-c", f"ulimit -f 8; {JITTOP} run --record recording -- {SCRIPTED_HOST} quiet"],
        input=script(("many", 5000, 1, "table")))
    assert result.returncode == 1 and "the recording ends there" in result.stderr
    assert "Total 5,000" in " ".join(result.stderr.split())
    assert "cut short" in sandbox.jittop("report", "recording").stderr


@pytest.mark.parametrize("content, cause", [
    (b"", "is empty"), (b'{"format": 1}\n', "not a jittop recording"),
    (HEADER.replace(b"\n", b"\r\n"), "not a jittop recording"), (HEADER[:5], "within its header"),
    (HEADER[:8] + struct.pack(">I", 2), "format 2, which is newer")])
def test_a_wrong_file_is_named_as_such(sandbox, content, cause):
    (sandbox.folder / "file").write_bytes(content)
    for command in (["report", "file"], ["replay", "file"], ["diff", "file", "file"]):
        result = sandbox.jittop(*command)
        assert result.returncode == 1 and cause in result.stderr


def test_a_file_is_not_overwritten_unasked(sandbox, host):
    path = save(sandbox.folder / "precious", Stream())
    content = path.read_bytes()
    for command in (["record", "--output", path, host.pid], ["run", "--record", path, "true"],
                    ["run", "--output", path, "true"],
                    ["record", "--force", "--output", path, "no-such-name"]):
        assert sandbox.jittop(*command).returncode == 1
        assert path.read_bytes() == content
    assert sandbox.jittop("run", "--force", "--record", path, "no-such-name").returncode == 127
    assert path.read_bytes() == content
    path.write_bytes(content * 1000)
    forced = sandbox.jittop("record", "--force", "--duration=10ms", "--output", path, host.pid)
    assert forced.returncode == 0 and sandbox.report(path)["pid"] == host.pid
    assert content not in path.read_bytes()


def test_a_report_does_not_overwrite_a_recording_of_a_newer_format(sandbox):
    (sandbox.folder / "newer").write_bytes(HEADER[:8] + struct.pack(">I", 2))
    assert "is a recording" in sandbox.jittop("run", "--output", "newer", "true").stderr


def test_a_report_replaces_a_file_only_when_there_is_one_and_never_the_recording(sandbox):
    clash = sandbox.jittop("run", "--record", "file", "--output", "./file", "true")
    assert clash.returncode == 1 and "both" in clash.stderr
    (sandbox.folder / "file").write_text("old")
    assert sandbox.jittop("run", "--output", "file", "no-such-command").returncode == 127
    assert (sandbox.folder / "file").read_text() == "old"
    sandbox.jittop("run", "--output", "file", SCRIPTED_HOST, input=script())
    assert (sandbox.folder / "file").read_text().startswith("Process ")


def recording(sandbox, name, *processes, note=None):
    streams = [Stream(pid) for pid in range(1, len(processes) + 1)]
    for stream, values in zip(streams, processes):
        stream.declare("note", table="exits", text=note)
        stream.sample(100, values, last=True)
    return save(sandbox.folder / name, *streams)


def site(opcode, number):
    return "exits", (opcode, "BadType", "f.js:3", "f", "DFG", "12", str(number), hex(number))


def test_diff_matches_rows_by_stable_labels_and_puts_the_largest_first(sandbox):
    before = recording(sandbox, "a", {site("same", 1): 50, site("grew", 2): 10,
                                      site("went", 3): 30, site("shrank", 4): 100})
    after = recording(sandbox, "b", {site("same", 5): 20, site("grew", 6): 15, site("came", 7): 70},
                      {site("same", 8): 30, site("shrank", 9): 1})
    result = json.loads(sandbox.jittop("diff", "--format=json", before, after).stdout)
    assert [(each["opcode"], each["status"], each["change"]) for each in result["changes"]] == [
        ("shrank", "shrank", -99), ("came", "came", 70), ("went", "went", -30), ("grew", "grew", 5)]
    assert (result["totals"]["exits"]["before"], result["totals"]["exits"]["after"]) == (190, 136)
    assert "exits: 190 -> 136 (-28.4%)" in sandbox.jittop("diff", before, after).stdout


@pytest.mark.parametrize("code, exits, limit, status", [
    (1100, 100, "10", 0), (1101, 100, "10%", 3), (1000, 103, "2,5", 3), (10, 1, "0", 0)])
def test_fail_over_gates_code_size_and_exits(sandbox, code, exits, limit, status):
    before = recording(sandbox, "a", {("code", "DFG"): (1000, 1), site("op", 1): 100})
    after = recording(sandbox, "b", {("code", "DFG"): (code, 1), site("op", 1): exits})
    assert sandbox.jittop("diff", "--fail-over", limit, before, after).returncode == status


def test_the_gate_does_not_pass_on_what_was_not_measured(sandbox):
    full = recording(sandbox, "full", {("code", "DFG"): (1000, 1), site("op", 1): 100})
    light = recording(sandbox, "light", {("code", "DFG"): (1000, 1)}, note="Not collected.")
    assert json.loads(sandbox.jittop("diff", "--format=json", light, full).stdout)["changes"] == []
    (sandbox.folder / "cut").write_bytes(full.read_bytes()[:-3])
    for other in (light, "cut", save(sandbox.folder / "empty")):
        assert sandbox.jittop("diff", "--fail-over=5", full, other).returncode == 1


@pytest.mark.parametrize("ending, cause", [(("_exit", 0), "without a last sample"),
                                           (("reset",), "reset its counters")])
def test_the_gate_does_not_pass_a_run_that_lost_its_counts(sandbox, ending, cause):
    sandbox.run([SCRIPTED_HOST, "quiet"], "--record=whole", input=script(("code_add", "DFG", 10)))
    less = sandbox.spawn([JITTOP, "run", "--interval=10ms", "--record=less", SCRIPTED_HOST,
                          "quiet"])
    less.stdin.write(script(("code_add", "DFG", 10)))
    less.stdin.flush()
    wait_for(lambda: "DFG" in sandbox.jittop("report", "less").stdout)
    less.communicate(line(*ending), timeout=60)
    for before, after, status in (("whole", "less", 1), ("less", "less", 0)):
        result = sandbox.jittop("diff", "--fail-over=5", before, after)
        assert result.returncode == status and cause in result.stderr
