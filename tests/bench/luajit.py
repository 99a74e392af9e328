"""luajit.py PREFIX: what watching LuaJIT costs, on luacheck and on nothing but exits."""
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import cpu_seconds, interleave, ratio, show

SOURCE = Path(__file__).resolve().parents[2]
DEMO = SOURCE / "agent" / "adapters" / "luajit" / "demo.lua"
STORM = SOURCE / "tests" / "e2e" / "luajit" / "storm.lua"
EXITS = 2_000_000
TARGETS = {"with exits": 1.10, "with --light": 1.05}


def compare(jittop: Path, rounds: int, command: list[str]) -> dict[str, list[float]]:
    """CPU seconds. Those of a watched run include the agent's threads and jittop itself."""
    run = [str(jittop), "run", "--batch"]
    trial = subprocess.run([*run, "--", *command], capture_output=True, text=True, check=False)
    if trial.returncode != 0 or "root trace" not in trial.stderr:
        sys.exit(f"jittop did not watch {' '.join(command)}:\n{trial.stderr}")
    return interleave(rounds, {
        "alone": partial(cpu_seconds, command),
        "with exits": partial(cpu_seconds, [*run, "--", *command]),
        "with --light": partial(cpu_seconds, [*run, "--light", "--", *command]),
    })


def main(prefix: Path) -> None:
    jittop = prefix / "bin" / "jittop"
    seconds = compare(jittop, 30, ["luajit", str(DEMO), "1"])
    for mode, target in TARGETS.items():
        cost = ratio(seconds[mode], seconds["alone"])
        show(f"LuaJIT on luacheck, CPU {mode}", cost, f"at most {target:.2f}x", cost.mean <= target)

    seconds = compare(jittop, 5, ["luajit", str(STORM), str(EXITS)])
    alone, watched = (statistics.median(seconds[mode]) * 1e9 / EXITS
                      for mode in ("with --light", "with exits"))
    show("LuaJIT, one exit", f"{watched:.0f} ns counted, {alone:.0f} ns not")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
