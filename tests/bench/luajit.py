"""luajit.py PREFIX: what `run` costs LuaJIT."""
import statistics
import subprocess
import sys

from hosts import HERE, JITTOP, PROGRAMS
from measure import ratio, show
from shared_cpu import side_by_side

EXITS = 2_000_000
# The targets are for the adapter alone.
MODES = {"run --cpu=0": 1.10, "run --cpu=0 --light": 1.05, "run": None, "run --light": None}
WRAPPERS = {mode: [JITTOP, *mode.split(), "--batch", "--"] for mode in MODES}


def compare(rounds: int, command: list[str]) -> dict[str, list[float]]:
    trial = subprocess.run([*WRAPPERS["run"], *command], stdin=subprocess.DEVNULL,
                           capture_output=True, text=True, check=False)
    if trial.returncode != 0 or "root trace" not in trial.stderr:
        sys.exit(f"jittop did not watch {' '.join(command)}:\n{trial.stderr}")
    return side_by_side(rounds, command, WRAPPERS)


def luacheck() -> None:
    seconds = compare(15, ["luajit", str(PROGRAMS / "luacheck.lua")])
    for mode, limit in MODES.items():
        cost = ratio(seconds[mode], seconds["alone"])
        show(f"LuaJIT, luacheck: CPU, {mode}", cost, f"at most {limit:.2f}x" if limit else "",
             cost.mean <= limit if limit else None)


def storm() -> None:
    seconds = compare(5, ["luajit", str(HERE.parent / "e2e" / "luajit" / "storm.lua"), str(EXITS)])
    alone, watched = (statistics.median(seconds[mode]) * 1e9 / EXITS
                      for mode in ("alone", "run --cpu=0"))
    show("LuaJIT, one exit", f"{watched:.0f} ns counted, {alone:.0f} ns not")


if __name__ == "__main__":
    luacheck()
    storm()
