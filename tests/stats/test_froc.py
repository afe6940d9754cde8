import json
from dataclasses import replace

import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.stats import FreeResponse, FrocAnalysis, Lesion, Mark, Settings, analyze_froc
from readerstudy.tables.free_response import read_free_response
from readerstudy.tables.ratings import read_study_file

FIGURES = {
    "wAFROC": "wafroc",
    "AFROC": "afroc",
    "wAFROC1": "wafroc1",
    "HrAuc": "highest_mark_auc",
    "MaxLLF": "lesions_marked",
}
TRUTH = [Lesion("h1"), Lesion("h2"), Lesion("d1", "1", 0.75), Lesion("d1", "2", 0.25), Lesion("d2", "1")]
MARKS = [
    Mark("A", "mri", "h1", "", 2),
    Mark("A", "mri", "h1", "", 4),
    Mark("A", "mri", "d1", "1", 5),
    Mark("A", "mri", "d2", "1", 4),
    Mark("A", "mri", "d2", "", 1),
]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


def assert_equals_rjafroc(data, golden):
    result = analyze_froc(data, Settings(resamples=100))
    readers = {(r.reader, r.modality): r for r in result.readers}
    for row in golden["fom"]:
        ours = readers[row["reader"], row["modality"]]
        for key in FIGURES.keys() & row.keys():
            assert getattr(ours, FIGURES[key]) == close(row[key]), key
    for key, fixed in (
        {"rrrc": "none", "frrc": "readers", "rrfc": "cases"}.items() if "or_wafroc" in golden else ()
    ):
        block, result = (
            golden["or_wafroc"][key],
            analyze_froc(data, Settings("or", fixed=fixed, resamples=100)),
        )
        assert result.overall_test.p == close(block["FTests"][0]["p"])
        for ours, row in zip(result.comparisons, block["ciDiffTrt"], strict=True):
            assert (ours.difference, *ours.ci) == close((row["Estimate"], row["CILower"], row["CIUpper"]))
        for ours, row in zip(result.estimates, block["ciAvgRdrEachTrt"], strict=True):
            assert (ours.estimate, *ours.ci) == close((row["Estimate"], row["CILower"], row["CIUpper"]))


@pytest.mark.parametrize("name", ["froc_thompson", "froc_zanca"])
def test_figures_of_merit_and_tests_equal_rjafroc(real_data, name):
    marks, truth = (real_data / "mrmc" / f"{name}_{part}.csv" for part in ("marks", "truth"))
    golden = json.loads((real_data / "mrmc" / f"{name}.golden.json").read_text())
    data = read_free_response(marks, "marks", truth, "truth")
    assert_equals_rjafroc(data, golden)
    number = np.arange(len(data.lesion_case)) - np.searchsorted(data.lesion_case, data.lesion_case) + 1
    weights = number / np.bincount(data.lesion_case, number)[data.lesion_case]
    assert_equals_rjafroc(replace(data, lesion_weights=weights), golden["weights_by_lesion_number"])


@pytest.mark.parametrize(
    ("workbook", "results"), [("toy_froc", "native/toy_froc"), ("thompson_froc", "froc_thompson")]
)
def test_both_layouts_of_workbook_give_rjafrocs_results(real_data, workbook, results):
    data = read_study_file(real_data / "mrmc" / "native" / f"{workbook}.xlsx", workbook)
    assert_equals_rjafroc(data, json.loads((real_data / "mrmc" / f"{results}.golden.json").read_text()))


def test_a_small_study_worked_by_hand():
    result = analyze_froc(FreeResponse.from_rows(TRUTH, MARKS))
    (reader,) = result.readers
    # The healthy cases score 4 and nothing. The lesions win 2, 0.5 and 1.5 of those two comparisons.
    assert reader.wafroc == pytest.approx((0.75 * 2 + 0.25 * 0.5 + 1.5) / 4)
    assert (reader.afroc, reader.lesions_marked) == pytest.approx((4 / 6, 2 / 3))
    assert reader.curve.x == (0, 0, 0.25, 0.5, 0.75)
    assert reader.curve.y == pytest.approx((0, 1 / 3, 2 / 3, 2 / 3, 2 / 3), abs=1e-6)
    assert FrocAnalysis.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result


def test_the_mean_curve_keeps_a_reader_who_stopped_marking():
    result = analyze_froc(FreeResponse.from_rows(TRUTH, [*MARKS, Mark("B", "mri", "d1", "1", 3)]))
    (curve,) = result.curves
    assert curve.x == (0, 0, 0.25, 0.5, 0.75)
    assert curve.y == pytest.approx((0, 1 / 3, 0.5, 0.5, 0.5), abs=1e-6)


@pytest.mark.parametrize(
    ("truth", "marks", "cause"),
    [
        (TRUTH, [*MARKS, MARKS[2]], "repeats one on lesion 1"),
        (TRUTH, [Mark("A", "mri", "x", "", 1)], "a case that the truth does not list"),
        (TRUTH, [Mark("A", "mri", "d2", "2", 1)], "lesion 2, which the truth does not list"),
        ([*TRUTH, Lesion("h1", "1")], MARKS, "both healthy and diseased"),
        ([*TRUTH, Lesion("d1", "3", 0.5)], MARKS, "weights of case d1 must add up to 1"),
        (TRUTH[2:], MARKS[2:], "needs both healthy and diseased cases"),
    ],
)
def test_inconsistent_marks_are_refused(truth, marks, cause):
    with pytest.raises(InputError, match=cause):
        FreeResponse.from_rows(truth, marks)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["bootstrap", "or"])
def test_each_reader_is_judged_only_on_the_cases_that_they_saw(method):
    more = [*TRUTH, Lesion("h3"), Lesion("d3", "1"), Lesion("never read", "1")]
    seen = {"A": ("h1", "h2", "d1", "d2"), "silent": ("h3", "d3"), "one class": ("h3",)}
    read = [(reader, "mri", case) for reader, cases in seen.items() for case in cases]
    result = analyze_froc(FreeResponse.from_rows(more, MARKS, read), Settings(method))
    a, silent = result.readers
    assert a == analyze_froc(FreeResponse.from_rows(TRUTH, MARKS)).readers[0]
    assert (silent.wafroc, silent.lesions_marked) == (0.5, 0)
    assert result.estimates[0].estimate == pytest.approx((a.wafroc + 0.5) / 2)
    assert result.counts.patients == 6
    assert "one class in mri" in result.notes[0]
    json.dumps(result.to_json(), allow_nan=False)
    with pytest.raises(InputError, match="not listed as read"):
        FreeResponse.from_rows(more, MARKS, read[1:])


def test_groups_of_readers_are_compared_on_their_marks():
    marks = [replace(mark, reader=reader) for reader in "AB" for mark in MARKS] + [
        Mark("C", "mri", "d1", "1", 3)
    ]
    data = FreeResponse.from_rows(TRUTH, marks).with_group("senior", ["A", "B"]).with_group("junior", ["C"])
    result = analyze_froc(data)
    (comparison,) = result.comparisons
    assert (comparison.a, comparison.b) == ("junior", "senior")
    assert comparison.difference == pytest.approx(result.readers[2].wafroc - result.readers[0].wafroc)
