"""A person at a browser, doing what the staff pages offer by their visible names."""

import os
from pathlib import Path

from playwright.sync_api import expect

PASSWORD = "a long enough password"
JOB_TIMEOUT_MS = 240_000


class Person:
    def __init__(self, browser, product):
        self.url = product.url
        self.page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error.message))
        self.page.on(
            "console", lambda line: "Content Security" in line.text and self.faults.append(line.text)
        )
        self.page.on("request", self._require_local)
        self.page.on("response", lambda answer: answer.status >= 500 and self.faults.append(answer.url))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def _require_local(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.faults.append(request.url)

    def screenshot(self, name):
        if folder := os.environ.get("READERSTUDY_TEST_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def open_tab(self, name, among="Study"):
        self.page.get_by_role("navigation", name=among).get_by_role("link", name=name, exact=True).click()

    def record_responses(self):
        """From now on, each one but for the static files, as its address and its headers with its body."""
        received = []

        def keep(route):
            response = route.fetch(max_redirects=0)
            received.append((route.request.url, f"{response.headers}\n{response.body().decode('latin-1')}"))
            route.fulfill(response=response)

        self.page.route(lambda url: "/static/" not in url, keep)
        return received

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def fill(self, **by_label):
        for label, value in by_label.items():
            self.page.get_by_label(label.replace("_", " ")).first.fill(str(value))

    def sees(self, text, timeout=15_000):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=timeout)

    def join(self, link, username, name=None):
        self.page.goto(link)
        self.fill(
            **({"Your_name": name} if name else {}),
            Username=username,
            Password=PASSWORD,
            Password_again=PASSWORD,
        )
        self.screenshot("join")
        self.press("Create account")
        self.sees("Sign out")

    def sign_in(self, username, password=PASSWORD):
        self.page.goto(self.url)
        self.fill(Username=username, Password=password)
        self.screenshot("sign-in")
        self.press("Sign in")
        self.sees("Sign out")

    def new_cohort(self, name):
        self.follow("Cohorts")
        self.fill(Name=name, Hospital="Test hospital")
        self.press("Create cohort")
        self.sees("No exams yet")

    def upload(self, exams=(), table=None, folder=None):
        self.page.get_by_label("Choose files").set_input_files(exams)
        if folder:
            self.page.get_by_label("Choose a folder").set_input_files(folder)
        if table:
            self.page.get_by_label("Findings table").set_input_files(table)
        self.press("Upload")

    def invite_reader(self, name, years, group):
        self.page.locator("[name=name]").fill(name)
        self.fill(Years_of_experience=years)
        self.page.get_by_label(group, exact=True).check()
        self.press("Invite")
        self.sees(f"Send this link to {name}")
        return self.page.get_by_label("One-time link").input_value()

    def download(self, link_name):
        with self.page.expect_download() as download:
            self.follow(link_name)
        return download.value.path().read_bytes()

    def pictures_are_shown(self):
        """Their number, once all have loaded."""
        script = (
            "images => Promise.all(images.map(image => { image.loading = 'eager'; return image.decode(); }))"
        )
        return len(self.page.locator("main img").evaluate_all(script))
