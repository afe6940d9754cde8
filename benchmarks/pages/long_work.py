"""Imports, models and maps, whose jobs other areas time. Here they are begun, and most are cancelled."""

import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from django.urls import resolve, reverse

from benchmarks import _scenes
from benchmarks.pages.visitor import Visitor
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.predictions.models import SiteComparison, TrainedModel
from readerstudy.apps.protocol.services import set_design
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.models import Study, StudyCase
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.roles import Role
from readerstudy.simulation.cohort import mixed_lesions, plan_cohort, write_findings
from readerstudy.simulation.exam_files import write_exam

_TRAINING = {"kind": "zonal-cnn small", "sequences": "all", "significant_grade_group": 2, "seed": 0}
_MAPS = 20


def begin_and_cancel_long_work(staff: Visitor, study: Study, bundle: Path) -> None:
    cohort = study.cohorts.get()
    with tempfile.TemporaryDirectory() as name:
        other = _import_an_exam(staff, Path(name))
        _upload_maps(staff, cohort, Path(name))
        zipped = Path(shutil.make_archive(f"{name}/bundle", "zip", bundle)).read_bytes()
    staff.waits_for_jobs = False
    _use_models(staff, cohort, other, zipped)


def _import_an_exam(staff: Visitor, folder: Path) -> Cohort:
    staff.post("make a cohort", "intake:cohorts", data={"name": "other", "site": "Another simulated site"})
    (patient,) = plan_cohort(mixed_lesions(1), 1, seed=7)
    write_exam(patient, folder / "exam")
    write_findings([patient], folder / "findings.csv")
    archive = Path(shutil.make_archive(f"{folder}/exam", "zip", folder / "exam"))
    files = {"exams": (archive.name, archive.read_bytes())}
    begun = staff.post("upload an exam", "intake:begin", "other", data={"more": 1}, files=files)
    pk = resolve(urlsplit(begun.json()["next"]).path).kwargs["pk"]
    table = {"table": (folder / "findings.csv").read_bytes()}
    staff.get(staff.post("end the upload", "intake:send", "other", pk, files=table).json()["next"])
    for name in ("settle_table", "cancel"):
        staff.post(f"intake:{name}", f"intake:{name}", "other", pk)
    exam = Exam.objects.get(cohort__slug="other")
    series = exam.series.earliest("pk")
    staff.post("choose a series", "intake:correct_series", "other", exam.pk, series.pk, data={"use": 1})
    for name, *more in (("exclude",), ("remove_truth",), ("remove_finding", 1)):
        staff.post(f"intake:{name}", f"intake:{name}", "other", exam.pk, *more)
    return exam.cohort


def _upload_maps(staff: Visitor, cohort: Cohort, folder: Path) -> None:
    admin = _scenes.admin()
    study = services.create_study(Study(title="search", task=Study.Task.DETECT), [cohort], admin)
    set_design(study, admin, "sequential")
    files = []
    for number, exam in enumerate(cohort.exams.all()[:_MAPS], 1):
        case = StudyCase.objects.create(study=study, number=number, exam=exam)
        grid, path = exam.preferred_series()[Role.T2_AXIAL].grid, folder / f"{case.label}.nii.gz"
        write_volume(Volume(np.full(grid.size[::-1], 0.5, np.float32), grid), path)
        files.append(("maps", (path.name, path.read_bytes())))
    staff.post(f"upload {_MAPS} detection maps", "protocol:upload_maps", study.slug, files=files)
    for name in ("cancel", "prepare_again"):
        staff.post(f"protocol:{name}", f"protocol:{name}", study.slug)


def _use_models(staff: Visitor, cohort: Cohort, other: Cohort, bundle: bytes) -> None:
    def act(name: str, *arguments: object, **options: object) -> None:
        staff.post(name, name, *arguments, **options)

    upload = {"data": {"bundle-name": "Loaded"}, "files": {"bundle-file": ("bundle.zip", bundle)}}
    act("predictions:upload", **upload)
    loaded = TrainedModel.objects.latest("pk").pk
    for name in ("model", "bundle"):
        staff.get(reverse(f"predictions:{name}", args=[loaded]))
    act("predictions:new", data=_TRAINING | {"name": "Trained", "cohorts": cohort.pk})
    # It keeps the one worker for models busy, so the jobs below stay in the queue.
    busy = TrainedModel.objects.latest("pk").pk

    study = services.create_study(Study(title="scored"), [cohort], _scenes.admin())
    services.set_cases(study, candidates(study), _scenes.admin())
    for name, options in (
        ("train", {"data": _TRAINING | {"cohorts": cohort.pk}}),
        ("add_model", {"data": {"existing-model": loaded}}),
        ("add_bundle", upload),
    ):
        act(f"studies:{name}", study.slug, **options)
        added = study.model_readers.get().pk
        for then in ("cancel_scoring", "retry_scoring", "cancel_scoring", "remove_model"):
            act(f"studies:{then}", study.slug, added)

    act("predictions:test", loaded, data={"cohort": other.pk})
    for name in ("cancel", "resume", "cancel", "delete"):
        act(f"predictions:{name}", loaded)
    sites = {"cohorts": [cohort.pk, other.pk], "sequence_sets": "t2", "permutations": 0}
    act("predictions:comparisons", data=_TRAINING | sites)
    comparison = SiteComparison.objects.latest("pk").pk
    staff.get(reverse("predictions:comparison", args=[comparison]))
    for name in ("cancel", "resume", "cancel", "delete"):
        act(f"predictions:{name}_comparison", comparison)
    act("predictions:cancel", busy)
    for name in (
        "studies:cancel_worklists",
        "conduct:remind",
        "conduct:cancel_reminders",
        "conduct:cancel_lock",
    ):
        act(name, study.slug)
