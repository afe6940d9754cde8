"""Imports in this process, for tests with a database or without."""

import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings

from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake import table_import
from readerstudy.apps.intake.images import ImageImport
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.imaging.delivery import Delivery
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.sources import Files, Source


def no_progress(*_):
    pass


def sources(paths):
    return [Source(number, path, path.name) for number, path in enumerate(paths, 1)]


def read(*paths):
    """The exams in these files, and the messages about files that belong to none."""
    with tempfile.TemporaryDirectory() as scratch, closing(Files(Path(scratch))) as files:
        delivery = Delivery(sources(paths), files, Pseudonymiser("key"))
        return list(delivery.exams(no_progress)), [problem.message for problem in delivery.problems()]


def cohort(name="cohort", site=""):
    return Cohort.objects.get_or_create(slug=name, name=name, site=site)[0]


def import_images(*paths, into=None, skip_damaged=False):
    """Returns what was refused or needs a look."""
    account = ImageImport(into or cohort(), None, skip_damaged).run(
        sources(paths), settings.QUARANTINE, no_progress
    )
    return [problem for problem in account.problems if problem.level != "note"]


def import_table(table, into=None):
    staged = StagedTable.read(table.encode() if isinstance(table, str) else table)
    plan = table_import.apply(into or cohort(), StagedTable.from_json(staged.to_json()), "", None)
    return [problem.message for problem in plan.problems()]
