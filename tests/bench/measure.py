"""What the benchmarks share: interleaved runs, ratios with confidence intervals, result lines."""
import contextlib
import math
import os
import statistics
import subprocess
import threading
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Optional, Sequence

# Student's t for a two-sided 95% interval, by degrees of freedom.
STUDENT = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 7: 2.36, 9: 2.26, 14: 2.14, 29: 2.05}
TIME_LIMIT = 120  # seconds for one round of one host


class HostFailure(SystemExit):
    def __init__(self, host: "subprocess.Popen[Any]", what: str) -> None:
        super().__init__(f"{host.args!r} {what}")


@contextlib.contextmanager
def time_limit(host: "subprocess.Popen[Any]", seconds: float = TIME_LIMIT) -> Iterator[None]:
    """Kills a host that takes too long, which ends whatever waits for it."""
    is_over = threading.Event()

    def end() -> None:
        is_over.set()
        host.kill()

    timer = threading.Timer(seconds, end)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if is_over.is_set():
            raise HostFailure(host, f"took over {seconds:g} s")


class Ratio(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3f}x (95%: {self.low:.3f} to {self.high:.3f})"


def interleave(rounds: int, cases: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Runs every case once a round, in rotating order, so that drift hits all of them alike."""
    names = list(cases)
    results: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names):] + names[:turn % len(names)]:
            results[name].append(cases[name]())
    return results


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> Ratio:
    """The geometric mean of the ratios within each round."""
    logs = [math.log(a / b) for a, b in zip(ours, theirs)]
    student = STUDENT[max(freedom for freedom in STUDENT if freedom < len(logs))]
    mean = statistics.mean(logs)
    margin = student * statistics.stdev(logs) / math.sqrt(len(logs))
    return Ratio(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))


def cpu_seconds(command: Sequence[str], env: Optional[Mapping[str, str]] = None) -> float:
    """User and system time of a command and the children that it waited for."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, env={**os.environ, **(env or {})},
                             stdin=quiet, stdout=quiet, stderr=quiet)
    with time_limit(child):
        _, child.returncode, usage = os.wait4(child.pid, 0)
    return float(usage.ru_utime + usage.ru_stime)


def show(what: str, figure: object, target: str = "", met: Optional[bool] = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{what:<64} {str(figure):<38} {target:<18} {verdict}".rstrip(), flush=True)
