"""An exam between reading and storing: already de-identified, and not yet in any cohort."""

import hashlib
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.problems import Level, Problem
from readerstudy.imaging.roles import MaskKind, Role

Attributes = dict[str, float | str | list[str]]


@dataclass
class IncomingSeries:
    uid: str
    role: Role
    volume: Volume
    number: int | None = None
    b_value: float | None = None
    time_s: float | None = None
    attributes: Attributes = field(default_factory=dict)
    is_preferred: bool = False


@dataclass(frozen=True)
class IncomingMask:
    kind: MaskKind
    volume: Volume


@dataclass
class IncomingExam:
    source: int
    number_key: str
    uid: str | None
    """None for files whose names tell only the patient."""
    site_key: str = ""
    """Of the hospital that its headers name, if any."""
    shifted_date: date | None = None
    age_years: int | None = None
    is_simulated: bool = False
    series: list[IncomingSeries] = field(default_factory=list)
    masks: list[IncomingMask] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    """What is wrong with series that the exam should have had."""
    problems: list[Problem] = field(default_factory=list)

    def report(self, level: Level, message: str) -> None:
        self.problems.append(Problem(level, message, source=self.source))


def fingerprint(volume: Volume) -> str:
    """Of the stored pixel values alone, so that it outlasts new headers and lossless recompression."""
    digest = hashlib.sha256(repr(volume.voxels.shape).encode())
    digest.update(np.ascontiguousarray(volume.voxels).data)
    return digest.hexdigest()
