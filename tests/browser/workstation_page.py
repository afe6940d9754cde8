"""The reading page, as a scripted reader uses it."""

import re

from playwright.sync_api import expect

PATIENCE_MS = 60_000


class Workstation:
    def __init__(self, page):
        self.page = page
        self.heading = page.locator("#case-name")
        self.saved = page.locator("#saved")
        self.category = page.locator("#category")
        self.submit_button = page.get_by_role("button", name="Submit")

    @classmethod
    def from_worklists(cls, page):
        """From the page that a reader lands on, to the first unread case of their first study."""
        page.get_by_role("link", name="Open the worklist").first.click()
        page.get_by_role("link", name=re.compile("(Start|Continue) reading")).click()
        return cls(page).wait_for_images()

    @property
    def position(self):
        """Of the open case, in the reader's order."""
        return int(self.heading.inner_text().split()[1])

    @property
    def is_finished(self):
        return self.heading.count() == 0

    def pane(self, number):
        """From 0: T2, DWI, ADC, then DCE or Ktrans."""
        return self.page.locator(".pane").nth(number)

    def wait_for_images(self):
        self.page.wait_for_selector("body[data-images=ready]", timeout=PATIENCE_MS)
        expect(
            self.page.locator(".pane:visible:is([data-state=loading], [data-state=drawing])")
        ).to_have_count(0)
        return self

    def option(self, name, value):
        return self.page.locator(f"[name={name}][value='{value}']")

    def score(self, zone="PZ", t2=3, dwi=3, dce=False):
        """With the mouse. A sequence that the exam lacks is passed over."""
        for name, value in (("zone", zone), ("t2", t2), ("dwi", dwi), ("dce", str(dce).lower())):
            if self.option(name, value).is_visible():
                self.option(name, value).check()

    def submit(self):
        """Returns when the next case is ready or, after the last, the worklist is."""
        before = self.heading.inner_text()
        self.submit_button.click()
        expect(self.page.locator("h1")).not_to_have_text(before, timeout=PATIENCE_MS)
        if not self.is_finished:
            self.page.wait_for_selector("#fields:enabled", state="attached", timeout=PATIENCE_MS)
            self.wait_for_images()
