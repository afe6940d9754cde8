"""The one folder that holds all state, and the secrets generated in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def open_home() -> Path:
    home = Path(os.environ.get("READERSTUDY_HOME") or "~/.readerstudy").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in ("secrets", "quarantine"):
        (home / folder).mkdir(mode=0o700, exist_ok=True)
    return home


def secret(home: Path, name: str) -> str:
    """The environment's READERSTUDY_<NAME>, or else a value that is generated once and kept."""
    if given := os.environ.get(f"READERSTUDY_{name.upper()}"):
        return given
    path = home / "secrets" / name
    if not path.exists():
        # A link appears whole or not at all, so processes that start together agree on one value.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text()
