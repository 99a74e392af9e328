import os
import shutil
import tempfile
from pathlib import Path

import pytest

from scripted_host import ScriptedHost
from support import Sandbox


@pytest.fixture
def sandbox():
    # pytest's own folders are too long for a socket's path.
    box = Sandbox(Path(tempfile.mkdtemp(prefix="jittop-test-")))
    yield box
    try:
        box.close()
    finally:
        shutil.rmtree(box.folder, ignore_errors=True)


@pytest.fixture
def host(sandbox):
    return ScriptedHost(sandbox)


@pytest.fixture
def terminal(sandbox):
    return sandbox.terminal


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a test may not be skipped in CI: {report.longrepr}"
