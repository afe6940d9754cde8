"""Speed beside the best peer, measured in one run: `python -m benchmarks AREA [--json]`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    name: str
    ratio: float
    """Higher is better."""
    target: float
    detail: str = ""
