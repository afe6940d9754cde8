"""How a command tells of its progress."""

import time
from collections.abc import Callable

_EVERY_S = 1


class ProgressLines:
    """Says at most one line a second, and none for the first `quiet_s`."""

    def __init__(self, say: Callable[[str], None], quiet_s: float = 0) -> None:
        self._say, self._due_at = say, time.monotonic() + quiet_s

    def __call__(self, share: float, message: str) -> None:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _EVERY_S
            self._say(f"{share:4.0%} {message}")
