"""What the tests of JavaScriptCore share."""
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import BUILD, LIBDIR, SOURCE, sanitizer_preload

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
    path = SOURCE / "tests" / "bench" / "programs" / "javascriptcore_typescript.js"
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


class Profile:
    """What JavaScriptCore's profiler wrote, in the terms of a report."""

    def __init__(self, *paths):
        self.exits, self.compilations, self.recompilations = Counter(), Counter(), Counter()
        for path in paths:
            self.add(json.loads(path.read_bytes()))

    def add(self, database):
        functions = {entry["bytecodesID"]: entry for entry in database["bytecodes"]}
        names = {key: f"{entry['inferredName'] or '<anonymous>'}#{entry['hash']}"
                 for key, entry in functions.items()}
        optimised = set()
        for compilation in database["compilations"]:
            function = compilation["bytecodesID"]
            tier = compilation["compilationKind"].replace("ForOSREntry", "")
            self.compilations[tier] += 1
            if tier == "DFG":
                self.recompilations[names[function]] += function in optimised
                optimised.add(function)
            for site in compilation["osrExits"]:
                stack = [(frame["bytecodesID"], frame["bytecodeIndex"]) for frame in site["origin"]]
                opcode = next(entry["opcode"] for entry in functions[stack[-1][0]]["bytecode"]
                              if entry["bytecodeIndex"] == stack[-1][1])
                origin = " <- ".join(f"{names[key]} bc#{index}" for key, index in reversed(stack))
                self.exits[origin, site["exitKind"], opcode, names[function], stack[0][1], tier,
                           site["id"], site["isWatchpoint"]] += site["count"]
        self.recompilations = +self.recompilations


def exits(report):
    """The profiler leaves out checkpoints within an instruction, and addresses."""
    found = Counter()
    for row in report["tables"]["exits"]:
        found[re.sub(r"(bc#\d+)cp#\d+", r"\1", row["origin"]), row["reason"], row["opcode"],
              row["function"], row["bytecode"], row["tier"], row["id"],
              row["watchpoint"]] += row["count"]
    return found
