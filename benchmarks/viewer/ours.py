"""A real ReaderStudy server, with one reader whose cases are the exam's findings in turn."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.viewer.exam import Exam

CASES = 200


@dataclass(frozen=True)
class Server:
    origin: str
    session: str
    worklist: str


@contextmanager
def serving(exam: Exam, folder: Path) -> Iterator[Server]:
    environment = os.environ | {"READERSTUDY_HOME": str(folder / "home")}
    command = [sys.executable, "-m", "readerstudy"]

    def run(*arguments: str | Path) -> str:
        return subprocess.run(
            [*command, *arguments], env=environment, check=True, capture_output=True, text=True
        ).stdout

    run("import_cases", "benchmark", exam.images, "--findings", exam.findings)
    session, worklist = json.loads(
        run("shell", "--no-imports", "-c", f"import {__name__}; {__name__}.set_up_study()")
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [*command, "serve", "--no-workers", "--port", str(port)],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        next(line for line in server.stdout or () if "is running at" in line)
        yield Server(f"http://127.0.0.1:{port}", session, worklist)
    finally:
        server.terminate()
        server.wait()


def set_up_study() -> None:
    """Runs in the server's home. It makes the rows itself, as no real study repeats one exam's findings."""
    from django.test import Client
    from django.urls import reverse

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
    client = Client()
    client.force_login(user)
    print(json.dumps([client.session.session_key, reverse("workstation:worklist", args=[study.slug])]))
