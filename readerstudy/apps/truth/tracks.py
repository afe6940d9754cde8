"""Biopsy tracks and points."""

import math
from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import Max

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.truth.models import Track
from readerstudy.apps.truth.regions import MAX_REPEATS, t2_grid
from readerstudy.errors import InputError
from readerstudy.radiomics.regions import SHORTEST_TRACK_MM

Points = Sequence[Sequence[float]]

MAX_TRACKS = 200
LONGEST_TRACK_MM = 100.0
# Two tracings whose middles lie further apart are of different needles.
_REPEAT_REACH_MM = 10.0


@transaction.atomic
def add_track(exam: Exam, start_lps_mm: Sequence[float], end_lps_mm: Sequence[float], actor: User) -> Track:
    """A simulated biopsy: it has no truth."""
    Exam.objects.select_for_update().get(pk=exam.pk)
    last = Track.objects.filter(exam=exam).aggregate(last=Max("number"))["last"]
    try:
        track = new_track(exam, (last or 0) + 1, [start_lps_mm, end_lps_mm])
    except InputError as refusal:
        raise InputError(f"The track cannot be added: {refusal}") from None
    track.save()
    trail.record("track.drawn", track, actor, exam=exam.pk)
    return track


@transaction.atomic
def repeat_track(
    track: Track, start_lps_mm: Sequence[float], end_lps_mm: Sequence[float], actor: User
) -> None:
    track.refresh_from_db(from_queryset=Track.objects.select_for_update())
    try:
        trace_again(track, [start_lps_mm, end_lps_mm])
    except InputError as refusal:
        raise InputError(f"The tracing cannot be added: {refusal}") from None
    track.save(update_fields=["repeats"])
    trail.record("track.repeated", track, actor)


@transaction.atomic
def remove_track(track: Track, actor: User) -> None:
    trail.record("track.removed", track, actor, exam=track.exam_id)
    track.delete()


def new_track(exam: Exam, number: int, points_lps_mm: Points) -> Track:
    """Not yet saved. With one point, it is a biopsy point."""
    if number > MAX_TRACKS:
        raise InputError(f"the exam would have more than the limit of {MAX_TRACKS} tracks.")
    start, *end = _checked(exam, points_lps_mm)
    return Track(exam=exam, number=number, start_lps_mm=start, end_lps_mm=end[0] if end else None)


def trace_again(track: Track, points_lps_mm: Points) -> None:
    """Without saving."""
    points = _checked(track.exam, points_lps_mm)
    if len(points) < 2 or not track.end_lps_mm:
        raise InputError("only a track with two ends can be traced again.")
    if math.dist(np.mean(points, axis=0), np.mean(track.points_lps_mm, axis=0)) > _REPEAT_REACH_MM:
        raise InputError(
            f"it lies over {_REPEAT_REACH_MM:g} mm from the track that it repeats. Is it another needle's?"
        )
    if len(track.repeats) + 1 >= MAX_REPEATS:
        raise InputError(f"a track can be traced up to {MAX_REPEATS} times.")
    track.repeats = [*track.repeats, points]


def _checked(exam: Exam, points_lps_mm: Points) -> list[list[float]]:
    points = np.array(points_lps_mm, dtype=float)
    if len(points) == 2 and not SHORTEST_TRACK_MM <= (length := math.dist(*points)) <= LONGEST_TRACK_MM:
        raise InputError(
            f"it is {length:.1f} mm long. Give ends {SHORTEST_TRACK_MM:g} to {LONGEST_TRACK_MM:g} mm apart."
        )
    if outside_mm := t2_grid(exam).distance_outside_mm(points.mean(axis=0)):
        raise InputError(f"its middle lies {outside_mm:.1f} mm outside the exam's T2 volume.")
    return points.tolist()
