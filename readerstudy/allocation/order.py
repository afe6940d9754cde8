"""Random orders that depend on a seed alone, and so come out the same in every release."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item", int, str)


def shuffled(items: Iterable[Item], seed: int, purpose: str) -> list[Item]:
    """Each `purpose`, such as a reader, has an order of its own, which no other's affects."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed}/{purpose}/{item}".encode()).digest())
