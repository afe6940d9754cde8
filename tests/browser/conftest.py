import pytest
from playwright.sync_api import sync_playwright

from tests.support import chromium


# Not for the session: while Playwright's event loop is set, Django refuses database calls in this thread.
@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def browser(playwright):
    with chromium.launch(playwright, "--enable-unsafe-swiftshader") as launched:
        yield launched
