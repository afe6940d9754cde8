"""Asking for analyses, of a study or of a ratings file."""

from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.models import Analysis, RatingsFile
from readerstudy.apps.analysis.study_table import current_state
from readerstudy.apps.analysis.tasks import ANALYSE
from readerstudy.apps.audit import trail
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.studies.models import Study
from readerstudy.stats import Settings
from readerstudy.tables.free_response import read_free_response
from readerstudy.tables.ratings import read_study_file

REQUESTED = "analysis.requested"


@transaction.atomic
def new_analysis(
    source: Study | RatingsFile, settings: Settings | None, actor: User | None, algorithms: Sequence[str] = ()
) -> Analysis:
    """settings: None for those of the study's protocol."""
    analysis = source.analyses.create(
        settings=settings.to_json() if settings else {}, algorithms=list(algorithms)
    )
    trail.record(REQUESTED, analysis, actor, settings=analysis.settings)
    return analysis


@transaction.atomic
def start_analysis(
    source: Study | RatingsFile, settings: Settings | None, actor: User, algorithms: Sequence[str] = ()
) -> Analysis:
    analysis = new_analysis(source, settings, actor, algorithms)
    analysis.job = jobs.start(ANALYSE, analysis.pk, actor)
    analysis.save(update_fields=["job"])
    return analysis


def current_analysis(study: Study) -> Analysis | None:
    """The protocol's analysis of the study as it now stands, if one has been run."""
    return study.analyses.filter(is_exploratory=False, study_state=current_state(study)).first()


def add_ratings_file(name: str, path: Path, lesions: Path | None, owner: User) -> RatingsFile:
    """lesions: the table of true lesions, where the file holds free-response marks."""
    data = (
        read_free_response(path, name, lesions, "The table of lesions")
        if lesions
        else read_study_file(path, name)
    )
    readers = dict.fromkeys(
        column.reader for column in snapshots.by_case(data).columns if not column.algorithm
    )
    snapshot = snapshots.pack(snapshots.renumbered(data))
    with transaction.atomic():
        file = RatingsFile.objects.create(
            title=name[:150], owner=owner, snapshot=snapshot, readers=list(readers)
        )
        start_analysis(file, Settings(), owner)
    return file
