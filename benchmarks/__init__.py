"""Speed beside the best peer, measured in one run: `python -m benchmarks AREA [--json]`."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measurement:
    name: str
    ratio: float
    """Higher is better."""
    target: float
    detail: str = ""


def public_data() -> Path:
    """The folder of public exams that the tests use too."""
    folder = Path(os.environ.get("READERSTUDY_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        raise SystemExit("This benchmark needs the public data: see docs/development.md.")
    return folder
