import pytest

from readerstudy.apps.cases.models import Finding
from readerstudy.apps.predictions.inputs.subjects import lesion_id
from readerstudy.apps.predictions.score_table import blank_rows, read_scores
from readerstudy.errors import InputError
from readerstudy.tables.writer import csv_bytes, xlsx_bytes
from tests.support import studies

pytestmark = pytest.mark.django_db


@pytest.fixture
def cases():
    """The first patient also has a finding that is no case."""
    studies.filled_cohort(2)
    first, second = Finding.objects.order_by("pk")
    Finding.objects.filter(pk=first.pk).update(position_lps_mm=[1.5, 2, 3])
    Finding.objects.create(exam=first.exam, number=2, zone="TZ", position_lps_mm=[9, 9, 9])
    return {"C1": Finding.objects.get(pk=first.pk), "C2": second}


def test_each_way_of_naming_a_case_gives_the_same_scores(cases):
    first, second = cases.values()
    header, *blank = blank_rows(cases)
    filled = [header, *([*row[:-1], score] for row, score in zip(blank, (0.25, -3), strict=True))]
    tables = [
        csv_bytes(filled),
        xlsx_bytes({"Scores": filled}),
        b"Our model\n\nCase;Probability\nc2;-3\nC1;0,25\nC9;1\n",
        f"lesion_id,score\n{lesion_id(first)},.25\n{lesion_id(second)},-3\nother,1".encode(),
        b"MRN,pos,score\ncohort1,1 2 3,0.25\ncohort1,9 9 9,0.9\nCOHORT2,,-3\nstranger,0 0 0,1",
        f"patient,x,y,z,score\n{first.exam.patient.pseudonym},1,2,3,0.25\ncohort2,,,,-3\ncohort2,,,,-3".encode(),
        b"case,patient,pos,score\nC2,cohort1,1 2 3,0.25\nC1,cohort2,,-3",
    ]
    for table in tables:
        assert read_scores(table, cases) == {first.pk: 0.25, second.pk: -3}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("patient,score\ncohort1,1\ncohort2,1", "row 2: it fits several of the patient's findings"),
        ("patient,pos,score\ncohort1,-1.5 -2 3,1\ncohort2,,1", "no score for 1 of the 2 cases: C1"),
        ("case,score\nC1,1\nC2,NA", "no score for 1 of the 2 cases: C2"),
        ("case,score\nC1,1\nC2,Mr cohort2", "row 3: the score must be a plain number"),
        ("case,score\nC1,1\nC2,1\nC1,0", "row 4: it gives the finding of row 2 another score"),
        ("name,score\ncohort1,1", "does not say whose scores"),
        ("patient,PSA\ncohort1,1", "lacks a column"),
    ],
)
def test_a_fault_is_named_and_no_cell_is_quoted(cases, table, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_scores(table.encode(), cases)
    assert "cohort" not in str(refusal.value)
