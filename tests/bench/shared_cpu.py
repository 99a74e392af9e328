"""Compares programs that run at the same time on one CPU.

On a virtual machine, the speed of a CPU drifts by a quarter within seconds, which hides a cost of
1% from runs that take turns. Programs that share one CPU change places every few milliseconds, so
the drift hits all of them alike. Whatever watches them runs on the other CPUs.
"""
import contextlib
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Callable, Iterator, Mapping, Sequence

from measure import TIME_LIMIT, HostFailure

CPUS = os.sched_getaffinity(0)
SHARED = min(CPUS)
PIN = ["taskset", "--cpu-list", str(SHARED)]


@contextlib.contextmanager
def others_kept_off() -> Iterator[None]:
    """Keeps this process, and whatever it starts without PIN, off the shared CPU."""
    os.sched_setaffinity(0, CPUS - {SHARED})
    try:
        yield
    finally:
        os.sched_setaffinity(0, CPUS)


def together(work: Sequence[Callable[[], float]]) -> list[float]:
    with ThreadPoolExecutor(len(work)) as pool:
        return [future.result() for future in [pool.submit(each) for each in work]]


def host_seconds(wrapper: Sequence[str], host: Sequence[str]) -> float:
    """The CPU time of the host, without that of the wrapper that starts it."""
    timed = ["bash", "-c", '"$@" >/dev/null && times', "bash", "timeout", str(TIME_LIMIT), *PIN,
             *host]
    with subprocess.Popen([*wrapper, *timed], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        output = process.communicate()[0]
    if process.returncode:
        raise HostFailure(process, f"failed, or took over {TIME_LIMIT} s")
    times = output.splitlines()[-1]
    return sum(60 * int(minutes) + float(seconds)
               for minutes, seconds in re.findall(r"(\d+)m([\d.]+)s", times))


def side_by_side(rounds: int, host: Sequence[str],
                 wrappers: Mapping[str, Sequence[str]]) -> dict[str, list[float]]:
    """Each round runs the host once alone and once under each wrapper, all at the same time."""
    cases: dict[str, Sequence[str]] = {"alone": [], **wrappers}
    work = [partial(host_seconds, wrapper, host) for wrapper in cases.values()]
    with others_kept_off():
        results = [together(work) for _ in range(rounds)]
    return {name: [each[at] for each in results] for at, name in enumerate(cases)}
