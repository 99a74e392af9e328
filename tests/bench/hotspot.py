"""hotspot.py PREFIX: what watching a JVM costs, beside JFR, on javac and at scale."""
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import interleave, ratio, show

PROGRAMS = Path(__file__).resolve().parents[1] / "e2e" / "hotspot" / "shop"
METHODS, THREADS = 50_000, 500
ROUNDS, WATCHED_SECONDS = 24, 8
JFR = ["-XX:StartFlightRecording=settings=profile", "-Xlog:jfr+startup=off"]
PIPE = subprocess.PIPE


def cpu_seconds(pid: int) -> float:
    """Of all threads, also those that have ended, by the process's CPU clock."""
    return time.clock_gettime(~pid << 3 | 2)


def probe_of(viewer: int) -> int:
    children = Path(f"/proc/{viewer}/task/{viewer}/children")
    while not (pids := children.read_text().split()):
        time.sleep(0.01)
    return int(pids[0])


class Jvm:
    """A program of tests/e2e/hotspot, which prints a line and waits for one after each step."""

    def __init__(self, folder: Path, arguments: list[str]) -> None:
        self.process = subprocess.Popen(["java", "-cp", str(folder), *arguments], cwd=folder,
                                        stdin=PIPE, stdout=PIPE, text=True, bufsize=1)
        assert self.process.stdout
        self.process.stdout.readline()

    def step(self) -> float:
        """Lets it take a step, and returns the CPU seconds of that."""
        assert self.process.stdin and self.process.stdout
        before = cpu_seconds(self.process.pid)
        self.process.stdin.write("\n")
        self.process.stdout.readline()
        return cpu_seconds(self.process.pid) - before

    def close(self) -> None:
        self.process.communicate()


def record(jittop: Path, jvm: Jvm, folder: Path) -> "subprocess.Popen[bytes]":
    """Returns once the first sample has been recorded."""
    output = folder / "watched.jittop"
    output.unlink(missing_ok=True)
    viewer = subprocess.Popen([str(jittop), "record", "--output", str(output),
                               str(jvm.process.pid)], stderr=subprocess.DEVNULL)
    while not output.exists() or b"\xa6sample" not in output.read_bytes():
        if viewer.poll() is not None:
            sys.exit("jittop did not watch the JVM")
        time.sleep(0.005)
    return viewer


def compile_watched(jittop: Path, jvm: Jvm, folder: Path) -> float:
    viewer = record(jittop, jvm, folder)
    seconds = jvm.step()
    viewer.terminate()
    viewer.wait()
    return seconds


def javac(jittop: Path, folder: Path) -> None:
    """Two JVMs differ by more than is to be measured, so one is watched and left alone in turn."""
    command = ["shop.Javac", "20"]
    jvm, recorded = Jvm(folder, command), Jvm(folder, [*JFR, *command])
    for _ in range(6):
        jvm.step()
        recorded.step()
    seconds = interleave(ROUNDS, {"alone": jvm.step, "JFR": recorded.step,
                                  "jittop": partial(compile_watched, jittop, jvm, folder)})
    jvm.close()
    recorded.close()
    cost = ratio(seconds["jittop"], seconds["alone"])
    show("HotSpot on javac, CPU when watched", cost, "at most 1.01x", cost.mean <= 1.01)
    show("HotSpot on javac, CPU with JFR", ratio(seconds["JFR"], seconds["alone"]))


def at_scale(jittop: Path, folder: Path) -> None:
    jvm = Jvm(folder, ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                       "-XX:CompileCommand=compileonly,crowd.*::*",
                       "-XX:CompileCommand=compileonly,*::checksum",
                       "-XX:ReservedCodeCacheSize=240m", "shop.Crowd", str(METHODS), str(THREADS)])
    began = time.monotonic()
    viewer = record(jittop, jvm, folder)
    first = time.monotonic() - began
    probe = probe_of(viewer.pid)
    before = cpu_seconds(probe)
    time.sleep(WATCHED_SECONDS)
    share = (cpu_seconds(probe) - before) / WATCHED_SECONDS
    peak = int(Path(f"/proc/{probe}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    threads = len(os.listdir(f"/proc/{jvm.process.pid}/task"))
    viewer.terminate()
    viewer.wait()
    jvm.close()

    report = json.loads(subprocess.check_output(
        [str(jittop), "report", "--format", "json", str(folder / "watched.jittop")]))
    methods = sum(row["count"] for row in report["tables"]["code"] if row["name"] == "C1")
    if methods < METHODS or threads < THREADS:
        sys.exit(f"the JVM had only {methods} compiled methods and {threads} threads")
    what = f"HotSpot, {METHODS:,} methods, {THREADS} threads"
    show(f"{what}, first sample", f"{first:.2f} s", "at most 1 s", first <= 1)
    show(f"{what}, probe's CPU", f"{share:.2%}", "under 2%", share < 0.02)
    show(f"{what}, probe's memory", f"{peak:.1f} MB", "under 64 MB", peak < 64)


def main(prefix: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        subprocess.run(["javac", "-d", name, *map(str, PROGRAMS.glob("*.java"))], check=True)
        at_scale(prefix / "bin" / "jittop", Path(name))
        javac(prefix / "bin" / "jittop", Path(name))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
