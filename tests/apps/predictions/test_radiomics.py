"""The three systems in the running product, on phantoms."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import SimpleITK as sitk
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse

from cnn_service import read_manifest, recipe_for
from cnn_service.pixelwise.maps import Pixels
from readerstudy.apps.analysis.study_table import study_table
from readerstudy.apps.cases.models import AnatomyMask, Finding
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.intake import region_tables
from readerstudy.apps.predictions import bundles, detection, services
from readerstudy.apps.predictions.inputs import scans
from readerstudy.apps.predictions.lesions import cut_lesions
from readerstudy.apps.predictions.models import (
    BiasField,
    ExamMap,
    Score,
    SiteComparison,
    TrackScore,
    TrainedModel,
)
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import scoring
from readerstudy.apps.studies import services as study_services
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.truth import tracks
from readerstudy.apps.truth.models import (
    ExamTruth,
    FindingTruth,
    LesionMask,
    ReportedCategory,
    Track,
)
from readerstudy.errors import InputError
from readerstudy.stats import analyze, analyze_froc
from tests.support import studies
from tests.support.importing import import_images, import_table, no_progress
from tests.support.models import slice_folder
from tests.support.phantoms import phantom_cohort, quick_presets, trained

pytestmark = pytest.mark.django_db


def fold_that_left_out(model, exam):
    (number,) = (f.number for f in bundles.manifest_of(model).folds if exam.patient.key in f.patient_keys)
    return number


def test_zone_classifiers_train_from_the_page_and_stand_beside_the_readers_calls(coordinator):
    cohort = phantom_cohort(patients=10)
    study = studies.draft(source=cohort)
    form = ReadingForm.of(study)
    form.own_questions, form.analysed_answer = [{"text": "Pattern 4?", "choices": ["No", "Yes"]}], "q1"
    form.save()
    posted = {"cohorts": [cohort.pk], "kind": "zone-classifiers 10-rounds", "sequences": "all"}
    coordinator.post(
        reverse("studies:train", args=[study.slug]), {f"radiomics-{k}": v for k, v in posted.items()}
    )
    with quick_presets("zone-classifiers"):
        studies.run_jobs()
    model = study.model_readers.get().model
    assert not [note for note in bundles.manifest_of(model).card.notes if "was not used" in note]
    page = coordinator.get(reverse("predictions:model", args=[model.pk])).text
    for shown in ("PZ: five classifiers", "Iman and Davenport", "Naive Bayes", "At 50% specificity"):
        assert shown in page
    assert b"<svg" in coordinator.get(reverse("predictions:curves", args=[model.pk])).content
    downloaded = zipfile.ZipFile(
        io.BytesIO(coordinator.get(reverse("predictions:bundle", args=[model.pk])).content)
    )
    assert sorted(downloaded.namelist()) == [*(f"fold-{n}.safetensors" for n in range(1, 6)), "manifest.json"]

    later = phantom_cohort("later", first=11)
    coordinator.post(reverse("predictions:test", args=[model.pk]), {"cohort": later.pk})
    studies.run_jobs()
    validation = coordinator.get(reverse("predictions:model", args=[model.pk])).text.split("Tested on later")[
        1
    ]
    assert "PZ: operating points" in validation
    assert reverse("predictions:test_curves", args=[model.pk, model.trials.get().pk]) in validation

    study_services.open_study(study, studies.admin())
    studies.run_jobs()
    for score in Score.objects.all():
        assert score.fold == fold_that_left_out(model, score.finding.exam)
    for reader in study.readers.all():
        for number, assignment in enumerate(reader.assignments.all()):
            answer = Answer(
                lesions=(Lesion(zone="PZ", t2=3, dwi=3 + number % 2, dce=False),),
                questions={"q1": ["No", "Yes"][number % 2]},
            )
            submit_reading(assignment, answer, active_s=30)
    (at_yes,) = (one for one in analyze(study_table(study).ratings).thresholds if one.threshold == 1)
    assert {one.modality for one in at_yes.sensitivity.estimates} >= {
        "unaided",
        "at 50% specificity",
        "at the radiologists' specificity",
        "at the ideal corner",
    }

    AnatomyMask.objects.filter(kind="urine", exam=cohort.exams.first()).delete()
    with (
        bundles.fetched(model) as folder,
        pytest.raises(InputError, match=r"needs a urine reference for P-\w+-E"),
    ):
        call_command("predict", folder, cohort.slug, out=folder / "scores.csv")
    LesionMask.objects.all().delete()
    with pytest.raises(InputError, match=r"needs a lesion outline for P-\w+-E"):
        trained("zone-classifiers", cohort)


def test_simulated_biopsy_scores_tracks_with_the_reports_category_and_runs_n4_once(
    coordinator, monkeypatch, django_capture_on_commit_callbacks
):
    cohort, runs = phantom_cohort(), []
    monkeypatch.setattr(scans, "bias_field", lambda t2, n4=scans.bias_field: runs.append(1) or n4(t2))
    model = trained("simulated-biopsy", cohort)
    card = bundles.manifest_of(model).card
    assert card.out_of_fold[0].lesions == Track.objects.count() == 36
    assert not any("ICC" in note for note in card.notes)
    page = coordinator.get(reverse("predictions:model", args=[model.pk])).text
    for shown in ("Shape only", "PI-RADS only", "SVM, PI-RADS + 2", "DeLong", "of 107, on"):
        assert shown in page

    finding = Finding.objects.first()
    exam, centre = finding.exam, np.array(finding.position_lps_mm)
    ReportedCategory.objects.filter(finding=finding).update(category=5)
    through, beside = (
        tracks.add_track(exam, np.add(centre, [x, 0, -6]), np.add(centre, [x, 0, 6]), studies.admin())
        for x in (0, 20 * np.sign(exam.series.first().grid.centre_lps_mm[0] - centre[0]))
    )
    requests = [services.score_track(model, track, studies.admin()) for track in (through, beside)]
    studies.run_jobs()
    assert [(one.category, one.fold) for one in TrackScore.objects.order_by("pk")] == [
        (category, fold_that_left_out(model, exam)) for category in (5, 1)
    ]
    assert all(0 < one.value < 1 for one in TrackScore.objects.all())
    assert len(runs) == 6

    ReportedCategory.objects.filter(finding=finding).delete()
    services.score_track(model, through, studies.admin())
    studies.run_jobs()
    requests[0].refresh_from_db()
    assert requests[0].value is None
    assert "needs the report's PI-RADS" in requests[0].job.message

    kept = BiasField.objects.get(series__exam=exam).file
    with django_capture_on_commit_callbacks(execute=True):
        erase_patient(exam.patient, studies.admin())
    assert not default_storage.exists(kept)
    assert not TrackScore.objects.exists()
    assert not Track.objects.filter(exam=exam.pk).exists()


def test_simulated_biopsy_says_when_it_skips_the_icc_filter_and_is_validated_on_new_patients_only(tmp_path):
    phantom_cohort("home")
    Track.objects.update(repeats=[])
    with quick_presets("simulated-biopsy"):
        call_command("train", "simulated-biopsy", "home", out=tmp_path, stdout=io.StringIO())
    assert any("The ICC filter was skipped" in note for note in read_manifest(tmp_path).card.notes)
    phantom_cohort("away", first=11)
    printed = io.StringIO()
    call_command("validate", tmp_path, "home", "away", as_json=True, stdout=printed)
    result = json.loads(printed.getvalue())
    assert result["performance"][0]["lesions"] == 36
    assert "36 of 72 lesions are of training patients, and were left out." in result["notes"]
    assert "Differences in AUC" in [table["title"] for table in result["report"]["tables"]]


def test_a_radiomics_model_is_compared_across_sites_like_any_other():
    for name, first in (("here", 1), ("there", 11)):
        studies.filled_cohort(10, name)
        lines = (f"{name}{n},{1.1 - 0.4 * (n % 2) + (n + first) / 500}\n" for n in range(1, 11))
        table = region_tables.read("measures", ("patient,ADC\n" + "".join(lines)).encode())
        region_tables.apply(studies.cohort(name), table, None)
    with quick_presets("zone-classifiers"):
        call_command(
            "compare_sites",
            "zone-classifiers",
            "here",
            "there",
            sequences=["adc"],
            shuffles=0,
            stdout=io.StringIO(),
        )
    (found,) = SiteComparison.objects.get().result
    assert found["sequences"] == "mean ADC"
    assert {
        cell["performance"]["auc"]["value"] > 0.9
        for row in found["matrices"][0]["rows"]
        for cell in row["cells"]
    } == {True}


def test_a_real_exam_and_its_masks_give_each_systems_input(real_data):
    masks = [
        real_data / "picai-noncommercial/masks" / f"ProstateX-0000_{kind}.nii.gz"
        for kind in ("lesion", "gland")
    ]
    assert import_images(real_data / "prostatex-dicom/exams/ProstateX-0000.zip", *masks) == []
    assert (
        import_table("patient,pos,zone,PI-RADS,PSA\nProstateX-0000,25.7457 31.8707 -38.511,PZ,4,13\n") == []
    )

    def lesion(family):
        (found,) = cut_lesions(Finding.objects.all(), recipe_for(family), no_progress).values()
        return found

    lesion_ml, gland_ml = (
        np.count_nonzero(sitk.GetArrayViewFromImage(image)) * np.prod(image.GetSpacing()) / 1000
        for image in map(sitk.ReadImage, masks)
    )
    measured = lesion("zone-classifiers")
    assert [measured.measures[name] for name in ("tumour volume", "PSA density")] == pytest.approx(
        [lesion_ml, 13 / gland_ml], rel=1e-4
    )
    assert set(measured.missing.values()) == {"a urine reference", "the DCE phases"}
    biopsied = lesion("simulated-biopsy")
    assert (list(biopsied.measures.values()), biopsied.missing) == ([4], {})
    place = lesion("pixelwise").place
    pixels = Pixels(place.scan.aligned())
    adc = pixels.exam.adc[:, ::2, ::2]
    # The tumour restricts diffusion more than the tissue on the gland's other side.
    across = 2 * pixels.grid.centre_lps_mm[0] - place.points_lps_mm[0][0]
    assert pixels.score_at(adc, place.points_lps_mm[0]) < pixels.score_at(
        adc, [across, *place.points_lps_mm[0][1:]]
    )


def test_pixelwise_model_maps_exams_without_their_truth_and_joins_the_readers_froc(coordinator):
    cohort = phantom_cohort()
    for truth in FindingTruth.objects.filter(stated_significant=False):
        ExamTruth.objects.create(exam=truth.finding.exam, stated_significant=False)
    # A healthy exam with no finding counts in the FROC, and at no point.
    FindingTruth.objects.filter(stated_significant=False).last().finding.delete()
    model = trained("pixelwise", cohort)
    card = bundles.manifest_of(model).card
    assert (card.patients, card.out_of_fold[0].lesions) == (6, 5)
    page = coordinator.get(reverse("predictions:model", args=[model.pk])).text
    for shown in ("The four learners: wAFROC", "XGBoost", "Boosted parallel random forest"):
        assert shown in page

    study = studies.draft(source=cohort, task="detect")
    with pytest.raises(InputError, match="use a pixel-wise model"):
        scoring.train_model(study, [cohort], "", studies.admin())
    scoring.add_model(study, model, "Detector", studies.admin())
    studies.run_jobs()
    study_services.open_study(study, studies.admin())
    studies.run_jobs()
    assert (
        "6 exams were scored by the fold" in coordinator.get(reverse("studies:model", args=[study.slug])).text
    )
    truth = outcomes(study)
    for reader in study.readers.all():
        for assignment in reader.assignments.all():
            found = assignment.case.exam.findings.all() if truth[assignment.case.exam_id] else []
            marks = [
                Lesion(zone="PZ", t2=4, dwi=4, dce=True, position_lps_mm=tuple(one.position_lps_mm))
                for one in found
            ]
            submit_reading(
                assignment,
                Answer(lesions=tuple(marks), no_lesion=not marks, no_lesion_category=None if marks else 2),
                active_s=30,
            )
    estimates = analyze_froc(study_table(study).marks).estimates
    assert [one.readers for one in estimates if one.algorithm] == [("Detector",)]

    exam = FindingTruth.objects.filter(stated_significant=True).first().finding.exam
    scored = Score.objects.get(exam=exam)
    assert scored.fold == fold_that_left_out(model, exam)
    LesionMask.objects.all().delete()
    FindingTruth.objects.all().delete()
    volume, highest = detection.detect(model, exam)
    assert highest == scored.value
    services.map_exam(model, exam, studies.admin())
    studies.run_jobs()
    np.testing.assert_allclose(ExamMap.objects.get().volume().values(), volume.values(), atol=1 / 500)

    exam.anatomy_masks.all().delete()
    exam.series.filter(role="dwi").delete()
    with pytest.raises(InputError, match=f"a gland outline for {exam.patient.pseudonym}.*the DWI series"):
        detection.detect(model, exam)


def test_a_model_that_cannot_do_without_a_sequence_is_refused_on_the_form(coordinator):
    posted = {
        "name": "M",
        "kind": "pixelwise bprf",
        "sequences": "t2",
        "significant_grade_group": 2,
        "seed": 0,
    }
    page = coordinator.post(reverse("predictions:new"), posted | {"cohorts": [studies.filled_cohort(2).pk]})
    assert "Pixel-wise detection needs ADC and DWI" in page.text
    assert not TrainedModel.objects.exists()


def feature_table(path, first, count=20):
    rng = np.random.default_rng(first)
    lines = (
        f"MRN{n},PZ,{'3+4' if n % 2 else '3+3'},{rng.normal(1.1 - 0.3 * (n % 2), 0.1):.3f},"
        f"{rng.uniform():.2f},{'yes' if n % 2 or n % 8 == 0 else 'no'}\n"
        for n in range(first, first + count)
    )
    path.write_text("patient,zone,Gleason score,ADC,PSAd,radiologist 1\n" + "".join(lines))
    return str(path)


def test_a_feature_table_alone_trains_and_a_later_one_validates(tmp_path):
    earlier, later = feature_table(tmp_path / "earlier.csv", 0), feature_table(tmp_path / "later.csv", 16, 12)
    with quick_presets("zone-classifiers"):
        call_command("train", "zone-classifiers", earlier, out=tmp_path / "model", stdout=io.StringIO())
    call_command("predict", tmp_path / "model", earlier, out=tmp_path / "scores.csv")
    trained_on, predicted = (
        [line.split(",")[-1] for line in (tmp_path / name).read_text().splitlines()]
        for name in ("model/out_of_fold.csv", "scores.csv")
    )
    assert predicted == trained_on
    assert b"MRN" not in b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    printed = io.StringIO()
    call_command("validate", tmp_path / "model", later, as_json=True, stdout=printed)
    result = json.loads(printed.getvalue())
    assert result["performance"][0]["lesions"] == 8
    (points,) = result["report"]["tables"]
    rows = {name: [one["value"] for one in figures[:2]] for name, *figures in points["rows"]}
    assert rows["Mean of 1 radiologist"] == [1, 0.75]
    assert "At the radiologists' specificity" in rows
    with pytest.raises(InputError, match="only zone-classifiers takes a feature table"):
        call_command("train", "pixelwise", earlier, out=tmp_path / "other")


def test_single_slices_train_the_systems_that_they_suit(tmp_path):
    folder = str(slice_folder(tmp_path / "slices"))
    for family in ("zone-classifiers", "pixelwise"):
        with quick_presets(family):
            call_command("train", family, folder, out=tmp_path / family, stdout=io.StringIO())
        assert read_manifest(tmp_path / family).card.out_of_fold[0].auc.value > 0.9
    with pytest.raises(InputError, match="needs whole T2 volumes"):
        call_command("train", "simulated-biopsy", folder, out=tmp_path / "biopsy")


def test_the_web_server_starts_without_the_learning_libraries():
    script = (
        "import sys, django; django.setup(); import readerstudy.config.urls, readerstudy.config.celery;"
        "print(*{'sklearn', 'imblearn', 'xgboost', 'torch'} & sys.modules.keys())"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )
