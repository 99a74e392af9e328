"""luajit.py PREFIX [PROGRAM...]: what `run` costs LuaJIT."""
import subprocess
import sys
from typing import Optional

from hosts import JITTOP, PROGRAMS
from measure import ratio, show
from shared_cpu import side_by_side

ROUNDS = 5
TIME_LIMIT = 30  # seconds for one round, since Debian's LuaJIT miscompiles luacheck now and then
WORST_CASES = ["chunks", "aborts", "flushes", "allocations", "exits"]

# Each mode has its limit, if any. With --cpu=0 only the adapter is at work.
Limits = dict[str, Optional[float]]
WORST_LIMITS: Limits = {"run": 1.15, "run --exact": None}
LUACHECK_LIMITS: Limits = {"run": 1.15, "run --cpu=0": 1.10, "run --cpu=0 --light": 1.05}


def wrapper(mode: str) -> list[str]:
    return [JITTOP, *mode.split(), "--batch", "--"]


def check_that_luajit_is_watched() -> None:
    trial = subprocess.run([*wrapper("run --cpu=0"), "luajit", "-e", "for _ = 1, 100 do end"],
                           capture_output=True, text=True, check=False, timeout=TIME_LIMIT)
    if trial.returncode != 0 or "root trace" not in trial.stderr:
        sys.exit(f"jittop did not watch luajit:\n{trial.stderr}")


def compare(name: str, limits: Limits, *arguments: str) -> None:
    try:
        seconds = side_by_side(ROUNDS, ["timeout", str(TIME_LIMIT), "luajit", *arguments],
                               {mode: wrapper(mode) for mode in limits})
    except subprocess.CalledProcessError as failure:
        what = f"took over {TIME_LIMIT} s" if failure.returncode == 124 else "failed"
        show(f"LuaJIT, {name}: {' '.join(failure.cmd)} {what}", "", "", False)
        return
    for mode, limit in limits.items():
        cost = ratio(seconds[mode], seconds["alone"])
        show(f"LuaJIT, {name}: CPU, {mode}", cost, f"at most {limit:.2f}x" if limit else "",
             cost.mean <= limit if limit else None)


if __name__ == "__main__":
    check_that_luajit_is_watched()
    for program in sys.argv[2:] or [*WORST_CASES, "luacheck"]:
        if program == "luacheck":
            compare(program, LUACHECK_LIMITS, str(PROGRAMS / "luacheck.lua"))
        else:
            compare(f"only {program}", WORST_LIMITS, str(PROGRAMS / "luajit_worst.lua"), program)
