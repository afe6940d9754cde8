"""What a reader says of one case, and its stored form.

The stored form is the fields below as JSON, with a format number. A later release may add a field with a
default; any other change needs a new number, and a way to read the old one.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from readerstudy import pirads
from readerstudy.errors import InputError

FORMAT = 1
SEQUENCES = {"t2": "T2", "dwi": "DWI", "dce": "DCE"}
QUALITIES = ("poor", "acceptable", "good")
NO_LESION_CATEGORIES = (1, 2)
MAX_TEXT_LENGTH = 2000
MAX_SIZE_MM = 200
MAX_QUESTIONS = 10


@dataclass(frozen=True)
class Lesion:
    """A given finding, or one that the reader marked. None is unanswered, inadequate or absent."""

    zone: str | None = None
    """The zone that the reader says it arises from: PZ or TZ."""
    t2: int | None = None
    dwi: int | None = None
    dce: bool | None = None
    position_lps_mm: tuple[float, float, float] | None = None
    """Of the reader's own mark."""
    size_mm: float | None = None
    extension: bool = False
    sectors: tuple[str, ...] = ()
    overruled_category: int | None = None
    overrule_reason: str = ""
    computed_category: int | None = None
    """Set on submission, and stored, so that it stays the category that the reader saw."""

    @property
    def category(self) -> int | None:
        return self.overruled_category or self.computed_category


@dataclass(frozen=True)
class Answer:
    lesions: tuple[Lesion, ...] = ()
    inadequate: tuple[str, ...] = ()
    """Keys of SEQUENCES."""
    no_lesion: bool = False
    no_lesion_category: int | None = None
    confidence: int | None = None
    """0 to 100, that there is significant cancer."""
    quality: str | None = None
    comment: str = ""
    questions: dict[str, str] = field(default_factory=dict)
    """The chosen text, by the question's key."""

    @property
    def index_lesion(self) -> Lesion | None:
        """The highest category, then extension, then size."""
        return max(
            self.lesions,
            key=lambda lesion: (lesion.category or 0, lesion.extension, lesion.size_mm or 0),
            default=None,
        )

    @property
    def category(self) -> int | None:
        return self.index_lesion.category if self.index_lesion else self.no_lesion_category

    def as_json(self) -> dict[str, Any]:
        lesions = tuple(dict(vars(lesion)) for lesion in self.lesions)
        return {"format": FORMAT, **vars(self), "lesions": lesions}


def parse_answer(stored: Any) -> Answer:
    """Checks every value, as a page may have sent anything. An answer may still be incomplete."""
    fields = _checked("answer", stored, _ANSWER_FIELDS)
    fields.pop("format", None)
    return Answer(**fields)


Parser = Callable[[Any], Any]


def _checked(name: str, stored: Any, parsers: dict[str, Parser]) -> dict[str, Any]:
    if not isinstance(stored, dict):
        raise InputError(f"The {name} is not a set of fields. Reload the page.")
    fields = {}
    for key, value in stored.items():
        try:
            fields[key] = parsers[key](value)
        except (KeyError, TypeError) as error:
            raise InputError(f"The {name}'s {key} cannot be {value!r:.60}. Reload the page.") from error
    return fields


def _require(holds: bool, value: Any) -> Any:
    if not holds:
        raise TypeError
    return value


def _one_of(allowed: Collection[Any]) -> Parser:
    # By type too, since True equals 1.
    return lambda value: _require(any(value == it and type(value) is type(it) for it in allowed), value)


def _optional(parse: Parser) -> Parser:
    return lambda value: None if value is None else parse(value)


def _several(parse: Parser, most: int) -> Parser:
    return lambda values: tuple(
        map(parse, _require(isinstance(values, list | tuple) and len(values) <= most, values))
    )


def _some_of(allowed: Collection[str]) -> Parser:
    def parse(values: Any) -> tuple[str, ...]:
        chosen = _several(_one_of(allowed), len(allowed))(values)
        return tuple(key for key in allowed if key in chosen)

    return parse


def _number(low: float, high: float) -> Parser:
    return lambda value: float(_require(low <= value <= high, value))


def _text(value: Any) -> str:
    _require(isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH, value)
    # Pasted text may hold a null or half of a surrogate pair, and PostgreSQL stores neither.
    return value.replace("\0", "").encode(errors="replace").decode()


def _position(value: Any) -> tuple[float, ...]:
    return _several(_number(-10_000, 10_000), 3)(_require(len(value) == 3, value))


def _choices(value: Any) -> dict[str, str]:
    _require(isinstance(value, dict) and len(value) <= MAX_QUESTIONS, value)
    return {_text(key): _text(choice) for key, choice in value.items()}


_SCORE = _optional(_one_of(pirads.SCORES))
_YES_OR_NO = _one_of((True, False))
_LESION_FIELDS: dict[str, Parser] = {
    "zone": _optional(_one_of(pirads.ZONES)),
    "t2": _SCORE,
    "dwi": _SCORE,
    "dce": _optional(_YES_OR_NO),
    "position_lps_mm": _optional(_position),
    "size_mm": _optional(_number(0, MAX_SIZE_MM)),
    "extension": _YES_OR_NO,
    "sectors": _some_of(pirads.SECTORS),
    "overruled_category": _SCORE,
    "overrule_reason": _text,
    "computed_category": _SCORE,
}
_ANSWER_FIELDS: dict[str, Parser] = {
    "format": _one_of((FORMAT,)),
    "lesions": _several(lambda one: Lesion(**_checked("lesion", one, _LESION_FIELDS)), pirads.MAX_LESIONS),
    "inadequate": _some_of(SEQUENCES),
    "no_lesion": _YES_OR_NO,
    "no_lesion_category": _optional(_one_of(NO_LESION_CATEGORIES)),
    "confidence": _optional(_one_of(range(101))),
    "quality": _optional(_one_of(QUALITIES)),
    "comment": _text,
    "questions": _choices,
}
