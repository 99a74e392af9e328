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
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from measure import cpu_seconds, interleave, ratio, show

ROUNDS = 8
HZ = 251

# Documents URI, then prints the CPU seconds of the process and of the agent's threads.
PROGRAM = """
require 'rdoc/rdoc'
RDoc::RDoc.new.document(['--quiet', '--force-output', '--output', ARGV[0],
                         "#{RbConfig::CONFIG['rubylibdir']}/uri"])
agent = Dir['/proc/self/task/*'].select { File.read("#{_1}/comm").start_with?('jittop') }
puts [Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID),
      agent.sum { File.read("#{_1}/schedstat").to_i } / 1e9].inspect
"""

PROFILER = f"""
trap(:PROF) {{ caller_locations(1, 1) }}
pid = $$
fork do
  sleep(1.0 / {HZ}) while Process.ppid == pid && Process.kill(:PROF, pid)
  exit!
end
at_exit {{ trap(:PROF, 'IGNORE') }}
"""
TIGHT = "def sum(i = 0, all = 0) = (all += (i += 1) & 7 while i < 1000); 30_000.times { sum }"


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


def sampled(jittop: Path, ruby: str, folder: Path) -> None:
    """Ruby comes with no profiler. Its profilers take a backtrace at each signal, as PROFILER does.

    The viewer finds no adapter to load, so the probe alone is at work, as after attaching."""
    probe = [str(jittop), "run", "--batch", "--output=/dev/null", "--", "env", "-u", "RUBYOPT"]
    perf = ["perf", "record", "--quiet", "--event=cpu-clock:u", f"--freq={HZ}",
            "--call-graph=dwarf", "--no-buildid", "--no-bpf-event", "--output=perf.data"]
    yjit = [ruby, "--yjit"]
    profiled = [*yjit, "-e", PROFILER]
    times = interleave(ROUNDS, {"alone": lambda: document([], yjit, folder)[0],
                                "the probe": lambda: document(probe, yjit, folder)[0],
                                "perf record": lambda: document(perf, yjit, folder)[0],
                                "backtraces": lambda: document([], profiled, folder)[0]})
    alone = times.pop("alone")
    for name, each in times.items():
        show(f"YJIT: Ruby's CPU under {name}", ratio(each, alone))


def stats_mode(ruby: str, folder: Path) -> None:
    if not accepts(ruby, ["--yjit-stats=quiet"]):
        return
    options = {"plain": "--yjit", "stats": "--yjit-stats=quiet"}
    workloads: dict[str, Callable[[str], float]] = {
        "RDoc": lambda option: document([], [ruby, option], folder)[0],
        "a tight loop": lambda option: cpu_seconds([ruby, option, "--disable-gems", "-e", TIGHT])}
    for name, work in workloads.items():
        times = interleave(ROUNDS, {key: partial(work, option) for key, option in options.items()})
        show(f"YJIT's stats mode on {name}: CPU", ratio(times["stats"], times["plain"]))


def main(prefix: Path) -> None:
    paths = [shutil.which("ruby"), *os.environ.get("JITTOP_TEST_RUBIES", "").split(":")]
    rubies = [path for path in paths if path and accepts(path, ["--yjit"])]
    if not rubies:
        print("Ruby with YJIT is not installed; skipped")
        return
    ruby = max(rubies, key=version)
    print(f"Ruby {'.'.join(map(str, version(ruby)))} on RDoc, a viewer attached")
    modes = [Mode("YJIT, --light", ["--yjit"], ["--light", "--cpu=0"]),
             Mode("YJIT stats at 10 Hz", ["--yjit-stats=quiet"], ["--interval=100ms", "--cpu=0"]),
             Mode("ZJIT stats", ["--zjit-stats-quiet"], ["--cpu=0"])]
    with tempfile.TemporaryDirectory() as folder:
        for mode in modes:
            if accepts(ruby, mode.options):
                compare(prefix / "bin" / "jittop", ruby, mode, Path(folder))
        sampled(prefix / "bin" / "jittop", ruby, Path(folder))
        stats_mode(ruby, Path(folder))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
