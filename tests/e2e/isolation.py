"""Keeps the tests of `list`, `serve --cpu` and bare `jittop` away from the machine's other JITs."""
import functools
import os
import subprocess
import sys

import pytest

UNSHARE = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--pid", "--fork",
           "--mount-proc", "--kill-child"]


def isolated(test):
    """Runs a test as process 1 of a PID namespace, where it sees only what it starts."""
    @functools.wraps(test)
    def run(**fixtures):
        if os.getpid() == 1:
            return test(**fixtures)
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0:
            pytest.skip("this machine allows no PID namespace")
        name = os.environ["PYTEST_CURRENT_TEST"].rsplit(" ", 1)[0].split("::", 1)[1]
        result = subprocess.run(
            [*UNSHARE, sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
             f"{test.__code__.co_filename}::{name}"], capture_output=True, text=True)
        assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout
    return run
