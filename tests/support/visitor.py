"""Someone who uses a running server by its requests, without a browser."""

import requests

from tests.support.studies import PASSWORD


class Visitor:
    def __init__(self, url):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=60, **options)

    def post(self, path, data=None, headers=None, **options):
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"]} | (headers or {})
        return self.session.post(self.url + path, data, headers=headers, timeout=60, **options)

    def sign_in(self, username):
        self.get("/sign-in/")
        assert "Sign out" in self.post("/sign-in/", {"login": username, "password": PASSWORD}).text
        return self

    def upload(self, cohort, archive, table=None):
        files = {"exams": (archive.name, archive.read_bytes())} | ({"table": table} if table else {})
        return self.post(f"/cohorts/{cohort}/uploads/", files=files, headers={"Accept": "application/json"})
