"""The `readerstudy` command, which `python manage.py` also runs."""

import gc
import importlib
import os
import sys

from readerstudy.errors import InputError

# These need no database, and Django alone would double the time that they take.
STANDALONE_COMMANDS = {name: f"readerstudy.standalone.{name}" for name in ("analyze", "features")}


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    # OpenMP's threads otherwise spin while they wait, and one busy core then slows training twentyfold.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # At Python's 700, looking for cycles among DICOM's many small objects takes a quarter of an import.
    gc.set_threshold(50_000)
    try:
        if name in STANDALONE_COMMANDS:
            importlib.import_module(STANDALONE_COMMANDS[name]).main(sys.argv[2:])
        else:
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "readerstudy.config.settings")
            from django.core.management import execute_from_command_line

            execute_from_command_line(["readerstudy", *sys.argv[1:]])
    except (InputError, OSError) as error:
        sys.exit(f"readerstudy {name}: {error}")
