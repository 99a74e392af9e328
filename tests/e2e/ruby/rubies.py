"""The Rubies under test: the one on PATH, and those that JITTOP_TEST_RUBIES lists."""
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from probing import Probe
from support import LIBDIR, by_name, sanitizer_preload

PROGRAMS = Path(__file__).parent
ADAPTER = LIBDIR / "jittop" / "ruby"
ENV = sanitizer_preload()
if ENV:  # Ruby gives each thread a signal stack, which the sanitizer would take for its own.
    ENV["LSAN_OPTIONS"] += ":use_sigaltstack=0"


class Ruby(NamedTuple):
    path: str
    release: tuple
    jits: list
    options: tuple = ()

    def __str__(self):
        return "".join([".".join(map(str, self.release)), *self.options])

    def plus(self, *options):
        return self._replace(options=self.options + options)

    def command(self, program, *arguments, gems=False):
        """`program` is a file of this folder, or else code. RubyGems takes most of Ruby's start."""
        what = [PROGRAMS / program] if program.endswith(".rb") else ["-e", program]
        gems = [] if gems else ["--disable-gems"]
        return [self.path, *self.options, *gems, f"-I{PROGRAMS}", *what, *arguments]


def inspect(path):
    code = "puts RUBY_VERSION, RubyVM.constants & %i[YJIT ZJIT]"
    version, *jits = subprocess.check_output([path, "-e", code], text=True).split()
    return Ruby(path, tuple(int(part) for part in version.split(".")[:2]), jits)


PATHS = [shutil.which("ruby"), *os.environ.get("JITTOP_TEST_RUBIES", "").split(":")]
ALL = [ruby for ruby in map(inspect, dict.fromkeys(filter(None, PATHS))) if ruby.release >= (3, 1)]
STOCK = [ruby for ruby in ALL if "YJIT" in ruby.jits]

# Ruby 3.1 is slow to start because it fills all 256 MB of its code memory.
YJIT = [ruby.plus("--yjit-exec-mem-size=8") if ruby.release == (3, 1) else ruby for ruby in STOCK]
OLDEST_AND_NEWEST = sorted(YJIT, key=lambda ruby: ruby.release)[::max(1, len(YJIT) - 1)]
ZJIT = [ruby for ruby in ALL if "ZJIT" in ruby.jits]


def since(*release):
    return [ruby for ruby in YJIT if ruby.release >= release]


# These turn a JIT on without jittop's help.
WITH_YJIT = [ruby if ruby.options else ruby.plus("--yjit") for ruby in YJIT]
WITH_ZJIT = [ruby.plus("--zjit") for ruby in ZJIT]
WITH_JIT = WITH_YJIT + WITH_ZJIT
NEWEST = sorted(WITH_YJIT, key=lambda ruby: ruby.release)[-1:]

# Each of these counts exits.
YJIT_STATS = [ruby.plus("--yjit-stats=quiet") for ruby in since(3, 3)]
ZJIT_STATS = [ruby.plus("--zjit-stats-quiet") for ruby in ZJIT]
COUNTING = YJIT_STATS + ZJIT_STATS
EACH_JIT_COUNTING = YJIT_STATS[-1:] + ZJIT_STATS


def each(rubies):
    """Runs a test once for each Ruby; pytest skips it if there is none."""
    return pytest.mark.parametrize("ruby", rubies, ids=str)


def run(sandbox, command, *flags, env=None):
    """`jittop run` of a command that must succeed without a word on standard error."""
    result = sandbox.run(command, *flags, env={**ENV, **(env or {})})
    assert (result.returncode, result.stderr) == (0, ""), result
    return result


def run_exact(sandbox, command, env=None):
    """`jittop run --exact`, which says in one line what that costs."""
    result = sandbox.run(command, "--exact", env={**ENV, **(env or {})})
    assert (result.returncode, result.stderr.count("\n")) == (0, 1), result
    return result


def adapter_env(sandbox, *flags):
    """The variables of `jittop env`, with a sanitizer's runtime first among what is preloaded."""
    env = sandbox.adapter_env(*flags)
    return {**env, **ENV,
            "LD_PRELOAD": f"{ENV.get('LD_PRELOAD', '')} {env.get('LD_PRELOAD', '')}"}


def start(sandbox, command, *flags, env=None):
    """Starts a program with the variables of `jittop env`, and waits for its first line."""
    variables = adapter_env(sandbox, *flags)
    preload = f"{variables['LD_PRELOAD']} {(env or {}).get('LD_PRELOAD', '')}"
    process = sandbox.spawn(command, env={**variables, **(env or {}), "LD_PRELOAD": preload})
    assert process.stdout.readline(), process.stderr.read()
    return process


def probed(sandbox, command, env=None):
    """Starts a program, and once it has printed a line, a probe that has taken its first sample."""
    host = sandbox.spawn(command, env)
    assert host.stdout.readline(), host.stderr.read()
    probe = Probe(sandbox, host.pid, interval=20)
    probe.until(lambda: True)
    return host, probe


def catch_up(probe):
    """Reads until the probe has taken all samples of the past, and then told their time."""
    now = time.monotonic_ns()
    for _ in range(2):
        while probe.sample()["time"] < now:
            continue


def go_on(host, line=""):
    print(line, file=host.stdin, flush=True)


def tier_of(ruby):
    return "ZJIT" if "--zjit" in ruby.options else "YJIT" if ruby.options else "interpreter"


def with_library(sandbox, ruby, make_copy):
    """The variables that make a Ruby load a changed copy of its library."""
    linked = subprocess.check_output(["ldd", ruby.path], text=True)
    library = Path(re.search(r"libruby\S+ => (\S+)", linked)[1])
    make_copy(library, sandbox.folder / library.name)
    load_path = subprocess.check_output([ruby.path, "-e", "print $:.join(':')"], text=True)
    return {"LD_PRELOAD": str(sandbox.folder / library.name), "RUBYLIB": load_path}


def without_symbols(sandbox, ruby):
    """Distributions ship Ruby so."""
    return with_library(sandbox, ruby, lambda library, copy: subprocess.run(
        ["strip", "-o", copy, library], check=True))


def own_stats(sandbox):
    """What workload.rb's save_stats wrote."""
    code = "puts Marshal.load(File.binread('stats')).to_json(allow_nan: true)"
    command = [ALL[0].path, "--disable-gems", "-rjson", "-e", code]
    return json.loads(sandbox.execute(command).stdout)


def counters(report):
    return by_name(report, "counters", "value")


def exits(report):
    return {row["opcode"]: row["count"] for row in report["tables"]["exits"] if "opcode" in row}


def notes(report, table=None):
    return " ".join(note["text"] for note in report["notes"] if note.get("table") == table)


def findings(report):
    return {finding["id"]: finding for finding in report["findings"]}
