import numpy as np
import pytest

from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.marks import Matcher
from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.apps.truth.models import LesionMask
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from tests.support import studies
from tests.support.importing import import_images, import_table, no_progress

pytestmark = pytest.mark.django_db
# Each significant finding is at (25, 35, 6).
NEAR, FAR = (31.0, 35.0, 6.0), (12.0, 22.0, 6.0)


@pytest.fixture
def study(tmp_path):
    source = studies.filled_cohort()
    import_table("patient,truth\ncohort2,no\ncohort4,no\ncohort6,no\n")
    strip = np.zeros((5, 16, 16), np.uint8)
    strip[2, 7:9, 0:9] = 2
    strip[2, 14:, 14:] = 2
    strip[2, 9, 0:3] = 3  # Another lesion, which touches the first.
    write_volume(
        Volume(strip, Grid.from_steps((16, 16, 5), (10, 20, 0), np.diag([2, 2, 3]))),
        tmp_path / "cohort1_lesion.mha",
    )
    import_images(tmp_path)
    return studies.opened(source=source, task=Study.Task.DETECT)


@pytest.mark.parametrize(
    ("rule", "position", "with_mask", "without"),
    [
        ("mask", (11, 35, 6), "1", ""),
        ("mask", NEAR, "", "1"),
        ("mask", (11, 38, 6), "", ""),
        ("mask", (39, 49, 6), "", ""),
        ("distance", (11, 35, 6), "", ""),
        ("distance", NEAR, "1", "1"),
    ],
)
def test_a_mark_hits_by_the_protocols_rule(study, rule, position, with_mask, without):
    Protocol.objects.update(match_rule=rule)
    matcher = Matcher(Study.objects.get())
    lesions = {exam: own[0] for exam, own in Matcher(study).lesions.items()}
    masked = next(exam for exam, lesion in lesions.items() if lesion.outline)
    bare = next(exam for exam in lesions if exam != masked)
    assert (matcher.hit(masked, position), matcher.hit(bare, position)) == (with_mask, without)


def test_marks_give_the_wafroc_that_counting_by_hand_gives(study):
    def marked(*marks):
        return Answer(lesions=tuple(Lesion(zone="PZ", t2=s, dwi=s, position_lps_mm=at) for at, s in marks))

    on_it, nothing = (25.0, 35.0, 6.0), Answer(no_lesion=True, no_lesion_category=1)
    truth = outcomes(study)
    for reader in study.readers.all():
        positives = iter([marked((on_it, 5), (on_it, 3)), marked((on_it, 3)), marked((FAR, 5))])
        negatives = iter([marked((FAR, 4)), nothing, nothing])
        for assignment in reader.assignments.all():
            submit_reading(
                assignment, next(positives if truth[assignment.case.subject_id] else negatives), 10
            )
    analysis = up_to_date_analysis(study, no_progress)
    # Lesions score 5, 3 and nothing against healthy exams' 4, nothing and nothing: 3 + 2 + 1 of 9 pairs.
    assert analysis.lesion_result.estimates[0].estimate == pytest.approx(6 / 9)
    assert analysis.result.estimates[0].estimate == pytest.approx(8 / 9)
    assert analysis.figures.filter(name="froc").exists()
    assert b"finding_hit" in Export(analysis).files()["marks.csv"]


def test_a_finding_imported_after_opening_changes_no_match(study):
    exam = LesionMask.objects.get().exam_id
    assert import_table("patient,position,zone,truth\ncohort1,12 22 6,PZ,yes\n") == []
    assert Matcher(study).hit(exam, FAR) == ""
