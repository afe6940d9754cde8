"""Every block of the R packages' results that belongs to ratings, to 1e-9."""

import json
from functools import cache
from math import inf

import numpy as np
import pytest

from readerstudy.stats import Settings, analyze, plan_power
from readerstudy.stats.contrasts import pooled_contrast
from readerstudy.stats.covariance import delong, jackknife, unbiased
from readerstudy.stats.intervals import Estimation
from readerstudy.stats.metrics import Auc
from readerstudy.stats.obuchowski_rockette import ObuchowskiRockette
from readerstudy.stats.panels import find_panels
from readerstudy.stats.ustat import UStatistic
from readerstudy.tables.ratings import read_ratings

CROSSED = ["vandyke", "franken", "penedo"]
ALL_DESIGNS = [*CROSSED, "kundel", "viper_challengehighp", "viper_screeninglowp"]
FIXED = {"rrrc": "none", "frrc": "readers", "rrfc": "cases"}
COVARIANCES = {"jackknife": jackknife, "delong": delong, "unbiased": unbiased}


def close(expected):
    if isinstance(expected, tuple | list):
        return tuple(map(close, expected))
    return None if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-9)


def close_variance(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-13)


@pytest.fixture(scope="module")
def load(real_data):
    @cache
    def load(name):
        (path,) = (real_data / "mrmc").glob(name + (".imrmc" if "/" in name else ".csv"))
        return read_ratings(path, name), json.loads(path.with_suffix(".golden.json").read_text())

    return load


def run(ratings, method="or", **settings):
    return analyze(ratings, Settings(method, resamples=100, **settings))


def auc_of(ratings):
    return Auc(ratings.scores, ratings.truth, ratings.patient)


def by_name(result):
    return {e.name: e for e in result.estimates} | {f"{c.a} - {c.b}": c for c in result.comparisons}


def column_index(ratings):
    return {(column.reader, column.modality): index for index, column in enumerate(ratings.columns)}


@pytest.mark.parametrize("name", [*ALL_DESIGNS, "asah", "hupse_cad"])
def test_each_readers_auc_and_interval_equal_proc(load, name):
    ratings, golden = load(name)
    readers = {(r.reader, r.modality): r for r in run(ratings).readers}
    assert len(readers) == len(golden["auc"]["rows"])
    for row in golden["auc"]["rows"]:
        ours = readers[row["reader"], row["modality"]]
        assert (ours.estimate, *ours.ci) == close((row["auc"], row["ci_lower"], row["ci_upper"]))
        assert ours.se**2 == close_variance(row["delong_var"])


@pytest.mark.parametrize("name", [*CROSSED, "asah"])
def test_paired_delong_tests_equal_proc(load, name):
    ratings, golden = load(name)
    rows = golden["delong_paired"]["rows"]
    result = run(ratings, comparisons=tuple((row["a"], row["b"]) for row in rows))
    tests = {
        (own.reader, own.comparison.a, own.comparison.b): own.comparison for own in result.reader_comparisons
    }
    for row in rows:
        ours = tests[row["reader"], row["a"], row["b"]]
        expected = (row["z"], row["p"], row["ci_lower"], row["ci_upper"])
        assert (ours.difference / ours.se, ours.p, *ours.ci) == close(expected)


def test_clustered_variances_and_tests_equal_obuchowskis(load):
    ratings, golden = load("mitotic_clustered")
    result = run(ratings)
    readers = {(r.reader, r.modality): r for r in result.readers}
    tests = {
        (own.reader, own.comparison.a, own.comparison.b): own.comparison for own in result.reader_comparisons
    }
    for row in golden["clustered"]["single"]:
        ours = readers[row["reader"], row["modality"]]
        assert (ours.estimate, ours.se, *ours.ci) == close(
            (row["auc"], row["auc.se"], row["ci.bot"], row["ci.top"])
        )
    for row in golden["clustered"]["paired"]:
        ours = tests[row["reader"], row["a"], row["b"]]
        keys = ("auc.AminusB", "auc.se.AminusB", "ci.bot.AminusB", "ci.top.AminusB", "p.value")
        assert (ours.difference, ours.se, *ours.ci, ours.p) == close([row[key] for key in keys])


