import os
from pathlib import Path

import numpy as np
import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the labelled faces and clips in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def display():
    if not os.environ.get("DISPLAY"):
        pytest.skip("needs an X display: run under xvfb-run")


@pytest.fixture(scope="session")
def astronaut():
    """A real face, as a 512x512 BGR frame."""
    from skimage.data import astronaut

    image = np.ascontiguousarray(astronaut()[:, :, ::-1])
    image.flags.writeable = False
    return image


def pytest_collection_modifyitems(items):
    for item in items:
        if {"data", "display"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # A plain clone has no data. Nothing else excuses a skip in CI.
    excused = "data" in item.fixturenames and not DATA.is_dir()
    if report.skipped and os.environ.get("TRACKER_NO_SKIPS") and not excused:
        report.outcome, report.longrepr = "failed", f"skipped, which CI forbids: {report.longrepr}"
    return report
