import pytest

from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.intake import table_import
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.apps.truth.models import ExamTruth, FindingTruth
from readerstudy.apps.truth.services import exam_outcomes, finding_outcomes, reported_categories
from tests.support import exams, studies
from tests.support.exams import INSIDE
from tests.support.importing import import_images, import_table

pytestmark = pytest.mark.django_db
HEADER = "patient,position,zone,truth\n"


@pytest.fixture(autouse=True)
def two_patients(db, tmp_path):
    import_images(exams.write(exams.exam("007") + exams.exam("AB1"), tmp_path / "exams"))


def outcomes(from_grade_group=2):
    return list(finding_outcomes(Exam.objects.all(), from_grade_group).values())


def test_rows_match_by_hospital_number_and_add_nothing_twice():
    for _ in range(2):
        assert import_table(f"{HEADER}007,{INSIDE},PZ,yes\nab1,{INSIDE},TZ,no\n") == []
        assert list(Finding.objects.order_by("pk").values_list("zone", flat=True)) == ["PZ", "TZ"]
        assert sorted(outcomes()) == [False, True]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("007,25 35 75.5,PZ,yes", "row 3: the position lies 62 mm outside the exam's T2 volume"),
        ("007,-25 -35 6,PZ,yes", "fits only as RAS"),
        (f"007,{INSIDE},PZ,no", "conflicts"),
        (f"007,{INSIDE},PZ,3+3", "conflicts with its grade group"),
        (f"007,{INSIDE},TZ,yes", "puts this finding in the PZ"),
        ("007,,,no", "worse than the truth for its whole exam"),
    ],
)
def test_one_faulty_row_holds_back_that_patient_and_no_other(row, cause):
    problems = import_table(f"{HEADER}007,{INSIDE},PZ,yes\n{row}\nAB1,{INSIDE},TZ,no\n")
    assert any(cause in problem for problem in problems), problems
    assert [finding.zone for finding in Finding.objects.all()] == ["TZ"]
    assert outcomes() == [False]


def test_a_number_that_lost_its_zeros_is_an_unknown_patient():
    (problem,) = import_table(f"{HEADER}7,{INSIDE},PZ,yes\n")
    assert "row 2: unknown patient" in problem
    assert not Finding.objects.exists()


def test_positions_that_fit_both_ways_are_refused_in_a_table_that_is_ras(tmp_path):
    centred = exams.exam("centred")
    for image in centred:
        image.ImagePositionPatient[:2] = [-15, -15]
    import_images(exams.write(centred, tmp_path / "centred"))
    problems = import_table(f"{HEADER}007,-25 -35 6,PZ,yes\ncentred,5 5 6,PZ,yes\n")
    assert "probably RAS too" in problems[1]
    assert not Finding.objects.exists()


def test_unknown_truth_is_not_negative_and_can_come_later():
    import_table(f"{HEADER}007,{INSIDE},PZ,\n")
    assert (Finding.objects.count(), outcomes()) == (1, [])
    assert import_table("patient,position,Gleason,basis\n007,25.01 35 6,3+4,Targeted biopsy\n") == []
    assert (Finding.objects.count(), FindingTruth.objects.get().basis) == (1, "biopsy")
    assert (outcomes(2), outcomes(3)) == ([True], [False])
    assert "conflicts" in import_table(f"patient,position,Gleason\n007,{INSIDE},4+3\n")[0]


@pytest.mark.parametrize(
    ("truth", "by_threshold"), [("yes", [[True], [True], []]), ("no", [[], [False], [False]])]
)
def test_a_bare_yes_or_no_settles_only_the_thresholds_that_it_implies(truth, by_threshold):
    import_table(f"{HEADER}007,{INSIDE},PZ,{truth}\n")
    assert [outcomes(threshold) for threshold in (1, 2, 3)] == by_threshold


def test_a_patient_can_have_truth_and_clinical_values_without_a_finding():
    import_table("patient_id,patient_age,psa,histopath_type,case_ISUP,case_csPCa\n007,93,7.7,RP,1,NO\n")
    truth = ExamTruth.objects.get()
    assert (truth.exam.age_years, truth.exam.psa_ng_ml, truth.basis) == (90, 7.7, "prostatectomy")
    assert exam_outcomes(Exam.objects.all(), 2) == {truth.exam_id: False}


def test_a_benign_finding_does_not_make_its_exam_negative():
    import_table(f"{HEADER}007,{INSIDE},PZ,no\nAB1,{INSIDE},PZ,yes\n")
    assert list(exam_outcomes(Exam.objects.all(), 2).values()) == [True]


def test_a_patient_with_two_exams_needs_a_date_that_fits_just_one(tmp_path):
    import_images(exams.write(exams.exam("007", study="2", StudyDate="20210403"), tmp_path / "later"))
    assert "several of the patient's exams" in import_table(f"{HEADER}007,{INSIDE},PZ,yes\n")[0]
    assert "no exam on that date" in import_table("patient,MRI date,truth\n007,2021-03-04,yes\n")[0]
    assert import_table("patient,MRI date,truth\n007,03/04/2021,yes\n") == []
    assert ExamTruth.objects.get().exam == Exam.objects.latest("pk")


def test_the_reports_category_is_kept_with_its_finding():
    assert import_table(f"patient,position,zone,PI-RADS\n007,{INSIDE},PZ,4\n") == []
    assert reported_categories(Exam.objects.all()) == {Finding.objects.get().pk: 4}
    assert "conflicts" in import_table(f"patient,position,PI-RADS\n007,{INSIDE},3\n")[0]


def test_a_table_is_matched_again_if_the_cohort_changed_before_its_transaction():
    cohort, plans = studies.filled_cohort(1), []
    table = StagedTable.read(f"patient,position,PI-RADS\ncohort1,{exams.INSIDE},4\n".encode())

    def make_plan():
        plans.append(table_import.plan(cohort, table))
        if len(plans) == 1:
            table_import.apply(cohort, table, "", None)
        return plans[-1]

    with table_import.planned_transaction(cohort, make_plan) as plan:
        assert (plans[0].adding, plan.adding) == (1, 0)
