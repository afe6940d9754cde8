import csv
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from readerstudy.apps.analysis.study_table import study_table
from readerstudy.apps.cases.models import Cohort, KeyDigest, Patient
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.jobs import runner
from readerstudy.apps.predictions import checkpoints
from readerstudy.apps.predictions.models import Checkpoint, Saliency, SiteComparison, TrainedModel
from readerstudy.apps.predictions.overlay import saliency_volumes
from readerstudy.apps.studies import scoring
from tests.support import exams, studies
from tests.support.importing import cohort, import_images, import_table, no_progress

pytestmark = pytest.mark.django_db
TRAINING = {
    "name": "Ours",
    "kind": "zonal-cnn small",
    "sequences": "all",
    "significant_grade_group": 2,
    "seed": 0,
}


def post(client, view, *arguments, **data):
    """The text of the page that follows, once its jobs have run."""
    answer = client.post(reverse(view, args=arguments), data)
    studies.run_jobs()
    return (client.get(answer.url) if answer.status_code == 302 else answer).text


def site(name, patients=6):
    cohort(name)
    made = studies.filled_cohort(patients, name)
    Cohort.objects.filter(pk=made.pk).update(site=f"Hospital {name}")
    return Cohort.objects.get(pk=made.pk)


def upload_scores(client, study, name="Theirs", **more):
    table = "case,score\n" + "".join(f"{case.label},{case.number}\n" for case in study.cases.all())
    fields = {"name": name, "file": SimpleUploadedFile("scores.csv", table.encode()), **more}
    return post(client, "studies:add_score_table", study.slug, **{f"table-{k}": v for k, v in fields.items()})


def upload_bundle(client, study, content):
    fields = {"bundle-name": "Loaded", "bundle-file": SimpleUploadedFile("model.zip", content)}
    return post(client, "studies:add_bundle", study.slug, **fields)


