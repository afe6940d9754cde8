import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("READERSTUDY_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public exams and reference results, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public data are absent: see docs/development.md")
    return DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure. {report.longrepr}"
    return report


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slow folders go first. Left to the end, they would keep one process busy and the others idle."""
    slow = ("tests/browser/", "tests/installation/", "tests/formats/")
    items.sort(key=lambda item: not item.nodeid.startswith(slow))
