"""luajit.py PREFIX: what `run` costs LuaJIT."""
import subprocess
import sys

from hosts import JITTOP, PROGRAMS
from measure import ratio, show
from shared_cpu import side_by_side

# The targets are for the adapter alone.
MODES = {"run --cpu=0": 1.10, "run --cpu=0 --light": 1.05, "run": None, "run --light": None}
WORST_CASES = ["chunks", "aborts", "flushes", "allocations", "exits"]
WORST_LIMIT = 1.15
TIME_LIMIT = 120


def compare(rounds: int, modes: list[str], *arguments: str) -> dict[str, list[float]]:
    """Debian's LuaJIT miscompiles luacheck now and then, and may loop for ever."""
    command = ["timeout", str(TIME_LIMIT), "luajit", *arguments]
    wrappers = {mode: [JITTOP, *mode.split(), "--batch", "--"] for mode in modes}
    trial = subprocess.run([*wrappers["run"], *command], stdin=subprocess.DEVNULL,
                           capture_output=True, text=True, check=False)
    if trial.returncode != 0 or "root trace" not in trial.stderr:
        sys.exit(f"jittop did not watch {' '.join(command)}:\n{trial.stderr}")
    try:
        return side_by_side(rounds, command, wrappers)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"luajit {' '.join(arguments)} failed or took over {TIME_LIMIT} s, with status "
                 f"{failure.returncode}:\n{failure.stderr}")


def luacheck() -> None:
    seconds = compare(15, list(MODES), str(PROGRAMS / "luacheck.lua"))
    for mode, limit in MODES.items():
        cost = ratio(seconds[mode], seconds["alone"])
        show(f"LuaJIT, luacheck: CPU, {mode}", cost, f"at most {limit:.2f}x" if limit else "",
             cost.mean <= limit if limit else None)


def worst_cases() -> None:
    for kind in WORST_CASES:
        seconds = compare(5, ["run", "run --exact"], str(PROGRAMS / "luajit_worst.lua"), kind)
        cost = ratio(seconds["run"], seconds["alone"])
        show(f"LuaJIT, only {kind}: CPU, run", cost, f"at most {WORST_LIMIT:.2f}x",
             cost.mean <= WORST_LIMIT)
        show(f"LuaJIT, only {kind}: CPU, run --exact",
             ratio(seconds["run --exact"], seconds["alone"]))


if __name__ == "__main__":
    luacheck()
    worst_cases()
