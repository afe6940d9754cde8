import base64
import zlib

import numpy as np
import pytest
from django.urls import reverse

from cnn_service import families
from readerstudy.apps.analysis.study_table import study_table
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.services import sweep
from readerstudy.apps.predictions.detection import detect
from readerstudy.apps.predictions.models import Score
from readerstudy.apps.protocol import aid_choice, cut_points
from readerstudy.apps.protocol.maps import add_maps
from readerstudy.apps.protocol.overlays import overlay_fields
from readerstudy.apps.protocol.services import set_design
from readerstudy.apps.reading.answers import Answer
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.models import Aid, Protocol, Study
from readerstudy.apps.truth.models import ExamTruth, FindingTruth, LesionMask, ReportedCategory
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from tests.support import designs, exams, studies
from tests.support.importing import import_table, sources
from tests.support.models import with_settings
from tests.support.phantoms import phantom_cohort, trained
from tests.support.studies import admin

pytestmark = pytest.mark.django_db
GRID = Grid.from_steps((16, 16, 5), (10, 20, 0), np.diag([2, 2, 3]))


def test_fitted_cut_points_recover_those_that_made_the_categories():
    random = np.random.default_rng(0)
    scores = random.random(300)
    categories = 1 + np.searchsorted([0.2, 0.45, 0.6, 0.85], scores + random.logistic(0, 0.02, 300))
    heads = ["PZ"] * 297 + ["AS"] * 3
    points = cut_points.fitted(scores, heads, np.arange(300) % 20, categories[:, None])
    assert points.keys() == {"", "PZ"}
    assert points["PZ"] == pytest.approx([0.2, 0.45, 0.6, 0.85], abs=0.02)
    with pytest.raises(InputError, match="do not rise"):
        cut_points.fitted(-scores, heads, np.arange(300) % 20, categories[:, None])


@pytest.fixture
def with_cnn(monkeypatch):
    """Four of twelve patients, aided by a network that was trained on all."""
    presets = families.FAMILIES["zonal-cnn"].presets
    monkeypatch.setitem(presets, "small", with_settings(presets["small"], steps=3, filters=2))
    study = studies.draft(source=studies.filled_cohort(12))
    services.sample_cases(study, 4, admin())
    set_design(study, admin(), "sequential")
    scoring.train_model(study, study.cohorts.all(), "small", admin())
    studies.run_jobs()
    return study


def test_categories_are_fitted_on_other_patients_and_the_aid_comes_from_the_fold_without_the_patient(
    with_cnn,
):
    study, model = with_cnn, with_cnn.model_readers.get()
    inside, outside = list(study.findings()), list(Finding.objects.exclude(pk__in=study.findings()))
    # In the study the categories run the other way, which would spoil the fit if they were used.
    given = dict(zip(outside + inside, [2] * 4 + [4] * 4 + [5] * 4, strict=True))
    for finding, value in zip(outside, [0.1, 0.2, 0.25, 0.3, 0.7, 0.75, 0.8, 0.9], strict=True):
        Score.objects.create(model=model.model, finding=finding, value=value, head="PZ")
    for finding, category in given.items():
        ReportedCategory.objects.create(finding=finding, category=category)
    earlier = studies.opened(title="Earlier", source=study.cohorts.get())
    for own in earlier.readers.first().assignments.all():
        designs.read([own], given[own.case.finding] - 1)

    def fit(source):
        with aid_choice.changing_aid(study, admin()):
            aid_choice.choose_model(study, model, admin(), shows_saliency=True)
            aid_choice.start_fitting(study, source, admin())
        studies.run_jobs()
        protocol = Protocol.objects.get(study=study)
        assert "8 cases of 8 patients outside this study" in protocol.cut_points_source
        return [protocol.category(score, "TZ") for score in (0.15, 0.49, 0.51, 0.99)]

    assert fit(earlier) == [1, 1, 3, 3]
    assert fit(None) == [2, 2, 4, 4]

    chosen = [finding.pk for finding in inside]
    services.set_cases(study, candidates(study), admin())
    with pytest.raises(InputError, match="fitted on patients who are now in the study"):
        services.open_study(study, admin())
    services.set_cases(study, chosen, admin())
    designs.start(study)
    held_out = Score.objects.filter(finding__in=chosen, fold__isnull=False)
    assert sorted(Aid.objects.values_list("score", flat=True)) == sorted(
        held_out.values_list("value", flat=True)
    )
    assert Aid.objects.count() == 4


@pytest.fixture
def detecting():
    source = studies.filled_cohort(2)
    import_table("patient,truth\ncohort2,no\n")
    study = studies.draft(source=source, task=Study.Task.DETECT)
    set_design(study, admin(), "sequential")
    with aid_choice.changing_aid(study, admin()):
        aid_choice.type_cut_points(study, [0.2, 0.4, 0.6, 0.8], admin())
    return study


def map_file(path, peak=0.7, grid=GRID, dtype=np.float32):
    voxels = np.zeros(grid.size[::-1], dtype)
    voxels[3, 4, 12] = peak
    path.parent.mkdir(exist_ok=True)
    write_volume(Volume(voxels, grid), path)
    return path