def assert_equals_mrmcaov(result, block, differences=True):
    ours = by_name(result)
    for row in block["test_means"]:
        mean = ours[row["modality"]]
        expected = (row["Estimate"], row["StdErr"], row["CI_lower"], row["CI_upper"], row.get("df"))
        assert (mean.estimate, mean.se, *mean.ci, mean.df) == close(expected)
    if differences:
        for row in block["test_diffs"]:
            pair = ours[row["Comparison"]]
            expected = [
                row.get(key) for key in ("Estimate", "StdErr", "CI_lower", "CI_upper", "df", "p-value")
            ]
            assert (pair.difference, pair.se, *pair.ci, pair.df, pair.p) == close(expected)
        (row,), test = block["test_equality"], result.overall_test
        expected = (row["F"] if "F" in row else row["X2"] / row["df"], row.get("df2"), row["p-value"])
        assert (test.f, test.df2, test.p) == close(expected)


@pytest.mark.parametrize("name", ALL_DESIGNS)
def test_obuchowski_rockette_equals_mrmcaov(load, name):
    ratings, golden = load(name)
    assert_equals_mrmcaov(run(ratings, fixed="cases"), golden["or"]["rrfc"])
    for covariance in COVARIANCES.keys() & golden["or"].keys():
        for key, block in golden["or"][covariance].items():
            (test,) = block["test_equality"]
            rjafroc_is_followed = key == "frrc" and test["Cov2"] < test["Cov3"]
            result = run(ratings, covariance=covariance, fixed=FIXED[key])
            assert_equals_mrmcaov(result, block, differences=not rjafroc_is_followed)


@pytest.mark.parametrize("name", ALL_DESIGNS)
def test_variance_components_equal_mrmcaov(load, name):
    ratings, golden = load(name)
    auc, design = auc_of(ratings), pooled_contrast(find_panels(ratings.columns))
    for kind in COVARIANCES.keys() & golden["or"].keys():
        covariance, block = COVARIANCES[kind](auc), golden["or"][kind]["frrc"]
        theirs = {row["row"]: row["Estimate"] for row in block["vcov_comps"]}
        parts = ObuchowskiRockette(auc.values, covariance).components(design)
        assert covariance.diagonal().mean() == close_variance(theirs["Error"])
        assert parts.shared_cases / 2 == close_variance(theirs["Cov2"] - theirs["Cov3"])
        interaction = (parts.between_readers - parts.unshared_cases) * design.readers / 2
        assert interaction == close_variance(theirs["modality:reader"])
        for row in block["reader_means"]:
            index = column_index(ratings)[row["reader"], row["modality"]]
            assert np.sqrt(covariance[index, index]) == close(row["StdErr"])


@pytest.mark.parametrize("name", CROSSED)
@pytest.mark.parametrize("covariance", ["jackknife", "delong"])
@pytest.mark.parametrize("key", FIXED)
def test_obuchowski_rockette_equals_rjafroc(load, name, covariance, key):
    ratings, golden = load(name)
    block, result = (
        golden["or_rjafroc"][covariance][key],
        run(ratings, covariance=covariance, fixed=FIXED[key]),
    )
    assert result.overall_test.p == close(block["FTests"][0]["p"])
    for ours, row in zip(result.comparisons, block["ciDiffTrt"], strict=True):
        expected = (
            row["Estimate"],
            row["StdErr"],
            row["CILower"],
            row["CIUpper"],
            row.get("PrGTt", row.get("PrGTz")),
        )
        assert (ours.difference, ours.se, *ours.ci, ours.p) == close(expected)
    for ours, row in zip(result.estimates, block["ciAvgRdrEachTrt"], strict=True):
        assert (ours.estimate, ours.se, ours.ci[0]) == close((row["Estimate"], row["StdErr"], row["CILower"]))


@pytest.mark.parametrize("name", ALL_DESIGNS[:-1])
def test_sensitivity_and_specificity_equal_mrmcaov(load, name):
    ratings, golden = load(name)
    (at,) = run(ratings, thresholds=(golden["binary"]["positive_if_score_at_least"],)).thresholds
    assert_equals_mrmcaov(at.sensitivity, golden["binary"]["sensitivity"])
    assert_equals_mrmcaov(at.specificity, golden["binary"]["specificity"])


def assert_equals_imrmc(ratings, rows, method, names=None):
    panels = {panel.name: panel for panel in find_panels(ratings.columns)}
    named = [[(names or {}).get(row[key], row[key]) for key in ("modalityA", "modalityB")] for row in rows]
    result = by_name(run(ratings, method, comparisons=tuple((a, b) for a, b in named if b != "NO_MOD")))
    model = UStatistic(auc_of(ratings), biased=method == "ustat-mle")
    for (a, b), row in zip(named, rows, strict=True):
        key, ours = ("AUCA", result[a]) if b == "NO_MOD" else ("AUCAminusAUCB", result[f"{a} - {b}"])
        exact = model.with_gallas_df(panels[a], panels.get(b))
        assert (exact.value, exact.variance) == close_variance((row[key], row[f"var{key}"]))
        if exact.variance < 0:
            assert (ours.ci, ours.p, row["pValueBDG"]) == (None, None, None)
            assert "negative" in ours.note
            continue
        assert exact.df == close(row["dfBDG"])
        assert ours.ci == close((row["botCIBDG"], min(row["topCIBDG"], 1)))
        assert Estimation(exact.value, exact.variance, inf).interval(0.05, -1)[0] == close(row["botCInormal"])
        if b != "NO_MOD":
            assert ours.p == close(row["pValueBDG"])


