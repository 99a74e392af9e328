"""hotspot.py PREFIX: what attaching costs on a JVM with many methods and threads, beside JFR."""
import json
import subprocess
import sys
import time

from hosts import FOLDER, HERE, JITTOP, Stepper, cpu_nanoseconds, output, process_seconds, threads
from measure import show
from probe import await_sampler, megabytes, started

METHODS, THREADS, SECONDS = 50_000, 500, 8
JFR = ["-XX:StartFlightRecording=settings=profile", "-Xlog:jfr+startup=off"]
CROWD = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=compileonly,crowd.*::*", "-XX:CompileCommand=compileonly,*::checksum",
         "-XX:ReservedCodeCacheSize=240m", "shop.Crowd", METHODS, THREADS]
WHAT = f"HotSpot, {METHODS:,} methods, {THREADS} threads"


def compile_programs() -> str:
    """Returns their class path."""
    output("javac", "-d", FOLDER, *(HERE.parent / "e2e" / "hotspot" / "shop").glob("*.java"))
    return str(FOLDER)


def await_sample(viewer: "subprocess.Popen[bytes]") -> None:
    recording = FOLDER / "recording"
    while not recording.exists() or b"\xa6sample" not in recording.read_bytes():
        if viewer.poll() is not None:
            sys.exit("jittop did not watch the JVM")
        time.sleep(0.005)


def watch(jvm: Stepper) -> None:
    began = time.monotonic()
    with started(JITTOP, "record", "--output", FOLDER / "recording", jvm.pid) as viewer:
        await_sample(viewer)
        first = time.monotonic() - began
        probe = await_sampler(viewer.pid)
        before = process_seconds(probe)
        time.sleep(SECONDS)
        share, peak = (process_seconds(probe) - before) / SECONDS, megabytes(probe)

    report = json.loads(output(JITTOP, "report", "--format=json", FOLDER / "recording"))
    methods = sum(row["count"] for row in report["tables"]["code"] if row["name"] == "C1")
    if methods < METHODS or len(threads(jvm.pid)) < THREADS:
        sys.exit(f"the JVM had only {methods} methods and {len(threads(jvm.pid))} threads")
    show(f"{WHAT}, first sample", f"{first:.2f} s", "at most 1 s", first <= 1)
    show(f"{WHAT}, probe's CPU", f"{share:.2%}", "under 2%", share < 0.02)
    show(f"{WHAT}, probe's memory", f"{peak:.1f} MB", "under 64 MB", peak < 64)


def flight_recorder(jvm: Stepper) -> None:
    def cost() -> int:
        return cpu_nanoseconds(*(task for task in threads(jvm.pid)
                                 if (task / "comm").read_text().startswith("JFR")))

    size, began = megabytes(jvm.pid, "VmRSS"), time.monotonic()
    output("jcmd", jvm.pid, "JFR.start", "settings=profile")
    first, before = time.monotonic() - began, cost()
    time.sleep(SECONDS)
    show(f"{WHAT}, JFR", f"{first:.2f} s, {(cost() - before) / 1e9 / SECONDS:.2%}, "
         f"{megabytes(jvm.pid, 'VmRSS') - size:.0f} MB")


if __name__ == "__main__":
    with Stepper("java", "-cp", compile_programs(), *CROWD) as crowd:
        watch(crowd)
        flight_recorder(crowd)
