"""What the page shows beside and over the images. static/drawing/api.ts is the other side."""

import math
from typing import Any

from django.template.loader import render_to_string

from readerstudy.apps.cases.models import Exam
from readerstudy.apps.drawing.outlines import exam_outlines
from readerstudy.apps.predictions import detection
from readerstudy.apps.predictions.models import ExamMap, TrackScore
from readerstudy.apps.truth.models import Track


def exam_state(exam: Exam) -> dict[str, Any]:
    outlines, tracks = exam_outlines(exam), Track.objects.filter(exam=exam)
    scores = TrackScore.objects.filter(track__exam=exam).select_related("model", "job").order_by("model")
    maps = {
        one.model_id: one for one in ExamMap.objects.filter(exam=exam).select_related("job").defer("content")
    }
    context = {
        "exam": exam,
        "outlines": outlines,
        "can_score": detection.track_models().exists(),
        "tracks": [
            (track, _length_mm(track), [one for one in scores if one.track_id == track.pk])
            for track in tracks
        ],
        "maps": [(model, maps.get(model.pk)) for model in detection.detectors()],
    }
    return {
        "lists": {
            name: render_to_string(f"drawing/{name}.html", context) for name in ("outlines", "tracks", "maps")
        },
        "outlines": [
            {
                name: getattr(one, name)
                for name in ("key", "name", "kind", "repeat", "polygons", "position_lps_mm")
            }
            for one in outlines
        ],
        "tracks": [{"id": one.pk, "number": one.number, "points": one.points_lps_mm} for one in tracks],
        "maps": [
            {"model": one.model_id, "job": one.job_id, "marks": one.marks}
            for one in maps.values()
            if one.value is not None
        ],
        "is_busy": any(one.is_busy for one in (*scores, *maps.values())),
    }


def _length_mm(track: Track) -> float | None:
    return math.dist(track.start_lps_mm, track.end_lps_mm) if track.end_lps_mm else None