def test_a_job_reads_uploaded_maps_and_no_file_outlasts_it(client, detecting, tmp_path, settings):
    def upload(**options):
        with map_file(tmp_path / "COHORT1.nii.gz", **options).open("rb") as file:
            assert "<progress" in client.post(f"{page}maps/", {"maps": file}, follow=True).text
        studies.run_jobs()
        sweep()
        assert not Upload.objects.exists()
        assert set(settings.QUARANTINE.iterdir()) <= earlier
        return client.get(page).text

    page, earlier = "/studies/study/protocol/aid/", set(settings.QUARANTINE.iterdir())
    client.force_login(admin())
    assert "has values outside 0 to 1" in upload(peak=70)
    assert "1 map uploaded" in upload()


def test_an_uploaded_map_is_shown_where_it_lies_and_nothing_sent_depends_on_the_findings(
    client, detecting, tmp_path
):
    map_file(tmp_path / "maps/COHORT1_detection_map.nii.gz")
    map_file(tmp_path / "maps/stranger.nii.gz")
    assert add_maps(detecting, sources([exams.zipped(tmp_path / "maps")]), admin()) == 1
    with pytest.raises(InputError, match="upload a detection map for C"):
        services.open_study(detecting, admin())
    other = detecting.cases.exclude(exam=detecting.detection_maps.get().exam).get()
    add_maps(detecting, sources([map_file(tmp_path / f"{other.label}.mha", 0)]), admin())
    reader = designs.start(detecting).readers.first()
    for own in reader.assignments.filter(arm__is_aided=False):
        submit_reading(own, Answer(no_lesion=True, no_lesion_category=1), 1)

    client.force_login(reader.user)
    address = reverse("workstation:case", args=[reader.assignments.exclude(case=other).last().pk])
    sent = client.get(address).json()
    overlay = sent["aid"]["overlay"]
    assert (sent["aid"]["category"], overlay["size"]) == (4, [1, 1, 1])
    assert list(zlib.decompress(base64.b64decode(overlay["strengths"]))) == [round(0.7 * 255)]
    assert np.array(overlay["to_index"]) @ [34, 28, 9, 1] == pytest.approx([0, 0, 0, 1])
    Finding.objects.update(position_lps_mm=[12, 22, 0])
    assert client.get(address).json() == sent
    ratings = study_table(detecting).ratings
    (raw,) = (
        row for column, row in zip(ratings.columns, ratings.scores, strict=True) if column.modality == "raw"
    )
    assert sorted(raw) == pytest.approx([0, 0.7])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("C2.nii", {"peak": 70}, "C2 has values outside 0 to 1"),
        ("C2.nii", {"peak": 1, "dtype": np.uint8}, "as a mask does"),
        ("C2.nii", {"grid": Grid.from_steps((16, 16, 5), (500, 0, 0), np.eye(3))}, "lies outside its exam"),
        ("c1_map.mha", {}, "two maps for C1"),
    ],
)
def test_one_bad_map_refuses_the_whole_upload(detecting, tmp_path, name, options, cause):
    files = [map_file(tmp_path / "C1.nii"), map_file(tmp_path / name, **options)]
    with pytest.raises(InputError, match=cause):
        add_maps(detecting, sources(files), admin())
    assert not detecting.detection_maps.exists()


def test_erasing_a_patient_takes_their_map_and_their_aid(detecting, tmp_path):
    add_maps(detecting, sources([map_file(tmp_path / f"C{number}.nii") for number in (1, 2)]), admin())
    erase_patient(designs.start(detecting).cases.first().exam.patient, admin())
    assert (detecting.detection_maps.count(), Aid.objects.count()) == (1, 1)


def test_a_whole_gland_model_aids_with_its_map_and_categories_fitted_on_other_exams(client):
    source = phantom_cohort(patients=4)
    model = trained("pixelwise", source)
    for exam in source.exams.all():
        ExamTruth.objects.get_or_create(
            exam=exam,
            defaults={"stated_significant": FindingTruth.objects.get(finding__exam=exam).is_significant()},
        )
    study = studies.draft(source=source, task=Study.Task.DETECT)
    services.sample_cases(study, 2, admin())
    set_design(study, admin(), "sequential")
    # Exams that the model has scored before are not mapped again.
    study.cohorts.add(others := studies.filled_cohort(8))
    ReportedCategory.objects.all().delete()
    for rank, exam in enumerate(others.exams.all()):
        Score.objects.create(model=model, exam=exam, value=rank / 10, head="")
        ReportedCategory.objects.create(finding=exam.findings.get(), category=2 if rank < 4 else 4)
    client.force_login(admin())
    client.post(reverse("protocol:aid", args=[study.slug]), {"model": model.pk, "source": "reports"})
    studies.run_jobs()
    protocol = Protocol.objects.get()
    assert [protocol.category(score, "") for score in (0.34, 0.36)] == [2, 4]

    designs.start(study)
    aid = Aid.objects.first()
    Finding.objects.update(position_lps_mm=[0, 0, 0])
    LesionMask.objects.all().delete()
    probability, highest = detect(model, aid.case.exam)
    assert (aid.score, aid.category) == (highest, protocol.category(highest, ""))
    assert bytes(aid.strengths) == overlay_fields(probability)["strengths"] != b""
    submit_reading(study.readers.first().assignments.first(), Answer(no_lesion=True, no_lesion_category=1), 1)
    assert not [note for note in study_table(study).notes if "unverified" in note]
