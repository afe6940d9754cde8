"""A study's own table: reader groups, an algorithm, aided modalities, zones, several lesions a patient."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.multitest import multipletests

from readerstudy.errors import InputError
from readerstudy.stats import Analysis, Rating, Ratings, Settings, analyze
from readerstudy.tables.ratings import ratings_csv, read_ratings

QUICK = Settings(resamples=500)


def study_rows(truth, patients, zones, experienced=3, seed=0):
    random = np.random.default_rng(seed)
    truth = np.array(truth, bool)
    look = 1.5 * truth + random.normal(size=len(truth))
    raw = 1 / (1 + np.exp(0.7 - look - random.normal(size=len(truth))))
    binned = np.ceil(5 * raw)
    columns = {("CNN", "raw", ""): raw, ("CNN", "binned", ""): binned}
    for number in range(1, 7):
        group = "experienced" if number <= experienced else "inexperienced"
        unaided = np.clip(np.round(2.3 + look + random.normal(size=len(truth))), 1, 5)
        columns[f"R{number}", "unaided", group] = unaided
        columns[f"R{number}", "with CNN", group] = np.ceil((unaided + binned) / 2)
        columns[f"R{number}", "with CNN, unrounded", group] = (unaided + binned) / 2
    return [
        Rating(
            reader, modality, f"L{i}", bool(truth[i]), score, f"P{patients[i]}", group, zones[i], not group
        )
        for (reader, modality, group), scores in columns.items()
        for i, score in enumerate(scores.tolist())
    ]


@pytest.fixture(scope="module")
def rows():
    zones = ["PZ"] * 48 + ["TZ"] * 12 + ["AS"] * 4 + ["SV"]
    return study_rows(np.arange(65) % 2, np.arange(65) * 2 // 3, zones)


@pytest.fixture(scope="module")
def result(rows):
    return analyze(Ratings.from_rows(rows), QUICK)


def test_a_groups_auc_is_the_mean_of_its_readers_and_the_area_under_its_curve(rows, result):
    for estimate, curve in zip(result.estimates, result.curves, strict=True):
        own = [
            [r for r in rows if (r.reader, r.modality) == (name, estimate.modality)]
            for name in estimate.readers
        ]
        expected = np.mean([roc_auc_score([r.truth for r in one], [r.score for r in one]) for one in own])
        assert estimate.estimate == pytest.approx(expected, abs=1e-12)
        assert estimate.ci[0] < expected < estimate.ci[1]
        assert np.trapezoid(curve.y, curve.x) == pytest.approx(expected, abs=1e-5)


def test_the_usual_comparisons_are_with_the_algorithm_the_unaided_reading_and_the_other_group(result):
    who = ("all readers", "experienced", "inexperienced")
    assert [(c.a, c.b) for c in result.comparisons] == [
        *((f"{group} (unaided)", f"CNN ({output})") for output in ("raw", "binned") for group in who),
        *((f"{g} ({aid})", f"{g} (unaided)") for g in who for aid in ("with CNN", "with CNN, unrounded")),
        ("experienced (unaided)", "inexperienced (unaided)"),
        ("CNN (raw)", "CNN (binned)"),
    ]
    assert [c.primary for c in result.comparisons] == [True] + [False] * 13
    assert result.method.startswith("Bootstrap")
    assert result.cross_check.method.startswith("Obuchowski-Rockette")


def test_holms_correction_is_over_the_secondary_comparisons(result):
    primary, *secondary = result.comparisons
    assert primary.p_holm is None
    assert [c.p_holm for c in secondary] == pytest.approx(
        multipletests([c.p for c in secondary], method="holm")[1]
    )


def test_naming_comparisons_changes_which_are_made_and_none_of_their_numbers(rows, result):
    last = result.comparisons[-1]
    named = analyze(Ratings.from_rows(rows), replace(QUICK, comparisons=(), primary=(last.b, last.a)))
    (only,) = named.comparisons
    assert (only.primary, only.difference, only.p) == (True, -last.difference, pytest.approx(last.p))
    with pytest.raises(InputError, match=r'no estimate "CNN".*CNN \(raw\)'):
        analyze(Ratings.from_rows(rows), replace(QUICK, primary=("CNN", last.a)))


def test_a_result_survives_json(result):
    assert Analysis.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result


def test_the_exported_table_gives_the_same_numbers_in_any_row_order(rows, result):
    exported = ratings_csv(Ratings.from_rows(rows)).splitlines(keepends=True)
    assert analyze(read_ratings(b"".join([exported[0], *exported[:0:-1]]), "ratings.csv"), QUICK) == result
    assert analyze(Ratings.from_rows(rows), replace(QUICK, seed=1)).estimates != result.estimates


def test_a_stratum_is_shown_or_tested_only_when_it_has_the_patients(rows, result):
    strata = {stratum.name: stratum for stratum in result.strata}
    statuses = {name: stratum.status for name, stratum in strata.items()}
    assert statuses == {"PZ": "tested", "TZ": "descriptive", "AS": "too small", "SV": "one class"}
    assert all(c.ci and c.p is None for c in strata["TZ"].comparisons)
    assert strata["AS"].estimates == strata["SV"].estimates == ()
    alone = analyze(Ratings.from_rows(row for row in rows if row.stratum == "PZ"), QUICK)
    assert (strata["PZ"].estimates, strata["PZ"].curves) == (alone.estimates, alone.curves)
    assert [c.p for c in strata["PZ"].comparisons] == [c.p for c in alone.comparisons]


def test_pirads_thresholds_count_calls_and_skip_the_raw_output(rows, result):
    assert [at.threshold for at in result.thresholds] == [3, 4]
    at = result.thresholds[1]
    assert "CNN (raw)" not in [estimate.name for estimate in at.sensitivity.estimates]
    calls = np.array([(r.truth, r.score >= 4) for r in rows if r.modality == "binned"])
    truth, positive = calls.T
    expected = [
        positive[truth].mean(),
        1 - positive[~truth].mean(),
        truth[positive].mean(),
        1 - truth[~positive].mean(),
    ]
    found = [measure.estimates[-1].estimate for measure in (at.sensitivity, at.specificity, at.ppv, at.npv)]
    assert found == pytest.approx(expected)


def test_operating_points_are_the_ones_on_the_roc_curve(rows, result):
    raw = [row for row in rows if row.modality == "raw"]
    x, y, thresholds = roc_curve([r.truth for r in raw], [r.score for r in raw], drop_intermediate=False)
    points = [point for point in result.operating_points if point.name == "CNN (raw)"]
    targets = [0.5, *(at.specificity.estimates[0].estimate for at in result.thresholds)]
    expected = [np.flatnonzero(1 - x >= target - 1e-12)[-1] for target in targets] + [
        np.hypot(x, 1 - y).argmin()
    ]
    for point, index in zip(points, expected, strict=True):
        found = (point.threshold, point.sensitivity.estimate, point.specificity.estimate)
        assert found == pytest.approx((thresholds[index], y[index], 1 - x[index]))


@pytest.mark.parametrize("experienced", [0, 1, 3])
@pytest.mark.parametrize("method", ["bootstrap", "or"])
def test_eight_lesions_of_five_patients_with_missing_readings_give_a_result(experienced, method):
    rows = study_rows(
        [1, 0, 1, 1, 0, 0, 0, 0], [0, 0, 1, 2, 3, 3, 4, 4], ["PZ"] * 6 + ["TZ"] * 2, experienced
    )
    rows = [
        row for row in rows if (row.reader, row.case) != ("R2", "L0") and (row.reader != "R6" or row.truth)
    ]
    result = analyze(Ratings.from_rows(rows), Settings(method, resamples=500))
    assert result.estimates[0].readers == ("R1", "R2", "R3", "R4", "R5")
    assert all(estimate.ci for estimate in result.estimates)
    assert 0 < result.comparisons[0].p <= 1
    assert "Left out" in result.notes[0]
    assert "R6 in unaided" in result.notes[0]
    assert "only rough" in result.notes[1]
    json.dumps(result.to_json(), allow_nan=False)


def test_progress_rises_to_one_and_can_stop_the_analysis(rows):
    seen = []
    analyze(Ratings.from_rows(rows), QUICK, seen.append)
    assert seen == pytest.approx(sorted(seen))
    assert (seen[0] < 0.5, seen[-1]) == (True, 1)
    with pytest.raises(ZeroDivisionError):
        analyze(Ratings.from_rows(rows), QUICK, lambda done: done / 0)
