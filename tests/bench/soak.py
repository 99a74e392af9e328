"""soak.py PREFIX: ten minutes of LuaJIT running luacheck, with viewers coming and going."""
import itertools
import os
import random
import shlex
import signal
import subprocess
import time

from hosts import HERE, JITTOP, anonymous_kilobytes, output, threads
from measure import show
from viewer import screen

MINUTES = 10


def visit(pid: int, chance: random.Random) -> None:
    """One viewer that leaves politely, is killed, or stalls first."""
    viewer = subprocess.Popen([JITTOP, "record", "--interval=20ms", "--output=/dev/null", str(pid)])
    time.sleep(chance.random() / 4)
    if chance.random() < 0.3:
        viewer.send_signal(signal.SIGSTOP)
        time.sleep(chance.random() / 2)
        viewer.send_signal(signal.SIGCONT)
    viewer.send_signal(chance.choice([signal.SIGTERM, signal.SIGKILL]))
    viewer.wait()


def main() -> None:
    words = shlex.split(output(JITTOP, "env"))
    env = {**os.environ, **dict(word.split("=", 1) for word in words if word != "export")}
    command = ["luajit", str(HERE.parents[1] / "agent/adapters/luajit/demo.lua")]
    vm, alone = subprocess.Popen(command, env=env), subprocess.Popen(command)
    chance, visits, start = random.Random(1), itertools.count(), time.monotonic()
    time.sleep(1)
    with screen(JITTOP, "--interval=100ms", vm.pid) as dashboard:
        for minute in range(1, MINUTES + 1):
            lowest = []  # the VM's own heap rises and falls with its collector
            while time.monotonic() < start + 60 * minute:
                visit(vm.pid, chance)
                dashboard.cpu_during(0.05, "12357"[next(visits) % 5])
                lowest.append((anonymous_kilobytes(vm.pid), anonymous_kilobytes(alone.pid)))
            descriptors = max(len(os.listdir(thread / "fd")) for thread in threads(vm.pid))
            viewer = anonymous_kilobytes(dashboard.process.pid)
            host, peer = map(min, zip(*lowest))
            show(f"Minute {minute}: host, alone, descriptors, dashboard",
                 f"{host} KB, {peer} KB, {descriptors}, {viewer} KB")
    show("Viewers that came and went", next(visits))
    for each in vm, alone:
        each.terminate()
        each.wait()


if __name__ == "__main__":
    main()
