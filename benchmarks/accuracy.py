"""Out-of-fold AUC on the real PROSTATEx lesion slices, by the `train` command with its default settings."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Measurement, public_data
from readerstudy.stats import Rating, Ratings, Settings, analyze
from readerstudy.stats.results import Comparison, Estimate
from readerstudy.stats.wording import format_interval, format_p
from readerstudy.tables.reader import read_table

SEEDS = (0, 1, 2)
ROUTED, UNROUTED = "zonal-cnn", "unrouted-cnn"
TARGET_AUC = 0.80
LIMIT_S = 300


def run() -> Iterator[Measurement]:
    data = public_data() / "prostatex-lesions"
    findings = _rows(data / "findings.csv", "patient", "zone")
    ratings, times = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for model in (ROUTED, UNROUTED):
            for seed in SEEDS:
                out = Path(scratch, f"{model}-{seed}")
                times.append(_train(model, data, seed, out))
                for lesion, (truth, score) in _rows(out / "out_of_fold.csv", "truth", "score").items():
                    patient, zone = findings[lesion]
                    ratings.append(
                        Rating(f"seed {seed}", model, lesion, truth == "1", float(score), patient, "", zone)
                    )

    # Each seed is a reader, so a model's estimate is the mean of its seeds' AUCs.
    found = analyze(Ratings.from_rows(ratings), Settings(primary=(ROUTED, UNROUTED)))
    seeds = ", ".join(f"{one.estimate:.3f}" for one in found.readers if one.modality == ROUTED)
    lines = [f"{ROUTED} by seed: {seeds}", _line("All", found.estimates, found.comparisons[0])]
    lines += [_line(one.name, one.estimates, one.comparisons[0]) for one in found.strata if one.estimates]
    auc = next(one.estimate for one in found.estimates if one.name == ROUTED)
    yield Measurement("Out-of-fold AUC, mean of three seeds", auc, TARGET_AUC, "\n    ".join(lines))
    wall_s, cpu_s = map(max, zip(*times, strict=True))
    yield Measurement(
        "Five minutes over the slowest run", LIMIT_S / wall_s, 1, f"{wall_s:.0f} s; {cpu_s:.0f} CPU s"
    )


def _train(model: str, data: Path, seed: int, out: Path) -> tuple[float, float]:
    """Returns the seconds that it took on the clock and on the processor."""
    command = [
        sys.executable,
        "-m",
        "readerstudy",
        "train",
        model,
        str(data),
        "--out",
        str(out),
        "--seed",
        str(seed),
    ]
    started, used = time.monotonic(), _children_cpu_s()
    subprocess.run(
        command, env=os.environ | {"READERSTUDY_HOME": f"{out}-home"}, stdout=sys.stderr, check=True
    )
    return time.monotonic() - started, _children_cpu_s() - used


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _rows(path: Path, *columns: str) -> dict[str, list[str]]:
    wanted = dict.fromkeys(("lesion_id", *columns), ())
    table = read_table(path, path.name, wanted, wanted)
    return {row.cells["lesion_id"]: [row.cells[column] for column in columns] for row in table.rows()}


def _line(zone: str, estimates: tuple[Estimate, ...], routing: Comparison) -> str:
    each = "; ".join(f"{one.name} {one.estimate:.3f} ({format_interval(one.ci)})" for one in estimates)
    gain = f"{routing.difference:+.3f} ({format_interval(routing.ci)}) {format_p(routing.p)}"
    return f"{zone}: {each}; routing adds {gain}".strip()
