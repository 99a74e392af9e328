"""ruby.py PREFIX: what `run` costs Ruby, and how right its stacks are.

It measures the newest Ruby among the one on PATH and those in JITTOP_TEST_RUBIES.
"""
import json
import os
import statistics
import subprocess
from functools import partial
from typing import NamedTuple, Sequence

from hosts import FOLDER, JITTOP, PROGRAMS, output
from measure import cpu_seconds, interleave, ratio, show
from ruby_stacks import measure_stacks
from shared_cpu import side_by_side

ROUNDS = 8
RDOC = [str(PROGRAMS / "rdoc.rb")]
TIGHT = ["--disable-gems", "-e",
         "def sum(i = 0, all = 0) = (all += (i += 1) & 7 while i < 1000); 30_000.times { sum }"]


class Mode(NamedTuple):
    name: str
    option: str
    flags: Sequence[str]


MODES = [Mode("YJIT", "--yjit", []),
         Mode("YJIT stats at 10 Hz", "--yjit-stats=quiet", ["--interval=100ms"]),
         Mode("ZJIT stats", "--zjit-stats-quiet", [])]


def newest_ruby() -> str:
    def version(ruby: str) -> list[int]:
        return [int(part) for part in output(ruby, "-e", "print RUBY_VERSION").split(".")]

    return max(["ruby", *filter(None, os.environ.get("JITTOP_TEST_RUBIES", "").split(":"))],
               key=version)


def accepts(ruby: str, option: str) -> bool:
    result = subprocess.run([ruby, option, "-e", ""], capture_output=True, check=False)
    return result.returncode == 0 and not result.stderr


def adapters_share(run: Sequence[str], host: Sequence[str]) -> float:
    result = subprocess.run([*run, *host], stdin=subprocess.DEVNULL, capture_output=True,
                            check=True)
    process, agent = json.loads(result.stdout)
    counters = json.loads((FOLDER / "report").read_text())["tables"]["counters"]
    sampling = next(row["value"] for row in counters if row["name"] == "jittop_sampling_ns")
    return float((agent + sampling / 1e9) / process)


def compare(ruby: str, mode: Mode) -> None:
    run = [JITTOP, "run", "--batch", "--cpu=0", "--format=json",
           f"--output={FOLDER}/report", *mode.flags, "--"]
    host = [ruby, mode.option, *RDOC]
    share = statistics.median(adapters_share(run, host) for _ in range(3))
    show(f"{mode.name}: sampling and the agent's threads", f"{share:.2%} of CPU", "at most 2%",
         share <= 0.02)
    times = side_by_side(ROUNDS, host, {"run": run})
    show(f"{mode.name}: CPU against no jittop", ratio(times["run"], times["alone"]))


def stats_mode(ruby: str) -> None:
    for name, program in {"RDoc": RDOC, "a tight loop": TIGHT}.items():
        times = interleave(ROUNDS, {option: partial(cpu_seconds, [ruby, option, *program])
                                    for option in ("--yjit", "--yjit-stats=quiet")})
        show(f"YJIT's stats mode on {name}: CPU",
             ratio(times["--yjit-stats=quiet"], times["--yjit"]))


def main(ruby: str) -> None:
    print(output(ruby, "-e", "print RUBY_DESCRIPTION"))
    for mode in MODES:
        if accepts(ruby, mode.option):
            compare(ruby, mode)
    if accepts(ruby, "--yjit-stats=quiet"):
        stats_mode(ruby)
    measure_stacks(ruby)


if __name__ == "__main__":
    main(newest_ruby())
