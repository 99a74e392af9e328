"""What the tests of JavaScriptCore share."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import BUILD, JITTOP, LIBDIR, SOURCE, sanitizer_preload, wait_for

SCRIPTS = Path(__file__).parent
ADAPTER = LIBDIR / "jittop" / "javascriptcore"
# It compiles on the script's thread, so that what is compiled does not depend on the scheduler.
IN_STEP = "--useConcurrentJIT=0"


def embedder_path():
    path = BUILD / "tests" / "javascriptcore_embedder"
    if not path.exists():
        pytest.skip("JavaScriptCore's headers are not installed")
    return path


def typescript_path():
    path = SOURCE / "tests" / "bench" / "javascriptcore_typescript.js"
    if not all(Path(needed).exists() for needed in re.findall(r'"(/usr/.*?)"', path.read_text())):
        pytest.skip("node-typescript and libjs-jquery are not installed")
    return path


def stock(*command, loader=ADAPTER / "loader.so", **variables):
    """A command with more variables, and with what a sanitized build of the adapter needs."""
    variables.update(sanitizer_preload())
    variables["LD_PRELOAD"] = f"{loader} {variables.get('LD_PRELOAD', '')}"
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *command]


def watch(sandbox, command, *flags):
    """The report on a command that succeeds and says nothing on standard error, and its output."""
    result = sandbox.run(command, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    (report,) = result.reports
    assert report["complete"]
    return report, result.stdout


def notes(report, table):
    return " ".join(note["text"] for note in report["notes"] if note.get("table") == table)


def library_of(program):
    linked = subprocess.check_output(["ldd", program], text=True)
    return Path(re.search(r"libjavascriptcore\S+ => (\S+)", linked)[1])


def altered_copy(path, folder, old, new):
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    (folder / path.name).write_bytes(content.replace(old, new))


def link_buffer_stats(text):
    lines = re.findall(r"^ +(\w+): (\d+)(?:.* count (\d+))?", text, re.MULTILINE)
    return {name: (int(size), int(count or 0)) for name, size, count in lines if name != "Total"}


def lines_marked(path, word):
    """The numbers of the lines that end in a comment with this word."""
    lines = path.read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}")]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def attach(sandbox, command, seconds=0.6):
    """The report on so much of a program's CPU time, from when it has printed a line, and that
    line. A share is judged only after half a second."""
    host = sandbox.spawn(command)
    said = host.stdout.readline()
    assert said, host.stderr.read()
    recording = sandbox.folder / f"{host.pid}.jittop"
    recorder = sandbox.spawn([JITTOP, "record", "--interval", "100ms", "--cpu", "997",
                              "--output", recording, host.pid])
    wait_for(lambda: recording.exists() and b"jittop.cpu" in recording.read_bytes())
    began = cpu_seconds(host.pid)
    wait_for(lambda: cpu_seconds(host.pid) - began >= seconds)
    recorder.terminate()
    recorder.wait()
    host.kill()
    return sandbox.report(recording), said
