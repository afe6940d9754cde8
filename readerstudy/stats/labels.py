"""Labels are text, and are put in one order whatever the order of the rows."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from readerstudy.stats.arrays import IntArray


def natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels, with reader 2 before reader 10."""

    def key(label: str) -> tuple[list[str | tuple[int, str]], str]:
        parts = re.split(r"([0-9]+)", label.casefold())
        digits = [part.lstrip("0") for part in parts]
        return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], label

    return tuple(sorted(set(labels), key=key))


def encode(labels: Sequence[str]) -> tuple[tuple[str, ...], IntArray]:
    """The distinct labels in natural order, and each item's index among them."""
    distinct = natural_order(labels)
    index = {label: position for position, label in enumerate(distinct)}
    return distinct, np.fromiter(map(index.__getitem__, labels), np.intp, len(labels))


def listed(labels: Iterable[str], most: int = 8) -> str:
    """For a message."""
    labels = list(labels)
    return ", ".join(labels[:most]) + (f" and {len(labels) - most} more" if len(labels) > most else "")
