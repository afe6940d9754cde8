import csv
import io
import re

import pytest

from readerstudy.apps.analysis.export import Export
from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.conduct.report import render_report
from readerstudy.apps.reading.services import Edit, submit_correction
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import outcomes
from tests.support import designs
from tests.support.importing import no_progress
from tests.support.studies import admin

pytestmark = pytest.mark.django_db


def cells(report, heading, row):
    found = re.search(rf"{heading}.*?<th>{row}</th>(.*?)</tr>", report, re.DOTALL)
    return re.findall(r">([^<>]+)</td>", found[1])


def test_the_report_of_an_aided_study_counts_what_its_readers_did():
    """Unaided, both say 3. With the aid, R1 takes the model's category and R2 keeps to 3."""
    study = designs.aided(repeated_patients=2)
    follower, other = study.readers.all()
    for own in follower.assignments.filter(session=1):
        designs.read([own], min(own.case.number, 5) if own.arm.is_aided else 3)
    designs.read(other.assignments.filter(session=1)[:11], 3)
    submit_correction(other.assignments.get(position=11), Edit(designs.answer(4), "w", 2, 1), "A <slip>")
    services.withdraw_reader(other, "Fell ill", admin())
    designs.let_pass(29)
    for own in follower.assignments.filter(session=2):
        designs.read([own], min(own.case.number, 5) if own.arm.is_aided else 1)
    services.close_study(study, admin())
    analysis = up_to_date_analysis(study, no_progress)
    report = render_report(study, analysis).decode()

    truth = outcomes(study)
    moves = [
        (min(case.number, 5) - 3, truth[case.subject_id]) for case in study.cases.all() if case.number != 3
    ]
    better = [move for move, is_significant in moves if (move > 0) == is_significant]
    mended = sum(move < 0 for move in better)
    expected = [11, 5, 5, len(better), 5 - len(better), mended, 2 - mended]
    assert cells(report, "Changes of mind", "all readers") == [str(count) for count in expected]
    assert cells(report, "with themselves", "R1")[:2] == ["4", "2"]
    assert cells(report, "Reading time and gaps", "aided")[:3] == ["12", "1", "0"]
    assert "Reason: A &lt;slip&gt;" in report
    assert "Reason: Fell ill" in report

    files = Export(analysis).files()
    rows = {
        name: list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))
        for name in ("ratings", "readings")
    }
    assert sum(row["reader"] == "R1" for row in rows["ratings"]) == 12
    shown = {
        (row["arm"], row["case"], row["aid_category"]) for row in rows["readings"] if row["case"] == "C2"
    }
    assert shown == {("unaided", "C2", ""), ("aided", "C2", "2")}
    assert sum(row["corrected"] == "1" for row in rows["readings"]) == 1
