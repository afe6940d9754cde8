"""Someone at the running server who times each thing that they ask for."""

import html
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
from django.urls import resolve, reverse

from benchmarks import _scenes
from readerstudy.apps.accounts.models import User
from readerstudy.apps.studies.models import Assignment

_CSRF_TOKEN = "0" * 32
_POLL_S = 0.2
_REFUSAL = re.compile(r"(?:notice error|errorlist)[^>]*>(?!</)(.{0,200})")
_FILE = re.compile(r'href="([^"]+)" data-ready')


class Visit(NamedTuple):
    title: str
    first_s: float
    """Until the result, or a page with its progress."""
    whole_s: float
    save_s: float
    """The slowest save of a reader in another study meanwhile. 0 where that was not watched."""


class Visitor:
    def __init__(self, port: int, user: User, saver: "Saver | None" = None) -> None:
        self._url, self._session, self._saver = f"http://127.0.0.1:{port}", requests.Session(), saver
        self._session.trust_env = False
        self._session.cookies.update({"sessionid": _scenes.session_of(user), "csrftoken": _CSRF_TOKEN})
        self._session.headers["X-CSRFToken"] = _CSRF_TOKEN
        self.visits: list[Visit] = []
        self.names: set[str] = set()
        self.waits_for_jobs = True

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        return self._session.request(method, urljoin(self._url, path), **options)

    def get(self, path: str) -> requests.Response:
        """An address that takes no GET, or names nothing in this scene, is not counted."""
        return self._visit("GET", path, path, None)

    def post(self, title: str, name: str, *arguments: object, **options: Any) -> requests.Response:
        return self._visit("POST", reverse(name, args=arguments), title, self._saver, **options)

    def _visit(
        self, method: str, path: str, title: str, saver: "Saver | None", **options: Any
    ) -> requests.Response:
        with ExitStack() as stack:
            saves_s = stack.enter_context(saver.saving()) if saver else []
            start = time.perf_counter()
            response = self.ask(method, path, **options)
            first_s = time.perf_counter() - start
            response = self._awaited(response) if self.waits_for_jobs else response
            whole_s = time.perf_counter() - start
        if method == "GET" and response.status_code in (404, 405):
            return response
        if not response.ok or (refusal := _REFUSAL.search(_page(response))):
            raise RuntimeError(f"{title}: {refusal[1] if response.ok and refusal else response.status_code}")
        self.visits.append(Visit(title, first_s, whole_s, max(saves_s, default=0)))
        self.names.add(resolve(urlsplit(path).path).view_name)
        return response

    def _awaited(self, response: requests.Response) -> requests.Response:
        """Follows a job to its end, as the page's script does."""
        while "data-live" in _page(response):
            time.sleep(_POLL_S)
            response = self.ask("GET", response.url)
        file = _FILE.search(_page(response))
        return self.ask("GET", urljoin(response.url, html.unescape(file[1]))) if file else response


class Saver:
    """A reader who saves a draft twenty times a second."""

    def __init__(self, port: int, assignment: Assignment) -> None:
        self._reader, self._number = Visitor(port, assignment.reader.user), 0
        self._path = reverse("workstation:draft", args=[assignment.pk])

    @contextmanager
    def saving(self) -> Iterator[list[float]]:
        """Yields the list of the saves' times."""
        times_s: list[float] = []
        ended = threading.Event()

        def keep_saving() -> None:
            while not ended.wait(0.05):
                self._number += 1
                start = time.perf_counter()
                self._reader.ask("POST", self._path, json=edit(self._number)).raise_for_status()
                times_s.append(time.perf_counter() - start)

        with ThreadPoolExecutor() as pool:
            saves = pool.submit(keep_saving)
            try:
                yield times_s
            finally:
                ended.set()
            saves.result()


def edit(number: int, score: int = 3) -> dict[str, Any]:
    answer = {"lesions": [{"zone": "PZ", "t2": score, "dwi": score, "dce": False}]}
    return {"writer": "tab", "number": number, "base": 0, "active_ms": 1000, "answer": answer}


def _page(response: requests.Response) -> str:
    is_page = (
        "html" in response.headers.get("Content-Type", "") and "Content-Disposition" not in response.headers
    )
    return response.text if is_page else ""
