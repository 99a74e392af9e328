"""What watching costs Ruby on RDoc. Usage: ruby.py PREFIX

It measures the newest Ruby among the one on PATH and those in JITTOP_TEST_RUBIES.
"""
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, Sequence

from measure import interleave, ratio, show

ROUNDS = 5

# Documents net/http, then prints the CPU seconds of the process and of the agent's threads.
PROGRAM = """
require 'rdoc/rdoc'
RDoc::RDoc.new.document(['--quiet', '--force-output', '--output', ARGV[0],
                         "#{RbConfig::CONFIG['rubylibdir']}/net"])
agent = Dir['/proc/self/task/*'].select { File.read("#{_1}/comm").start_with?('jittop') }
puts [Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID),
      agent.sum { File.read("#{_1}/schedstat").to_i } / 1e9].inspect
"""


class Mode(NamedTuple):
    name: str
    options: Sequence[str]
    flags: Sequence[str]


def version(ruby: str) -> tuple[int, ...]:
    text = subprocess.check_output([ruby, "-e", "print RUBY_VERSION"], text=True)
    return tuple(map(int, text.split(".")))


def accepts(ruby: str, options: Sequence[str]) -> bool:
    result = subprocess.run([ruby, *options, "-e", ""], capture_output=True, check=False)
    return result.returncode == 0 and not result.stderr


def document(viewer: Sequence[str], ruby: Sequence[str], folder: Path) -> list[float]:
    shutil.rmtree(folder / "html", ignore_errors=True)
    output = subprocess.run([*viewer, *ruby, "-e", PROGRAM, str(folder / "html")], cwd=folder,
                            capture_output=True, text=True, check=True).stdout
    seconds: list[float] = json.loads(output.splitlines()[-1])
    return seconds


def compare(jittop: Path, ruby: str, mode: Mode, folder: Path) -> None:
    report = folder / "report.json"
    viewer = [str(jittop), "run", "--batch", "--format", "json", "--output", str(report),
              *mode.flags, "--"]
    shares: list[float] = []

    def watched() -> float:
        report.unlink(missing_ok=True)
        process, agent = document(viewer, [ruby, *mode.options], folder)
        counters = json.loads(report.read_text())["tables"]["counters"]
        sampling = next(row["value"] for row in counters if row["name"] == "jittop_sampling_ns")
        shares.append((agent + sampling / 1e9) / process)
        return process

    times = interleave(ROUNDS, {"watched": watched,
                                "alone": lambda: document([], [ruby, *mode.options], folder)[0]})
    share = statistics.median(shares)
    show(f"{mode.name}: sampling and the agent's threads", f"{share:.2%} of CPU", "at most 2%",
         share <= 0.02)
    show(f"{mode.name}: CPU against no jittop", ratio(times["watched"], times["alone"]))


def main(prefix: Path) -> None:
    paths = [shutil.which("ruby"), *os.environ.get("JITTOP_TEST_RUBIES", "").split(":")]
    rubies = [path for path in paths if path and accepts(path, ["--yjit"])]
    if not rubies:
        print("Ruby with YJIT is not installed; skipped")
        return
    ruby = max(rubies, key=version)
    print(f"Ruby {'.'.join(map(str, version(ruby)))} on RDoc, a viewer attached")
    modes = [Mode("YJIT, --light", ["--yjit"], ["--light"]),
             Mode("YJIT stats", ["--yjit-stats=quiet"], []),
             Mode("YJIT stats at 10 Hz", ["--yjit-stats=quiet"], ["--interval", "100ms"]),
             Mode("ZJIT stats", ["--zjit-stats-quiet"], [])]
    with tempfile.TemporaryDirectory() as folder:
        for mode in modes:
            if accepts(ruby, mode.options):
                compare(prefix / "bin" / "jittop", ruby, mode, Path(folder))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
