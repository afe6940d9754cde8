"""Typed access to the attributes of one frame, in a classic or an enhanced file."""

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from pydicom import Dataset
from pydicom.datadict import keyword_dict
from pydicom.dataelem import RawDataElement
from pydicom.multival import ConstrainedList
from pydicom.tag import BaseTag
from pydicom.valuerep import DA, DT, TM

_TAGS = {keyword: BaseTag(tag) for keyword, tag in keyword_dict.items()}

Conversions = dict[tuple[int, str | None, bytes | None], tuple[Any, ...]]


class Header:
    """Looks in each layer in turn: the frame's functional groups, the shared ones, then the file's own.

    A value that is absent or malformed is None or empty. Converting a value costs more than parsing it,
    and a patient's files mostly repeat each other, so they share `conversions`.
    """

    def __init__(self, layers: Sequence[Dataset], conversions: Conversions) -> None:
        self._layers = layers
        self._conversions = conversions

    def values(self, keyword: str) -> tuple[Any, ...]:
        tag = _TAGS[keyword]
        for layer in self._layers:
            if found := self._values_in(layer, tag):
                return found
        return ()

    def private(self, group: int, creator: str, offset: int) -> tuple[Any, ...]:
        for layer in self._layers:
            for block in range(0x10, 0x18):
                if self._values_in(layer, BaseTag(group << 16 | block)) == (creator,):
                    if found := self._values_in(layer, BaseTag(group << 16 | block << 8 | offset)):
                        return found
                    break
        return ()

    def text(self, keyword: str) -> str:
        return "\\".join(map(str, self.values(keyword))).strip()

    def words(self, keyword: str) -> tuple[str, ...]:
        return tuple(str(value).strip().upper() for value in self.values(keyword))

    def numbers(self, keyword: str) -> tuple[float, ...]:
        return as_numbers(self.values(keyword))

    def number(self, *keywords: str) -> float | None:
        """The first of these that the frame has."""
        return next((number for keyword in keywords for number in self.numbers(keyword)), None)

    def day(self, *keywords: str) -> date | None:
        days = (_parsed(DA, self.text(keyword)) for keyword in keywords)
        return next((date(day.year, day.month, day.day) for day in days if day and day.year >= 1850), None)

    def acquired_at(self) -> datetime | None:
        if moment := _parsed(DT, self.text("FrameAcquisitionDateTime")):
            return datetime.combine(moment.date(), moment.time())
        if (time := _parsed(TM, self.text("AcquisitionTime"))) is not None:
            return datetime.combine(self.day("AcquisitionDate") or date.min + timedelta(1), time)
        return None

    def _values_in(self, layer: Dataset, tag: BaseTag) -> tuple[Any, ...]:
        element = layer.get_item(tag, keep_deferred=True)
        if element is None:
            return ()
        if not isinstance(element, RawDataElement):
            return _as_tuple(element.value)
        key = (int(tag), element.VR, element.value)
        if key not in self._conversions:
            try:
                self._conversions[key] = _as_tuple(layer[tag].value)
            except Exception:  # pydicom raises many kinds on a malformed value.
                self._conversions[key] = ()
        return self._conversions[key]


def frame_headers(dataset: Dataset, conversions: Conversions) -> list[Header]:
    shared = [layer for item in dataset.get("SharedFunctionalGroupsSequence", ()) for layer in _macros(item)]
    per_frame = dataset.get("PerFrameFunctionalGroupsSequence") or [Dataset()]
    return [Header([*_macros(groups), *shared, dataset], conversions) for groups in per_frame]


def as_numbers(values: Sequence[Any]) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, values))
    except (TypeError, ValueError):
        return ()
    return numbers if all(map(math.isfinite, numbers)) else ()


def _macros(groups: Dataset) -> Iterator[Dataset]:
    # Philips's private group repeats classic attributes, with less care than the standard ones.
    for element in groups:
        if element.VR == "SQ" and element.value and not element.tag.is_private:
            yield element.value[0]


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, ConstrainedList | list):
        return tuple(value)
    return () if value is None or (isinstance(value, str | bytes) and not value) else (value,)


def _parsed(kind: type[DA | DT | TM], text: str) -> Any:
    try:
        return kind(text) if text else None
    except ValueError:
        return None
