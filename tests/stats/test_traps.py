"""Tables that trip other packages: each gets the right answer, or a message that names the cause."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from readerstudy.errors import InputError
from readerstudy.stats import Rating, Ratings, Settings, analyze, plan_power

METHODS = ["bootstrap", "or", "ustat"]


def rows(modality, readers="ABCD", cases=range(40), separation=1.5, seed=0):
    random = np.random.default_rng([seed, *modality.encode()])
    return [
        Rating(reader, modality, str(case), bool(case % 2), case % 2 * separation + random.normal())
        for reader in readers
        for case in cases
    ]


def run(table, method="or", **choices):
    result = analyze(Ratings.from_rows(table), Settings(method, **{"resamples": 1000} | choices))
    json.dumps(result.to_json(), allow_nan=False)
    return result


def reader_aucs(result, modality):
    return [reader.estimate for reader in result.readers if reader.modality == modality]


@pytest.mark.parametrize("method", METHODS)
def test_modalities_that_share_no_reader_or_case_are_independent(method):
    result = run(rows("ct") + rows("mri", "EFGH", range(40, 80)), method)
    ct, mri = result.estimates
    assert result.comparisons[0].difference == pytest.approx(ct.estimate - mri.estimate)
    assert result.comparisons[0].se == pytest.approx(np.hypot(ct.se, mri.se), rel=0.1)


@pytest.mark.parametrize(("readers", "test"), [("ABCD", stats.ttest_rel), ("EFGHI", stats.ttest_ind)])
def test_with_fixed_cases_a_comparison_is_students_test(readers, test):
    result = run(rows("ct") + rows("mri", readers), fixed="cases")
    assert result.comparisons[0].p == pytest.approx(
        test(reader_aucs(result, "ct"), reader_aucs(result, "mri")).pvalue
    )


def test_readers_who_read_only_one_modality_still_count():
    tables = (rows("ct", "ABCDE", seed=seed) + rows("mri", "CDEFG", seed=seed) for seed in range(150))
    found = [run(table, resamples=100, fixed="cases").comparisons[0] for table in tables]
    assert np.mean([c.se**2 for c in found]) == pytest.approx(np.var([c.difference for c in found]), rel=0.25)


def test_a_negative_unbiased_variance_is_named_and_the_default_still_answers():
    noisy = rows("ct", "AB", range(10), seed=7) + rows("mri", "AB", range(10), seed=7)
    (comparison,) = run(noisy, "ustat").comparisons
    assert (comparison.ci, comparison.p) == (None, None)
    assert "negative" in comparison.note
    assert run(noisy, "bootstrap").comparisons[0].se > 0


@pytest.mark.parametrize("method", METHODS)
def test_one_reader_gets_an_interval_over_cases_and_is_told_so(method):
    result = run(rows("ct", "A") + rows("mri", "A"), method)
    assert result.comparisons[0].se == pytest.approx(result.reader_comparisons[0].comparison.se, rel=0.08)
    assert "One reader only" in result.sentence


@pytest.mark.parametrize("method", METHODS)
def test_a_perfect_reader_gets_an_exact_interval_and_not_a_point(method):
    result = run(rows("ct", separation=99) + rows("mri"), method)
    assert result.estimates[0].estimate == 1
    assert result.estimates[0].ci == pytest.approx(stats.binomtest(20, 20).proportion_ci())
    assert result.comparisons[0].se == pytest.approx(result.estimates[1].se)


@pytest.mark.parametrize("method", METHODS)
def test_identical_modalities_have_no_p_value(method):
    (comparison,) = run(
        rows("ct") + [replace(row, modality="copy") for row in rows("ct")], method
    ).comparisons
    assert (comparison.difference, comparison.p) == (0, None)
    assert "variance estimate is zero" in comparison.note


def test_an_auc_under_one_half_is_never_flipped():
    upright, reversed_ = run(rows("ct")), run([replace(row, score=-row.score) for row in rows("ct")])
    assert reversed_.estimates[0].estimate == pytest.approx(1 - upright.estimates[0].estimate)
    assert "under 0.5" in reversed_.notes[0]


def test_numbered_labels_sort_as_numbers_and_keep_their_scores():
    result = run(rows("10", ["2", "10", "1"], separation=0) + rows("9", ["10", "1", "2"], separation=99))
    assert [(r.modality, r.reader) for r in result.readers[:4]] == [
        ("9", "1"),
        ("9", "2"),
        ("9", "10"),
        ("10", "1"),
    ]
    assert (result.comparisons[0].a, result.estimates[0].estimate) == ("9", 1)
    assert result.comparisons[0].difference > 0.3


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (rows("ct", cases=range(1, 40, 2)), "no healthy case"),
        (rows("ct", cases=range(0, 40, 2)), "no diseased case"),
        (rows("ct") + rows("ct")[3:4], "row 161: it repeats row 4. Reader A has two scores for case 3"),
        (
            [*rows("ct"), Rating("E", "ct", "0", True, 1)],
            'row 161: case 0 has truth "1" here, but "0" in row 1',
        ),
        ([*rows("ct"), Rating("E", "ct", "0", False, 1, "P1")], "row 1: the patient is empty"),
        ([*rows("ct"), Rating("E", "ct", "0", 2, 1)], "row 161: the truth must be 1 or 0"),
        ([*rows("ct"), Rating("E", "ct", "0", False, np.inf)], "row 161: the score is infinite"),
        (rows("ct", "A", [0]) + rows("ct", "B", [1]), "No reader has scored both"),
        ([], "holds no scores"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_analysed_is_refused_with_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        run(table)


@pytest.mark.parametrize("method", METHODS)
def test_a_one_sided_test_looks_in_the_direction_asked(method):
    table = rows("new", separation=2.2) + rows("old", separation=1)
    both, greater, less = (
        run(table, method, alternative=a, resamples=10**4) for a in ("two-sided", "greater", "less")
    )
    assert greater.comparisons[0].p == pytest.approx(both.comparisons[0].p / 2)
    assert less.comparisons[0].p == pytest.approx(1 - greater.comparisons[0].p)
    assert "Superiority of modality new to modality old is shown" in greater.sentence
    assert "Superiority of modality old to modality new is not shown" in less.sentence


@pytest.mark.parametrize(("alternative", "end", "sign"), [("greater", 0, -1), ("less", 1, 1)])
def test_non_inferiority_is_shown_just_when_the_interval_clears_the_margin(alternative, end, sign):
    table = rows("new") + rows("old")
    result = run(table)
    assert "does not show equivalence" in result.sentence
    limit = sign * result.comparisons[0].ci[end]
    narrow, wide = (run(table, alternative=alternative, margin=limit + step) for step in (-1e-6, 1e-6))
    assert (narrow.comparisons[0].significant, wide.comparisons[0].significant) == (False, True)
    assert wide.comparisons[0].p == pytest.approx(0.025, abs=1e-5)


def test_a_p_value_is_never_zero():
    table = rows("ct", cases=range(2000), separation=5) + rows("mri", cases=range(2000), separation=-5)
    assert run(table, "bootstrap", resamples=999).comparisons[0].p == 0.001
    assert run(table, fixed="readers").comparisons[0].p > 0


def test_copies_of_a_patients_lesion_add_no_evidence_or_are_refused():
    single = rows("ct") + rows("mri")
    copied = [
        replace(row, case=f"{row.case}.{copy}", patient=row.case) for row in single for copy in range(3)
    ]
    for choices in ({"method": "bootstrap"}, {}, {"covariance": "delong"}):
        once, thrice = (run(table, thresholds=(1,), **choices) for table in (single, copied))
        assert thrice.estimates[0].ci == pytest.approx(once.estimates[0].ci, rel=1e-6)
        assert thrice.thresholds[0].ppv.estimates[0].ci == pytest.approx(
            once.thresholds[0].ppv.estimates[0].ci
        )
        assert thrice.readers[0].ci == pytest.approx(once.readers[0].ci)
    assert (once.agreement[0].icc[0].ci is None, thrice.agreement[0].icc[0].ci is None) == (False, True)
    assert plan_power(Ratings.from_rows(copied)).power == pytest.approx(
        plan_power(Ratings.from_rows(single)).power
    )
    for choices in ({"method": "ustat"}, {"covariance": "unbiased"}):
        with pytest.raises(InputError, match="one case a patient"):
            run(copied, **choices)


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("ABM"), st.sampled_from("xyz"), st.integers(0, 5)), st.integers(1, 5)
    ),
    st.sampled_from([*METHODS, "ustat-mle"]),
    st.booleans(),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_scrap_of_a_table_gives_sound_numbers_or_a_message(scores, method, clustered, with_algorithm):
    table = [
        Rating(
            r,
            m,
            str(c),
            c % 2 == 1,
            score,
            str(c // 3 if clustered else c),
            algorithm=with_algorithm and r == "M",
        )
        for (r, m, c), score in scores.items()
    ]
    try:
        result = run(table, method, resamples=100)
    except InputError:
        return
    for estimate in result.estimates:
        assert (
            estimate.note
            if estimate.ci is None
            else 0 <= estimate.ci[0] <= estimate.estimate <= estimate.ci[1] <= 1
        )
    for comparison in result.comparisons:
        assert comparison.note if comparison.p is None else 0 < comparison.p <= 1


@pytest.mark.parametrize(("score", "is_named"), [(4, False), (44, True), (0.73, True)])
def test_a_score_off_the_other_readers_scale_is_named(score, is_named):
    *others, last = [replace(row, score=int(np.clip(row.score + 2, 1, 5))) for row in rows("mri")]
    notes = run([*others, replace(last, score=score)]).notes
    assert any("reader D in mri has other scores" in note for note in notes) == is_named
