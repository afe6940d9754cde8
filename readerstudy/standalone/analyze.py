"""`readerstudy analyze FILE`: the statistics of any ratings file."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import get_args

from readerstudy.errors import InputError
from readerstudy.progress_lines import ProgressLines
from readerstudy.standalone.printing import as_text
from readerstudy.stats import (
    Analysis,
    FreeResponse,
    FrocAnalysis,
    PowerPlan,
    Ratings,
    Settings,
    analyze,
    analyze_froc,
    plan_power,
    settings,
)
from readerstudy.tables.free_response import read_free_response
from readerstudy.tables.imrmc import imrmc_bytes
from readerstudy.tables.jafroc import jafroc_bytes
from readerstudy.tables.ratings import ratings_csv, read_study_file

HELP = (
    "Analyse a ratings file: AUCs with intervals, comparisons, operating points, agreement, FROC and power."
)

# An ordinary study is analysed within this time, and then prints its result alone.
_QUIET_S = 0.5
_LARGE_BYTES = 1_000_000
_WRITERS = {".csv": ratings_csv, ".imrmc": imrmc_bytes, ".xlsx": jafroc_bytes}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="readerstudy analyze", description=HELP)
    add_arguments(parser)
    run(vars(parser.parse_args(argv)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual = Settings()
    add = parser.add_argument
    add("file", type=Path, help="long or wide CSV or XLSX, or an iMRMC, JAFROC or OR-DBM file")
    add("--json", action="store_true", help="print the whole result as one JSON document")
    add(
        "--full",
        action="store_true",
        help="also print each reader, each pair of readers and all tests at thresholds",
    )
    add(
        "--truth",
        type=Path,
        metavar="FILE",
        help="the table of lesions, where the file holds free-response marks",
    )
    add("--write", type=Path, metavar="FILE", help="also save the ratings as .imrmc, .xlsx (JAFROC) or .csv")

    add = parser.add_argument_group("method").add_argument
    add("--method", type=str.lower, choices=get_args(settings.Method), default=usual.method)
    add("--covariance", type=str.lower, choices=get_args(settings.Covariance), default=usual.covariance)
    add(
        "--fixed", choices=get_args(settings.Fixed), default=usual.fixed, help="what is not taken as a sample"
    )
    add("--resamples", type=int, default=usual.resamples)
    add("--seed", type=int, default=usual.seed)
    add("--alpha", type=float, default=usual.alpha)

    add = parser.add_argument_group("what is compared").add_argument
    add("--algorithm", action="append", default=[], metavar="READER", help="this reader is an algorithm")
    add(
        "--group",
        action="append",
        default=[],
        nargs="+",
        metavar=("NAME", "READER"),
        help="a group of readers",
    )
    add(
        "--compare",
        action="append",
        nargs=2,
        metavar=("A", "B"),
        help="A minus B; the first given is the primary",
    )
    add("--primary", nargs=2, metavar=("A", "B"), help="the primary comparison, keeping the usual others")
    add("--alternative", choices=get_args(settings.Alternative), help="for the primary; greater: A is better")
    add(
        "--margin", type=float, default=usual.margin, help="non-inferiority margin for the primary comparison"
    )
    add(
        "--threshold", action="append", type=float, help="scores from here up are positive (default: 3 and 4)"
    )

    add = parser.add_argument_group("planning, with the file as the pilot").add_argument
    add(
        "--power",
        type=float,
        metavar="EFFECT",
        help="plan for this difference in AUC, in place of the analysis",
    )
    add("--readers", type=int, help="planned readers (default: the pilot's)")
    add("--patients", type=int, help="planned patients (default: the pilot's)")
    add("--target-power", type=float, default=0.8)


def run(options: dict) -> None:
    """`options` is what `add_arguments` parses, as a dictionary."""
    chosen = _settings(options)
    if options["power"] is None and (options["readers"] or options["patients"]):
        raise InputError(
            "--readers and --patients size a planned study. Add --power with the difference in AUC."
        )
    is_large = options["file"].is_file() and options["file"].stat().st_size > _LARGE_BYTES
    lines = ProgressLines(partial(print, file=sys.stderr), 0 if is_large else _QUIET_S)
    lines(0, "Reading the file")
    data, progress = _read(options), partial(lines, message="Analysing")
    result: Analysis | FrocAnalysis | PowerPlan
    if isinstance(data, FreeResponse):
        if options["power"] is not None or options["write"] or options["threshold"]:
            raise InputError(
                "--power, --threshold and --write need one score for each case, and these are marks."
            )
        result = analyze_froc(data, chosen, progress)
    elif options["power"] is not None:
        sizes = (options["readers"], options["patients"], options["target_power"])
        result = plan_power(data, options["power"], *sizes, chosen)
    else:
        result = analyze(data, chosen, progress)
    if options["write"] and isinstance(data, Ratings):
        _write(data, options["write"])
    print(
        json.dumps(result.to_json(), allow_nan=False) if options["json"] else as_text(result, options["full"])
    )


def _settings(options: dict) -> Settings:
    return Settings(
        **{
            key: options[key]
            for key in ("method", "covariance", "fixed", "resamples", "seed", "alpha", "margin")
        },
        comparisons=options["compare"] and tuple(map(tuple, options["compare"])),
        primary=options["primary"] and tuple(options["primary"]),
        alternative=options["alternative"] or ("greater" if options["margin"] else "two-sided"),
        thresholds=options["threshold"] and tuple(options["threshold"]),
    )


def _read(options: dict) -> Ratings | FreeResponse:
    path, truth = options["file"], options["truth"]
    data = (
        read_free_response(path, path.name, truth, truth.name) if truth else read_study_file(path, path.name)
    )
    data = data.with_algorithms(options["algorithm"])
    group_of: dict[str, str] = {}
    for group, *readers in options["group"]:
        for reader in readers:
            if group_of.setdefault(reader, group) != group:
                raise InputError(f"Reader {reader} is in both {group_of[reader]} and {group}. Choose one.")
        if not readers:
            raise InputError(f"--group takes a name and then its readers, as in: --group {group} R1 R2 R3")
        data = data.with_group(group, readers)
    return data


def _write(ratings: Ratings, path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{path.name}: the name must end in one of {', '.join(_WRITERS)}, which sets the format."
        )
    content = _WRITERS[path.suffix.lower()](ratings)
    with path.open("xb") as file:
        file.write(content)
    if path.suffix.lower() != ".csv" and ratings.counts().patients < len(ratings.cases):
        print(
            f"{path.name} cannot name patients: other programs will take its cases as independent.",
            file=sys.stderr,
        )