@pytest.mark.parametrize("name", [*ALL_DESIGNS, "native/simulated", "hupse_cad"])
def test_u_statistics_equal_imrmc(load, name):
    ratings, golden = load(name)
    ratings = ratings.of_columns(np.array([not column.algorithm for column in ratings.columns]))
    assert_equals_imrmc(ratings, golden["ustat"]["ustat"], "ustat")
    assert_equals_imrmc(ratings, golden["ustat"]["mle"], "ustat-mle")
    variances = unbiased(auc_of(ratings)).diagonal()
    for row in golden["ustat"]["per_reader"]:
        assert variances[column_index(ratings)[row["readerID"], row["modalityA"]]] == close_variance(
            row["varAUCA"]
        )


def test_an_algorithm_against_readers_equals_all_three_packages(load):
    ratings, golden = load("hupse_cad")
    for key, fixed in (("1T-RRFC", "cases"), ("1T-RRRC", "none")):
        (ours,), row = run(ratings, fixed=fixed).comparisons, golden["standalone"][key]
        expected = (row["avgDiffFom"], *row["CIAvgDiffFom"], row["df"], row["pval"])
        assert (ours.difference, *ours.ci, ours.df, ours.p) == close(expected)
    result = run(ratings)
    rjafroc, mrmcaov = golden["standalone"]["2T-RRRC"], golden["standalone_mrmcaov"]
    for ours, one, other in zip(
        result.estimates[::-1], rjafroc["ciAvgRdrEachTrt"], mrmcaov["test_means"], strict=True
    ):
        assert (*ours.ci, ours.df, ours.se) == close(
            (one["CILower"], one["CIUpper"], one["DF"], other["StdErr"])
        )
    assert result.comparisons[0].se == close(mrmcaov["test_diffs"][0]["StdErr"])
    assert_equals_imrmc(ratings, golden["standalone_ustat"]["ustat"], "ustat", {"reader": "all readers"})


def test_one_group_against_another_equals_the_nested_analysis(load):
    ratings, golden = load("hupse_cad")
    block = golden["reader_groups"]
    others = [c.reader for c in ratings.columns if not c.algorithm and c.reader not in block["group1"]]
    ratings = ratings.with_group("group1", block["group1"]).with_group("group2", others)
    ours, derived = by_name(run(ratings))["group1 - group2"], block["derived"]
    assert (ours.se, ours.df, ours.p) == close((derived["se_diff"], derived["ddf"], derived["p"]))
    assert_equals_imrmc(ratings, block["ustat"]["ustat"], "ustat")


@pytest.mark.parametrize("name", ["vandyke", "franken"])
def test_power_and_sample_size_equal_rjafroc(load, name):
    ratings, golden = load(name)
    for row in golden["power"]["given_j_k"]:
        for key, fixed in FIXED.items():
            plan = plan_power(ratings, 0.05, row["J"], row["K"], settings=Settings(fixed=fixed))
            assert plan.power == close(row[f"power{key.upper()}"])
    sizes = {size.readers: size for size in plan_power(ratings, 0.05).sizes}
    for row in golden["power"]["cases_for_power_0.8"]:
        assert (sizes[row["J"]].patients, sizes[row["J"]].power) == close((row["KRRRC"], row["powerRRRC"]))


@pytest.mark.parametrize("name", CROSSED)
def test_agreement_equals_irr_and_psych(load, name):
    ratings, golden = load(name)
    found = {one.modality: one for one in run(ratings).agreement}
    for modality, block in golden["agreement"]["by_modality"].items():
        ours = found[modality]
        assert ours.fleiss == close(block["fleiss"])
        for kappa, row in zip(ours.cohen, block["cohen"], strict=True):
            assert (kappa.a, kappa.b) == (row["a"], row["b"])
            expected = (row["unweighted"], row["linear"], row["quadratic"])
            assert (kappa.unweighted, kappa.linear, kappa.quadratic) == close(expected)
        for icc, row in zip(ours.icc, block["icc"], strict=True):
            assert (icc.estimate, *icc.ci) == close(
                (row["icc"], row["psych_ci_lower"], row["psych_ci_upper"])
            )