def test_the_web_process_loads_no_torch():
    script = (
        "import django, sys; django.setup(); import readerstudy.config.urls; exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])


def test_a_cancelled_training_shows_its_loss_and_is_resumed(coordinator, quick_cnn, monkeypatch):
    save, saved = checkpoints.RowCheckpoints.__setitem__, []

    def stop_after_the_first_fold(store, name, content):
        save(store, name, content)
        saved.append(name)
        if len(saved) == 1:
            raise runner.Stopped

    monkeypatch.setattr(checkpoints.RowCheckpoints, "__setitem__", stop_after_the_first_fold)
    page = post(coordinator, "predictions:new", cohorts=[site("a").pk], **TRAINING)
    assert "It was cancelled" in page
    assert page.count("<polyline") == 1
    page = post(coordinator, "predictions:resume", TrainedModel.objects.get().pk)
    assert page.count("<polyline") == len(saved) == 3
    assert "only ever been tested at its own site" in page
    assert not Checkpoint.objects.exists()


def test_a_test_at_another_site_joins_the_card_and_its_download(coordinator, informer):
    home, away = site("a"), site("b")
    for ours, theirs in zip(home.exams.all(), away.exams.all(), strict=True):
        Patient.objects.filter(pk=theirs.patient_id).update(number_key=ours.patient.number_key)
    post(coordinator, "predictions:new", cohorts=[home.pk], **TRAINING)
    pk = TrainedModel.objects.get().pk
    assert "0 of the cohort&#x27;s 6 lesions are of patients who are new" in post(
        coordinator, "predictions:test", pk, cohort=home.pk
    )
    post(coordinator, "predictions:test", pk, cohort=away.pk)
    content = coordinator.get(reverse("predictions:bundle", args=[pk])).content
    fields = {"bundle-name": "Loaded", "bundle-file": SimpleUploadedFile("model.zip", content)}
    page = post(coordinator, "predictions:upload", **fields)
    assert "Tested on b" in page
    assert "only ever been tested" not in page


def test_another_installation_knows_training_patients_by_their_pixels_alone(coordinator, informer, settings):
    images = [image for number in range(6) for image in exams.exam(f"first{number}")]

    def imported(name):
        with tempfile.TemporaryDirectory() as folder:
            import_images(exams.write(images, Path(folder)), into=cohort(name))
        lines = "".join(f"first{n},{exams.INSIDE},PZ,{n % 2}\n" for n in range(6))
        assert import_table(f"patient,position,zone,truth\n{lines}", cohort(name)) == []
        return cohort(name)

    post(coordinator, "predictions:new", cohorts=[imported("here").pk], **TRAINING)
    content = coordinator.get(reverse("predictions:bundle", args=[TrainedModel.objects.get().pk])).content
    settings.PSEUDONYM_KEY = "another installation"
    KeyDigest.objects.all().delete()

    same = studies.opened(title="Same", source=imported("there"))
    assert "6 findings were scored by the fold that never saw" in upload_bundle(coordinator, same, content)
    (found,) = scoring.model_scores(same)
    assert {score.value for score in found.scores.values()} == {0}
    assert "independence unverified" not in str(found.notes)

    unknown = studies.opened(title="Unknown", source=studies.filled_cohort())
    upload_bundle(coordinator, unknown, content)
    assert "independence unverified" in str(scoring.model_scores(unknown)[0].notes)


def test_several_models_are_binned_combined_and_given_their_notes(coordinator, quick_cnn):
    study = studies.read_all(studies.opened())
    for kind in ("zonal-cnn small", "unrouted-cnn small", "zonal-cnn small"):
        post(coordinator, "studies:train", study.slug, cohorts=[cohort().pk], kind=kind, sequences="all")
    upload_scores(coordinator, study, significant_grade_group=3)
    table = study_table(study)
    columns = {(column.reader, column.modality) for column in table.ratings.columns}
    for name in ("CNN", "Unrouted CNN", "CNN 2", "Theirs"):
        assert {(name, "raw"), (name, "binned"), ("R1", f"with {name}")} <= columns
    assert [note[:7] for note in table.notes if "independence unverified" in note] == ["Theirs:"]
    assert [note for note in table.notes if "trained to find" in note] == [
        "Theirs: It was trained to find grade group 3 or more, but this study counts "
        "grade group 2 or more as significant."
    ]


def test_training_again_replaces_a_cancelled_attempt(coordinator, informer):
    study = studies.opened()
    scoring.train_model(study, [cohort()], "small", studies.admin())
    assert "It was cancelled" in post(
        coordinator, "studies:cancel_scoring", study.slug, study.model_readers.get().pk
    )
    scoring.train_model(study, [cohort()], "small", studies.admin())
    assert (study.model_readers.get().name, TrainedModel.objects.count()) == ("CNN", 1)


def test_a_study_with_another_threshold_than_its_trained_model_is_told(coordinator, informer):
    study = studies.opened()
    post(coordinator, "predictions:new", cohorts=[cohort().pk], **TRAINING)
    TrainedModel.objects.update(significant_grade_group=1)
    page = post(
        coordinator, "studies:add_model", study.slug, **{"existing-model": TrainedModel.objects.get().pk}
    )
    assert "trained to find any cancer, but this study counts grade group 2 or more" in page
    assert "A study uses this model" in post(coordinator, "predictions:delete", TrainedModel.objects.get().pk)


@pytest.mark.parametrize("name", ["R1", "r12", "All readers", "experienced", "second reader", "THEIRS"])
def test_a_name_that_the_results_already_use_is_refused(coordinator, name):
    study = studies.opened()
    upload_scores(coordinator, study)
    assert "another." in upload_scores(coordinator, study, name)
    assert TrainedModel.objects.count() == 1


def test_a_file_that_is_no_bundle_leaves_nothing(coordinator):
    assert "not a model bundle" in upload_bundle(coordinator, studies.opened(), b"weights")
    assert not TrainedModel.objects.exists()


def test_a_studys_scores_stay_within_its_team(coordinator):
    study = studies.opened()
    upload_scores(coordinator, study)
    reader = study.model_readers.get()
    coordinator.force_login(studies.account("outsider", "is_coordinator"))
    assert "Theirs" not in coordinator.get(reverse("predictions:list")).text
    for view, arguments in [
        ("predictions:model", [reader.model_id]),
        ("studies:model_scores", [study.slug, reader.pk]),
    ]:
        assert coordinator.get(reverse(view, args=arguments)).status_code == 404
    own = studies.opened(title="Own", source=cohort(), owner=studies.account("owner", "is_coordinator"))
    coordinator.force_login(own.team.get())
    assert "Select a valid choice" in post(
        coordinator, "studies:add_model", own.slug, **{"existing-model": reader.model_id}
    )


def test_saliency_is_drawn_and_goes_when_the_patient_is_erased(coordinator, quick_cnn):
    study = studies.opened()
    scoring.train_model(study, [cohort()], "small", studies.admin())
    studies.run_jobs()
    place = study.slug, study.model_readers.get().pk, 1
    picture = reverse("studies:saliency_picture", args=place)
    assert picture in post(coordinator, "studies:saliency", *place)
    assert Image.open(io.BytesIO(coordinator.get(picture).content)).height == 550
    score = Saliency.objects.get().score
    (t2, *_) = saliency_volumes(score, no_progress).values()
    assert t2.grid.centre_lps_mm == pytest.approx(score.finding.position_lps_mm)
    assert t2.grid.spacing_mm == pytest.approx([5, 5, 30])
    erase_patient(study.cases.get(number=1).exam.patient, studies.admin())
    assert not Saliency.objects.exists()


def test_a_comparison_of_sites_is_shown_and_downloaded(coordinator, quick_cnn):
    cohorts = [site("a").pk, site("b").pk]
    options = {
        "kind": "zonal-cnn small",
        "sequence_sets": ["t2"],
        "permutations": 1,
        "significant_grade_group": 2,
        "seed": 0,
    }
    page = post(coordinator, "predictions:comparisons", cohorts=cohorts, **options)
    figures = coordinator.get(
        reverse("predictions:comparison_figures", args=[SiteComparison.objects.get().pk])
    )
    cells = [
        row
        for row in csv.DictReader(io.StringIO(figures.text))
        if row["result"] == "test" and row["zone"] == "All"
    ]
    assert len(cells) == 2 * 3 * 3
    assert all(f"<b>{float(row['value']):.3f}</b>" in page for row in cells)
    assert "From Hospital a to Hospital b" in page
    assert not Checkpoint.objects.exists()
