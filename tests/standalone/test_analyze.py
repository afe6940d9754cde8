import json
import subprocess
import sys

import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.simulation.roe_metz import RoeMetz
from readerstudy.standalone.analyze import main
from readerstudy.stats import Settings, analyze, plan_power
from readerstudy.tables.ratings import ratings_csv, read_ratings

RATINGS = RoeMetz(60, 0.02).study(np.random.default_rng(0), {"A": [1.8] * 4, "B": [1.2] * 4}, {"raw": 0.8})


@pytest.fixture
def file(tmp_path):
    (tmp_path / "ratings.csv").write_bytes(ratings_csv(RATINGS))
    return str(tmp_path / "ratings.csv")


def command(*arguments, flags=()):
    words = [sys.executable, *flags, "-m", "readerstudy", "analyze", *arguments]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_the_command_prints_the_apis_result_and_loads_nothing_heavy(file):
    done = command(file, "--json", flags=("-X", "importtime"))
    assert json.loads(done.stdout) == analyze(read_ratings(ratings_csv(RATINGS), "ratings")).to_json()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"django", "celery", "torch", "scipy.stats", "pandas", "sklearn", "matplotlib"}


def test_bad_input_exits_with_a_message_and_no_traceback(tmp_path):
    (tmp_path / "bad.csv").write_text("reader,case,truth,score\nA,1,1,3\n")
    done = command(str(tmp_path / "bad.csv"), "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("readerstudy analyze: There is no healthy case")


def test_a_large_file_shows_progress_beside_its_result(file, capsys, monkeypatch):
    monkeypatch.setattr("readerstudy.standalone.analyze._LARGE_BYTES", 10)
    main([file, "--json"])
    printed = capsys.readouterr()
    assert printed.err.startswith("  0% Reading the file")
    assert json.loads(printed.out)["estimates"]


def test_options_reach_the_analysis(file, capsys):
    options = (
        "--method or --covariance delong --fixed readers --alpha 0.1 --margin 0.05 --threshold 2 --seed 3"
    )
    groups = "--group senior R1 R2 --group junior R3 R4 --json"
    main([file, *options.split(), *groups.split(), "--compare", "senior (A)", "junior (A)"])
    expected = Settings(
        *("or", "delong", "readers", 10_000, 3, 0.1),
        comparisons=(("senior (A)", "junior (A)"),),
        alternative="greater",
        margin=0.05,
        thresholds=(2.0,),
    )
    ratings = RATINGS.with_group("senior", ["R1", "R2"]).with_group("junior", ["R3", "R4"])
    assert json.loads(capsys.readouterr().out) == analyze(ratings, expected).to_json()


def test_the_text_leads_with_the_sentence_and_holds_every_part(file, capsys):
    main([file, "--full"])
    text, result = capsys.readouterr().out, analyze(RATINGS)
    assert text.startswith(f"{result.sentence}\n\nNote: Simulated data.")
    assert f"{result.readers[0].estimate:.3f}" in text
    for part in (
        "Cross-check",
        "Score 4 or more",
        "nearest the ideal corner",
        "ICC(A,k)",
        "Cohen's kappa",
        "DeLong",
    ):
        assert part in text


def test_a_file_serves_as_a_pilot(file, capsys):
    main([file, "--power", "0.1", "--readers", "8", "--patients", "200"])
    assert capsys.readouterr().out.startswith(plan_power(RATINGS, 0.1, 8, 200).sentence)


def test_marks_with_their_truth_give_the_wafroc(tmp_path, capsys):
    (tmp_path / "truth").write_text("case,lesion\n1,0\n2,0\n3,1\n4,1\n")
    (tmp_path / "marks").write_text("reader,modality,case,lesion,score\nA,mri,1,0,2\nA,mri,3,1,4\n")
    main([str(tmp_path / "marks"), "--truth", str(tmp_path / "truth"), "--full"])
    assert capsys.readouterr().out.startswith("The wAFROC figure of merit of modality mri was 0.625")


def test_a_converted_file_holds_the_scores_and_never_replaces_another(file, tmp_path):
    arguments = [file, "--resamples", "100", "--write", str(tmp_path / "check.imrmc")]
    main(arguments)
    np.testing.assert_array_equal(
        read_ratings(tmp_path / "check.imrmc", "check").scores[0], RATINGS.scores[0]
    )
    with pytest.raises(FileExistsError):
        main(arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--alpha 5", "Alpha must lie"),
        ("--resamples 0", "resamples must be from"),
        ("--algorithm CNN", "no reader CNN. The readers are R1"),
        ("--covariance delong", 'only for the method "or"'),
        ("--method ustat --fixed readers", "U-statistic takes readers and cases as random"),
        ("--margin 0.05 --alternative two-sided", "margin needs a direction"),
        ("--readers 8", "Add --power"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(file, options, cause):
    with pytest.raises(InputError, match=cause):
        main([file, *options.split()])


def test_a_reader_named_in_two_groups_is_refused(file):
    reader = RATINGS.columns[0].reader
    with pytest.raises(InputError, match="in both senior and junior"):
        main([file, "--group", "senior", reader, "--group", "junior", reader])
