"""Attaches to a program that runs until it is killed, and finds the lines that it marks."""
import json
import os
from pathlib import Path

from support import JITTOP, wait_for, without_delays


def lines_marked(path, word):
    """The numbers of the lines that end in a comment with this word."""
    lines = path.read_text().splitlines()
    marks = f"// {word}", f"# {word}"
    found = [number for number, line in enumerate(lines, 1) if line.endswith(marks)]
    assert found, f"{path} has no line marked {word}"
    return found


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def attach(sandbox, command, seconds=0.6, until=None):
    """The report on so much of a program's CPU time, from when it has printed a line, and that
    line. A share is judged only after half a second. With `until`, it goes on until that is true
    of the report. The recording is PID.jittop in the sandbox."""
    host = sandbox.spawn(command)
    said = host.stdout.readline()
    assert said, host.stderr.read()
    recording = sandbox.folder / f"{host.pid}.jittop"
    recorder = sandbox.spawn([JITTOP, "record", "--interval", "100ms", "--cpu", "997",
                              "--output", recording, host.pid])

    def report_on(pid):
        lines = sandbox.jittop("report", "--format", "json", recording).stdout.splitlines()
        return next(without_delays(each) for each in map(json.loads, lines) if each["pid"] == pid)

    wait_for(lambda: recording.exists() and b"jittop.cpu" in recording.read_bytes())
    began = cpu_seconds(host.pid)
    wait_for(lambda: cpu_seconds(host.pid) - began >= seconds)
    if until:
        wait_for(lambda: until(report_on(host.pid)),
                 lambda: sandbox.jittop("report", recording).stdout)
    recorder.terminate()
    recorder.wait()
    host.kill()
    return report_on(host.pid), said
