"""The machine's hardware breakpoints, by attempts that owe nothing to jittop."""
import ctypes
import os
import struct
from contextlib import contextmanager

LIBC = ctypes.CDLL(None)


def open_breakpoint(thread, address):
    """Returns a descriptor that counts how often the thread executes the address, or -1."""
    breakpoint, exclude_kernel, execute, perf_event_open = 5, 1 << 5, 4, 298
    attributes = struct.pack("II32xQ4xIQQ56x", breakpoint, 128, exclude_kernel, execute, address, 8)
    return LIBC.syscall(perf_event_open, attributes, thread, -1, -1, 0)


def has_breakpoints():
    """Some virtual machines accept a breakpoint and never stop at it."""
    event = open_breakpoint(0, ctypes.cast(LIBC.getppid, ctypes.c_void_p).value)
    if event < 0:
        return False
    with open(event, "rb", buffering=0) as counter:
        LIBC.getppid()
        return any(counter.read(8))


HAS_BREAKPOINTS = has_breakpoints()


@contextmanager
def breakpoints_taken(pid):
    """Takes the free debug registers of a process's first thread, as a debugger may."""
    events = [open_breakpoint(pid, 4096) for _ in range(4)]
    try:
        yield
    finally:
        for event in events:
            if event >= 0:
                os.close(event)
