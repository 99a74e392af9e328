"""Other users for the tests to act as."""
import os

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

# The kernel limits locked memory by user, so test files that run side by side must not share one.
ALICE = 61000 + 2 * (os.getpid() % 2000)
BOB = ALICE + 1


def as_user(user):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
