"""Frozen results to plain JSON values, and back."""

from dataclasses import asdict
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin, get_type_hints


class Serial:
    """For a frozen dataclass of numbers, text, tuples, optional values and other such dataclasses."""

    def to_json(self: Any) -> dict[str, Any]:
        """A document that `json.dumps` takes, with no NaN or infinity in it."""
        return _with_lists(asdict(self))

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        return _rebuild(cls, document)


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple) else value


def _rebuild(kind: Any, value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    if isinstance(kind, UnionType):
        return _rebuild(next(option for option in get_args(kind) if option is not NoneType), value)
    if get_origin(kind) is tuple:
        return tuple(_rebuild(get_args(kind)[0], item) for item in value)
    hints = get_type_hints(kind)
    return kind(**{key: _rebuild(hints[key], item) for key, item in dict(value).items()})
