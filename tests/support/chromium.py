import os
import shutil

import pytest

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def launch(playwright, *flags):
    names = [os.environ.get("READERSTUDY_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    return playwright.chromium.launch(executable_path=path, args=[*QUIET, *flags])
