"""An installation with one of everything that a URL can name, under names that would run as code."""

import tempfile
from pathlib import Path

import numpy as np
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import URLResolver, get_resolver, reverse

from cnn_service.report import REPORT, REPORTS, Plot, Report
from readerstudy.apps.accounts import links
from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis import blinding
from readerstudy.apps.analysis.services import add_ratings_file, start_analysis
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.predictions.models import ExamMap, Saliency, Score, SiteComparison
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.models import StudyReader
from readerstudy.stats.results import Curve
from tests.support import studies

TYPED = '=1+1<u id="typed">$x^$'


def url_patterns(resolver=None, namespace=""):
    """Each name, with the names of its arguments."""
    for entry in (resolver or get_resolver()).url_patterns:
        own = list(entry.pattern.converters)
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from ((name, own + rest) for name, rest in url_patterns(entry, inner))
        else:
            yield f"{namespace}{entry.name}", own


class World:
    def __init__(self, name="small", patients=4, readers=2):
        self.cohort = studies.filled_cohort(patients, name)
        self.people = {
            f"{side} {role}": studies.account(f"{name}-{side}-{role}", f"is_{role}")
            for side in ("team", "outside")
            for role in ("coordinator", "statistician")
        } | {"admin": studies.account(f"{name}-admin", "is_admin"), "anonymous": None}
        self.coordinator = self.people["team coordinator"]
        other = studies.opened(
            title=f"{name} other", source=self.cohort, owner=self.people["outside coordinator"]
        )
        other.team.add(self.people["outside statistician"])
        self.people["outside reader"] = other.readers.first().user
        self._run_a_study(name, readers)
        self._add_the_rest()
        User.objects.update(name=TYPED)
        Cohort.objects.update(name=TYPED, site=TYPED)

    def _run_a_study(self, name, readers):
        self.study = study = studies.draft(
            f"{name} {TYPED}", readers, self.cohort, self.coordinator, instructions=TYPED
        )
        study.team.add(self.people["team statistician"])
        study.arms.update(name=TYPED)
        question = {"text": TYPED, "choices": [TYPED, "other"]}
        ReadingForm.objects.create(study=study, asks_comment=True, own_questions=[question])
        scoring.train_model(study, [self.cohort], "small", self.coordinator)
        study.model_readers.update(name=f"{TYPED} model")
        services.open_study(study, self.coordinator)
        first, second, *_ = study.readers.all()
        self.people |= {"its reader": first.user, "fellow reader": second.user}
        self.submitted, *_, self.unread = first.assignments.all()
        for reader in study.readers.all():
            for place, assignment in enumerate(reader.assignments.exclude(pk=self.unread.pk)):
                lesion = Lesion(zone="PZ", t2=3, dwi=1 + (place * reader.number) % 5)
                submit_reading(assignment, Answer((lesion,), comment=TYPED, questions={"q1": TYPED}), 30)
        invited = StudyReader(
            study=study, user=User.objects.create(), group="experienced", years_of_experience=1
        )
        self.invited = services.add_reader(invited, self.coordinator)
        studies.run_jobs()
        for role in ("team coordinator", "team statistician", "admin"):
            blinding.unblind(study, TYPED, self.people[role])
        self.analysis = start_analysis(study, None, self.coordinator)

    def _add_the_rest(self):
        with tempfile.TemporaryDirectory() as folder:
            rows = (f"{TYPED}{r};{TYPED};{c};{c % 2};{(c * r) % 5}\n" for r in (1, 2, 3) for c in range(8))
            Path(folder, "r.csv").write_text("reader;modality;case;truth;score\n" + "".join(rows))
            self.file = add_ratings_file(TYPED, Path(folder, "r.csv"), None, self.people["team statistician"])
        studies.run_jobs()
        self.model_reader = self.study.model_readers.get()
        score = Score.objects.get(
            model=self.model_reader.model, finding=self.study.cases.get(number=1).finding
        )
        report = Report([], [Plot(TYPED, [Curve(TYPED, (0, 1), (0, 1))])])
        default_storage.save(f"{score.model.bundle}/{REPORT}", ContentFile(REPORTS.dump_json(report)))
        self.trial = score.model.trials.create(cohort=self.cohort, report=REPORTS.dump_python(report))
        Saliency.objects.create(score=score, png=b"picture")
        settings = {"sequence_sets": ["t2"], "significant_grade_group": 2, "permutations": 0, "seed": 0}
        self.comparison = SiteComparison.objects.create(family="zonal-cnn", result=[], **settings)
        self.sent, self.arriving = (
            Upload.objects.create(cohort=self.cohort, created_by=self.coordinator, is_complete=state)
            for state in (True, False)
        )
        self.exam = self.cohort.exams.first()
        grid = {"size": [1, 1, 1], "affine": np.eye(4).tolist()}
        ExamMap.objects.create(model=self.model_reader.model, exam=self.exam, value=0.5, **grid)
        self.token = links.issue_path(self.invited.user, None).split("/")[-2]
        for user in filter(None, self.people.values()):
            TOTP.activate(user, generate_totp_secret())

    def address(self, name, arguments):
        app, _, view = name.rpartition(":")
        pk_by_view = {
            **dict.fromkeys(["intake:upload", "intake:settle_table", "intake:cancel"], self.sent),
            **dict.fromkeys(["analysis:file", "analysis:delete_file"], self.file),
            "intake:send": self.arriving,
            "studies:remove_member": self.people["team statistician"],
        }
        pk_by_app = {
            "accounts": self.invited.user,
            "analysis": self.analysis,
            "predictions": self.comparison if "comparison" in view else self.model_reader.model,
            "studies": self.model_reader,
        }
        values = {
            "slug": self.cohort.slug if app == "intake" else self.study.slug,
            "pk": (pk_by_view.get(name) or pk_by_app.get(app, self.exam)).pk,
            "number": self.invited.number if view == "invite_again" else 1,
            "name": "roc" if view == "figure" else "export.zip",
            "assignment_id": (self.submitted if "correction" in app else self.unread).pk,
            "series_id": self.exam.series.first().pk,
            "model_id": self.model_reader.model_id,
            "pseudonym": self.exam.patient.pseudonym,
            "trial_pk": self.trial.pk,
            "token": self.token,
        }
        return reverse(name, kwargs={argument: values[argument] for argument in arguments})
