"""Fixtures for the workstation's tests: a real server, and a reader at it."""

import json
import sqlite3
import uuid
from contextlib import closing

import pytest

from benchmarks.viewer import CLAIM_A_GRAPHICS_CARD
from tests.browser.workstation import known_exams
from tests.browser.workstation_page import Workstation
from tests.support import chromium
from tests.support.product import Product, wait_for


class Desk:
    """One reader's browser, and what the server has stored for them."""

    def __init__(self, product, browser):
        self.product, self.browser = product, browser
        self.reader = product.readers.pop()
        self.context, self.errors = None, []

    def tab(self, **options):
        if self.context is None:
            self.context = self.browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
            self.context.add_cookies(
                [{"name": "sessionid", "value": self.reader["session"], "url": self.product.url}]
            )
            self.context.add_init_script(CLAIM_A_GRAPHICS_CARD)
            self.context.on("weberror", lambda error: self.errors.append(error.error.stack))
            self.context.on(
                "console", lambda said: "Content Security" in said.text and self.errors.append(said.text)
            )
        return self.context.new_page()

    def url(self, study, position=1):
        return f"{self.product.url}/read/cases/{uuid.UUID(self.reader['cases'][study][position - 1])}/"

    def open(self, study, position=1, page=None, **options):
        page = page or self.tab(**options)
        page.goto(self.url(study, position))
        return Workstation(page).wait_for_images()

    def rows(self, query, study, position=1):
        with closing(sqlite3.connect(self.product.home / "readerstudy.sqlite3", timeout=20)) as database:
            return database.execute(query, [self.reader["cases"][study][position - 1]]).fetchall()

    def answers(self, study, position=1):
        """Every revision, oldest first."""
        query = "select answer from reading_revision where assignment_id = ? order by number"
        return [json.loads(answer) for (answer,) in self.rows(query, study, position)]

    def active_ms(self, study, position=1):
        """Of the submitted reading; None without one."""
        rows = self.rows("select active_ms from reading_reading where assignment_id = ?", study, position)
        return rows[0][0] if rows else None

    def saved(self, station, study, position=1):
        station.page.wait_for_selector("#saved.good")
        return wait_for(lambda: self.answers(study, position))[-1]


@pytest.fixture(scope="package")
def product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workstation")
    product = Product(folder / "home")
    product.run(
        "import_cases", "known", folder / "images", "--findings", known_exams.write(folder / "images")
    )
    product.readers = json.loads(
        product.python("from tests.browser.workstation.known_studies import create; create()")
    )
    with product.serving():
        yield product


@pytest.fixture(scope="module")
def browsers(playwright, browser):
    with chromium.launch(playwright, "--disable-3d-apis") as without_webgl:
        yield {"webgl": browser, "cpu": without_webgl}


@pytest.fixture
def renderer():
    """A test of both is parametrised by this name."""
    return "cpu"


@pytest.fixture
def desk(product, browsers, renderer):
    desk = Desk(product, browsers[renderer])
    yield desk
    desk.context.close()
    assert desk.errors == []
