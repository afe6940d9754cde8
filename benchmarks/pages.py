"""Every page, export and command on a simulated study of 2,000 cases x 50 readers, against one second.

Work that may take longer is a job, or a command that reports its progress. Those are listed, with no target.
"""

import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import Measurement
from benchmarks._product import Product

CASES, READERS = 2_000, 50


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        product = Product(folder / "home")
        product.run("verify_audit")
        product.call(__name__, "set_up")
        commands = {
            "export_study, with the analysis": (
                "export_study",
                "large",
                "--out",
                folder / "a",
                "--unblind",
                "To time it",
            ),
            "export_study": ("export_study", "large", "--out", folder / "b", "--unblind", "To time it"),
            "report": ("report", "large", "--out", folder / "report.html", "--unblind", "To time it"),
            "verify_audit": ("verify_audit",),
            "backup": ("backup", folder / "backup.zip"),
        }
        for title, arguments in commands.items():
            yield _timed(title, partial(product.run, *arguments), target=0)
        yield _timed(
            "restore", partial(Product(folder / "new").run, "restore", folder / "backup.zip"), target=0
        )
        with product.serving("--no-workers") as port:
            pages = product.call(__name__, "pages")
            _fetch(port, *pages[0])
            for session, path in pages:
                yield _timed(path, partial(_fetch, port, session, path), target=1)


def _timed(title: str, work: Callable[[], object], target: float) -> Measurement:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    return Measurement(f"One second over {title}", 1 / seconds, target, f"{seconds:.2f} s")


def _fetch(port: int, session: str, path: str) -> None:
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}{path}", headers={"Cookie": f"sessionid={session}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        response.read()


def set_up() -> None:
    from benchmarks import _scenes
    from readerstudy.apps.analysis.blinding import unblind
    from readerstudy.apps.studies.services import open_study

    _scenes.large_cohort(CASES)
    _scenes.draft_study("draft", CASES, READERS)
    study = _scenes.draft_study("large", CASES, READERS)
    open_study(study, _scenes.admin())
    _scenes.read(study, leave=5)
    unblind(study, "To time it", _scenes.admin())


def pages() -> list[tuple[str, str]]:
    """Each with the sign-in that may see it."""
    from django.urls import reverse

    from benchmarks import _scenes
    from readerstudy.apps.studies.models import Study

    study = Study.objects.get(slug="large")
    analysis, reader, exam = (
        study.analyses.earliest("pk"),
        study.readers.earliest("pk"),
        study.exams().earliest("pk"),
    )
    unread = reader.assignments.filter(submitted_at=None).earliest("position")
    of_any_study = (
        "studies:overview studies:cases studies:readers studies:model reading:form protocol:design "
        "protocol:aid protocol:training protocol:analysis protocol:power conduct:progress conduct:audit "
        "conduct:lock analysis:results"
    )
    downloads = (
        "ratings.csv",
        "estimates.csv",
        "ratings.imrmc",
        "results.xlsx",
        "export.zip",
    )
    staff = [
        *map(
            reverse,
            [
                "studies:list",
                "studies:new",
                "intake:cohorts",
                "predictions:list",
                "accounts:people",
            ],
        ),
        reverse("intake:cohort", args=[exam.cohort.slug]),
        reverse("intake:exam", args=[exam.cohort.slug, exam.pk]),
        *(reverse(name, args=[slug]) for slug in ("draft", "large") for name in of_any_study.split()),
        *(reverse(name, args=[study.slug]) for name in ("conduct:report", "analysis:readings")),
        reverse("analysis:plan", args=[analysis.pk]),
        *(reverse("analysis:figure", args=[analysis.pk, one.name]) for one in analysis.figures.defer("svg")),
        *(reverse("analysis:download", args=[analysis.pk, name]) for name in downloads),
    ]
    own = [
        reverse("workstation:worklists"),
        reverse("workstation:worklist", args=[study.slug]),
        *(reverse(f"workstation:{name}", args=[unread.pk]) for name in ("read", "case")),
    ]
    sessions = _scenes.session_of(_scenes.admin()), _scenes.session_of(reader.user)
    return [(session, path) for session, paths in zip(sessions, (staff, own), strict=True) for path in paths]
