"""Ratings as bytes and back, exactly: NumPy's archive, with labels as JSON inside it and nothing pickled."""

import hashlib
import io
import json
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np

from readerstudy.stats import FreeResponse, Ratings
from readerstudy.stats.ratings import Case, Column

Data = Ratings | FreeResponse
_MARKS = ("lesion_case", "lesion_weights", "lesion_scores", "highest_false")


def by_case(data: Data) -> Ratings:
    return data if isinstance(data, Ratings) else data.highest


def renumbered(data: Data) -> Data:
    """Another study's labels for cases and patients may be hospital numbers. No result depends on them."""
    ratings = by_case(data)
    cases = (
        replace(case, label=str(number), patient=f"P{patient + 1}" if case.patient else "")
        for number, (case, patient) in enumerate(zip(ratings.cases, ratings.patient, strict=True), 1)
    )
    ratings = replace(ratings, cases=tuple(cases))
    return ratings if isinstance(data, Ratings) else replace(data, highest=ratings)


def digest(data: Data) -> str:
    """Of the content alone, which is the same whenever and wherever it is packed."""
    ratings = by_case(data)
    labels = [[astuple(column) for column in ratings.columns], [astuple(case) for case in ratings.cases]]
    scores = np.nan_to_num(ratings.scores, nan=np.inf, neginf=-np.inf).astype("<f8")
    return hashlib.sha256(json.dumps(labels).encode() + scores.tobytes()).hexdigest()


def pack(data: Data) -> bytes:
    ratings = by_case(data)
    labels = {
        "columns": [asdict(column) for column in ratings.columns],
        "cases": [asdict(case) for case in ratings.cases],
        "simulated": ratings.simulated,
    }
    arrays: dict[str, Any] = {
        "labels": np.frombuffer(json.dumps(labels).encode(), np.uint8),
        "scores": ratings.scores,
    }
    if isinstance(data, FreeResponse):
        arrays |= {name: getattr(data, name) for name in _MARKS}
        arrays |= {f"false_scores_{index}": scores for index, scores in enumerate(data.false_scores)}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def unpack(content: bytes | memoryview) -> Data:
    with np.load(io.BytesIO(content)) as arrays:
        labels = json.loads(arrays["labels"].tobytes())
        columns = tuple(Column(**column) for column in labels["columns"])
        cases = tuple(Case(**case) for case in labels["cases"])
        ratings = Ratings(columns, cases, arrays["scores"], simulated=labels["simulated"])
        if _MARKS[0] not in arrays:
            return ratings
        false_scores = tuple(arrays[f"false_scores_{index}"] for index in range(len(columns)))
        return FreeResponse(ratings, **{name: arrays[name] for name in _MARKS}, false_scores=false_scores)
