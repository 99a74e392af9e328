"""hotspot.py PREFIX: what attaching costs on a JVM with many methods and threads, beside JFR,
and how well the two agree on javac."""
import json
import subprocess
import sys
import time
from collections import defaultdict

from hosts import FOLDER, HERE, JITTOP, Stepper, cpu_nanoseconds, output, process_seconds, threads
from measure import TIME_LIMIT, show
from probe import await_sampler, megabytes, started

METHODS, THREADS, SECONDS = 50_000, 500, 8
JFR = ["-XX:StartFlightRecording=settings=profile", "-Xlog:jfr+startup=off"]
CROWD = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=compileonly,crowd.*::*", "-XX:CompileCommand=compileonly,*::checksum",
         "-XX:ReservedCodeCacheSize=240m", "shop.Crowd", METHODS, THREADS]
JAVAC = "com.sun.tools.javac.main.Main.compile"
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


def shares(stacks: list[tuple[set[str], float]]) -> dict[str, float]:
    """Each method's share of the stacks, with its callees."""
    amounts = defaultdict[str, float](float)
    for methods, amount in stacks:
        for method in methods:
            amounts[method] += amount
    whole = sum(amount for _, amount in stacks)
    return {method: amount / whole for method, amount in amounts.items()}


def agreement(class_path: str) -> None:
    """Both watch one run. JFR samples only threads in Java code, so the same states are taken."""
    flight, ours = FOLDER / "javac.jfr", FOLDER / "javac.json"
    subprocess.run([JITTOP, "run", "--format=json", "--output", ours, "--cpu", "499", "--", "java",
                    "-XX:StartFlightRecording=settings=none,+jdk.ExecutionSample#enabled=true,"
                    f"+jdk.ExecutionSample#period=2ms,filename={flight}",
                    "-XX:FlightRecorderOptions=stackdepth=512", "-cp", class_path,
                    "shop.Javac", "30"],
                   input=b"\n" * 12, stdout=subprocess.DEVNULL, cwd=FOLDER, check=True,
                   timeout=TIME_LIMIT)
    report = json.loads(ours.read_text())
    names = [frame["function"].split("(")[0] for frame in report["frames"]]
    main = [stack for stack in report["stacks"] if stack.get("thread") == "main"]
    reach = 1 - sum(stack["nanoseconds"] for stack in main if stack.get("truncated")) / sum(
        stack["nanoseconds"] for stack in main)
    show("HotSpot, javac, stacks that reach the root", f"{reach:.1%}", "at least 95%",
         reach >= 0.95)

    text = output("jfr", "print", "--stack-depth", 512, "--events", "jdk.ExecutionSample", flight)
    traces = [{line.split("(")[0].strip() for line in event.splitlines() if "line:" in line}
              for event in text.split("jdk.ExecutionSample")]
    theirs = shares([(methods, 1) for methods in traces if JAVAC in methods])
    stacks = [({names[number] for number in stack["frames"]}, stack["nanoseconds"])
              for stack in main if stack["state"] in ("compiled", "interpreted")]
    mine = shares([stack for stack in stacks if JAVAC in stack[0]])
    large = [method for method, share in theirs.items() if share > 0.1 and "$$Lambda" not in method]
    gap = max(abs(theirs[method] - mine.get(method, 0)) for method in large)
    show(f"HotSpot, javac, largest gap to JFR among {len(large)} methods over 10%",
         f"{100 * gap:.1f} points", "at most 5", gap <= 0.05)


if __name__ == "__main__":
    programs = compile_programs()
    agreement(programs)
    with Stepper("java", "-cp", programs, *CROWD) as crowd:
        watch(crowd)
        flight_recorder(crowd)
