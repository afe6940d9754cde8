"""Writes the requirements files: what pyproject.toml needs, at the versions that are installed."""

import tomllib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

HEADER = "# Written by `make pins` from pyproject.toml.\n"


def needed(requirements: Iterable[str], extras: Iterable[str] = ()) -> set[str]:
    names = set()
    for requirement in map(Requirement, requirements):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            names.add(canonicalize_name(requirement.name))
            names |= needed(metadata.requires(requirement.name) or [], requirement.extras)
    return names


def pinned(names: set[str]) -> str:
    # Without a local part such as +cpu, which names a build that the public index does not have.
    return "".join(f"{name}=={Version(metadata.version(name)).public}\n" for name in sorted(names))


project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
runtime = needed(project["dependencies"])
Path("requirements.txt").write_text(
    f"{HEADER}{pinned(runtime)}# The project itself, which builds the viewer.\n-e .\n"
)
Path("requirements-dev.txt").write_text(
    HEADER + pinned(needed(project["optional-dependencies"]["dev"]) - runtime)
)
