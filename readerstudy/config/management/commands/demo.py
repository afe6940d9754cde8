from argparse import ArgumentParser
from typing import Any

from readerstudy.apps.accounts.models import User
from readerstudy.apps.jobs.models import Job
from readerstudy.config import processes
from readerstudy.config.management.commands import serve
from readerstudy.errors import InputError


class Command(serve.Command):
    help = "Builds a finished, an aided and an unread study from simulated data, and serves them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_address(parser)
        parser.add_argument("--no-serve", action="store_true", help="Build, and then stop.")

    def handle(self, *args: Any, host: str, port: int, no_serve: bool, **options: Any) -> None:  # type: ignore[override]
        if not no_serve:
            self.require_servable(host, port)
        self.loading()
        from readerstudy.apps.analysis.services import start_analysis
        from readerstudy.apps.studies import scoring
        from readerstudy.demo import aided, studies
        from readerstudy.stats import Settings

        admin, reader = studies.accounts()
        with processes.supervising() as supervisor:
            supervisor.start(processes.worker_commands())
            cohort = studies.phantom_cohort(admin, self.progress)
            study = studies.finished_study(cohort, admin)
            if not scoring.model_scores(study):
                if not scoring.is_scoring(study):
                    scoring.train_model(study, [cohort], "small", admin)
                self._wait(supervisor, study.model_readers.get().job)
            studies.unread_study(cohort, admin, reader)
            if not study.analyses.filter(finished_at__isnull=False).exists():
                start_analysis(study, Settings(), admin)
            with_aid = aided.opened_study(study, admin)
            if with_aid.is_open:
                self._wait(supervisor, with_aid.model_readers.earliest("id").job)
                self._wait(supervisor, with_aid.protocol.aid_job)
                aided.read_and_lock(with_aid, admin)
            for one in (study, with_aid):
                if not one.analyses.filter(finished_at__isnull=False).exists():
                    self._wait(supervisor, one.analyses.latest("id").job)
            logins = [(user, studies.renew_password(user)) for user in (admin, reader)]
            if not no_serve:
                self.start_web(supervisor, host, port)
            self._introduce(logins)
            if not no_serve:
                supervisor.run_until()

    def _wait(self, supervisor: processes.Supervisor, job: Job | None) -> None:
        assert job

        def has_ended() -> bool:
            job.refresh_from_db()
            self.progress(job.progress, job.message or "Waiting for a worker")
            return not job.is_active

        supervisor.run_until(has_ended)
        if not job.is_done:
            raise InputError(f"The demo could not be built. {job.message}")

    def _introduce(self, logins: list[tuple[User, str]]) -> None:
        self.stdout.write(
            "\nThe demo's exams and readers are simulated. Its passwords are new at each start.\n\n"
        )
        purposes = ("sees the finished studies and their results", "has cases still to read")
        for (user, password), purpose in zip(logins, purposes, strict=True):
            self.stdout.write(f"  {user.username:<12} password {password}   {purpose}")
        self.stdout.write()
        self.stdout.flush()
