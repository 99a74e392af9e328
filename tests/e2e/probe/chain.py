"""Builds and starts chain_jit.c, whose every sample has one of a few known stacks."""
import subprocess
from pathlib import Path

CHAIN = ("leaf", "middle", "outer")


class ChainJit:
    """Use it in a `with`, which removes its perf map. `join` makes the map's text of its lines."""

    def __init__(self, sandbox, compiler=("gcc",), arguments=(), join="{}\n{}\n{}\n".format,
                 name="chain_jit"):
        program = sandbox.folder / name
        subprocess.run([*compiler, "-O2", "-pthread", "-o", program,
                        Path(__file__).with_name("chain_jit.c")], check=True)
        self.process = sandbox.spawn([program, *arguments])
        self.pid = self.process.pid
        lines = [self.process.stdout.readline().strip() for _ in CHAIN]
        self.code = {name: (int(start, 16), int(size, 16))
                     for start, size, name in map(str.split, lines)}
        self.map = Path(f"/tmp/perf-{self.pid}.map")
        self.map.write_bytes(join(*lines).encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.map.unlink(missing_ok=True)
