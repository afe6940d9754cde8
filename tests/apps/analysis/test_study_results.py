import io

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from readerstudy.apps.analysis import blinding, study_table
from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.predictions.models import Score
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import services
from readerstudy.apps.studies.scoring import ModelScores
from tests.support import studies
from tests.support.importing import no_progress

pytestmark = pytest.mark.django_db


def by_column(ratings):
    return {
        (column.reader, column.modality): scores
        for column, scores in zip(ratings.columns, ratings.scores, strict=True)
    }


def test_a_model_and_each_combination_are_readers_of_the_same_table(monkeypatch):
    study = studies.read_all(studies.opened(readers=4))
    scores = {case.subject_id: Score(value=case.number / 10, head="PZ") for case in study.cases.all()}
    monkeypatch.setattr(study_table, "model_scores", lambda _: [ModelScores("CNN", 1, scores, ["A note."])])
    table = study_table.study_table(study)
    columns = by_column(table.ratings)
    assert columns["CNN", "raw"].tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    mean = (columns["R2", "unaided"] + columns["CNN", "binned"]) / 2
    assert np.array_equal(columns["R2", "with CNN, unrounded"], mean)
    assert np.array_equal(columns["R2", "with CNN"], np.ceil(mean))
    assert np.array_equal(
        columns["R2", "with second reader"],
        np.ceil((columns["R2", "unaided"] + columns["R4", "unaided"]) / 2),
    )
    assert "CNN: A note." in table.notes


def test_readings_without_a_category_and_missing_ones_are_counted():
    study = studies.opened()
    answer = Answer(lesions=(Lesion(zone="PZ", t2=3),), inadequate=("dwi",))
    submit_reading(study.readers.first().assignments.first(), answer, active_s=1)
    studies.read_all(study)
    studies.add_reader(study)
    interim, no_category = study_table.study_table(study).notes
    assert interim == "These results are interim: 12 of 18 readings were submitted."
    assert no_category.startswith("1 of 12 submitted readings have no PI-RADS category")


def test_the_answer_that_the_study_chose_is_the_one_analysed():
    study = studies.draft(readers=1)
    ReadingForm.objects.create(study=study, asks_confidence=True, analysed_answer="confidence")
    services.open_study(study, studies.admin())
    for assignment in study.readers.get().assignments.all():
        answer = Answer(lesions=(Lesion(zone="PZ", t2=3, dwi=3),), confidence=10 * assignment.case.number)
        submit_reading(assignment, answer, active_s=1)
    assert study_table.study_table(study).ratings.scores.tolist() == [[10, 20, 30, 40, 50, 60]]


def test_readings_of_one_class_fail_with_the_cause_and_can_still_be_exported(client):
    study = studies.opened()
    submit_reading(
        study.readers.first().assignments.first(),
        Answer(lesions=(Lesion(zone="PZ", t2=3, dwi=3),)),
        active_s=1,
    )
    client.force_login(studies.admin())
    services.close_study(study, studies.admin())
    client.post("/studies/study/results/", {"by_protocol": ""})
    studies.run_jobs()
    assert "An AUC needs both classes" in client.get("/studies/study/results/").text
    assert len(client.get("/studies/study/readings.csv").text.splitlines()) == 2


def test_new_readings_make_the_results_out_of_date(client):
    study = studies.read_all(studies.opened())
    first = up_to_date_analysis(study, no_progress)
    client.force_login(studies.admin())
    blinding.unblind(study, "A test", studies.admin())
    assert up_to_date_analysis(study, no_progress) == first
    assert "since this analysis" not in client.get("/studies/study/results/").text
    studies.add_reader(study)
    studies.read_all(study)
    assert "since this analysis" in client.get("/studies/study/results/").text
    assert len(up_to_date_analysis(study, no_progress).result.readers) == 3


def test_a_comment_that_looks_like_a_formula_stays_text():
    study = studies.draft()
    ReadingForm.objects.create(study=study, asks_comment=True)
    services.open_study(study, studies.admin())
    answer = Answer(lesions=(Lesion(zone="PZ", t2=3, dwi=3),), comment="=1+1")
    submit_reading(study.readers.first().assignments.first(), answer, active_s=1)
    files = Export(up_to_date_analysis(studies.read_all(study), no_progress)).files()
    assert b",'=1+1," in files["readings.csv"]
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(files["results.xlsx"])).get_sheet_by_name("readings")
    assert any("=1+1" in row for row in sheet.to_python())
