"""A real ReaderStudy server, with one reader whose cases are the exam's findings in turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks._product import Product
from benchmarks.viewer.exam import Exam

CASES = 200


@dataclass(frozen=True)
class Server:
    origin: str
    session: str
    worklist: str


@contextmanager
def serving(exam: Exam, folder: Path) -> Iterator[Server]:
    product = Product(folder / "home")
    product.run("import_cases", "benchmark", exam.images, "--findings", exam.findings)
    session, worklist = product.call(__name__, "set_up_study")
    with product.serving("--no-workers") as port:
        yield Server(f"http://127.0.0.1:{port}", session, worklist)


def set_up_study() -> tuple[str, str]:
    """Runs in the server's home. It makes the rows itself, as no real study repeats one exam's findings."""
    from django.urls import reverse

    from benchmarks._scenes import session_of
    from readerstudy.apps.accounts.models import User
    from readerstudy.apps.cases.models import Finding
    from readerstudy.apps.studies.models import Protocol, Study

    study = Study.objects.create(title="Benchmark", slug="benchmark", status=Study.Status.OPEN)
    Protocol.objects.create(study=study)
    arm = study.arms.create(name="unaided")
    user = User.objects.create(username="reader", name="Reader")
    reader = study.readers.create(user=user, number=1, group="experienced", years_of_experience=0)
    findings = list(Finding.objects.all())
    for number in range(1, CASES + 1):
        finding = findings[(number - 1) % len(findings)]
        case = study.cases.create(number=number, exam=finding.exam, finding=finding)
        reader.assignments.create(case=case, arm=arm, position=number)
    return session_of(user), reverse("workstation:worklist", args=[study.slug])
