"""Detection maps from anyone's own model. Only the voxels are kept, and no message quotes a file's name."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.intake import quarantine
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.intake.placing import overlaps
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.protocol.overlays import overlay_fields
from readerstudy.apps.protocol.tasks import ADD_MAPS
from readerstudy.apps.studies.amendments import drafting
from readerstudy.apps.studies.models import DetectionMap, Protocol, Study, StudyCase
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.image_names import DATA_SUFFIXES, SUFFIXES
from readerstudy.imaging.problems import Unusable
from readerstudy.imaging.roles import Role
from readerstudy.imaging.sources import Files, Member, Source

# PI-CAI's names add the exam's number to the patient's.
_NAME = re.compile(
    rf"(?:(\d{{5}})_\d{{7}}|(.+?))(?:[-_](?:detection[-_])?map)?(?:{'|'.join(map(re.escape, SUFFIXES))})"
)
_ROUNDING = 1e-3


def request_maps(study: Study, files: Sequence[TemporaryUploadedFile], actor: User) -> None:
    """Their names may be hospital numbers, so they wait for the job in the quarantine, as exams do."""
    upload = Upload(cohort=study.cohorts.earliest("pk"), created_by=actor)
    try:
        quarantine.admit(upload, [(number, str(file.name), file) for number, file in enumerate(files, 1)])
        with drafting(study, "its detection maps"):
            protocol = Protocol.objects.get(study=study)
            if protocol.is_aid_busy:
                raise InputError("The aid is being worked on. Wait for that, or cancel it.")
            protocol.aid_job = upload.job = jobs.start(ADD_MAPS, upload.pk, actor)
            protocol.save(update_fields=["aid_job"])
            upload.save(update_fields=["job"])
    except InputError:
        quarantine.delete(upload)
        raise


def add_uploaded_maps(upload: Upload, progress: Progress) -> None:
    """The sweep deletes the files once the job has ended, however that was."""
    study = Study.objects.get(protocol__aid_job=upload.job)
    add_maps(study, quarantine.sources(upload, progress), upload.created_by, progress)


def add_maps(study: Study, sources: Sequence[Source], actor: User, progress: Progress = unwatched) -> int:
    """All or none, in place of earlier ones. Files of other patients are passed over. Returns how many."""
    cases = defaultdict(list)
    for case in study.cases.select_related("exam__patient"):
        for key in (case.label.lower(), case.exam.patient.pseudonym.lower(), case.exam.patient.number_key):
            cases[key].append(case)
    maps: dict[int, DetectionMap] = {}
    with (
        tempfile.TemporaryDirectory(dir=settings.QUARANTINE) as scratch,
        closing(Files(Path(scratch))) as files,
    ):
        members = list(files.members(sources))
        data_files = {one.name.lower(): one for one in members if one.name.lower().endswith(DATA_SUFFIXES)}
        for done, member in enumerate(members):
            progress(done / len(members), f"Reading file {done + 1:,} of {len(members):,}")
            name = _NAME.fullmatch(PurePosixPath(member.name.lower()).name)
            owner = name and (name[1] or name[2])
            if owner and (named := cases.get(pseudonymiser().number_key(owner)) or cases.get(owner)):
                if len(named) > 1:
                    raise InputError(
                        f"{named[0].label} and {named[1].label} share a patient. Name maps by case."
                    )
                (case,) = named
                if case.exam_id in maps:
                    raise InputError(f"There are two maps for {case.label}. Keep one of them.")
                volume = _read(member, case, files, data_files)
                highest = min(float(volume.values().max()), 1)
                maps[case.exam_id] = DetectionMap(
                    study=study, exam=case.exam, highest=highest, **overlay_fields(volume)
                )
    if not maps:
        raise InputError(
            "No file is a map of one of the study's cases. Name each NIfTI or MetaImage file by its case, "
            "its pseudonym or its hospital number, such as C1.nii.gz."
        )
    with drafting(study, "its detection maps"):
        study.detection_maps.filter(exam__in=maps).delete()
        DetectionMap.objects.bulk_create(maps.values(), batch_size=50)
        trail.record("study.maps_uploaded", study, actor, exams=sorted(maps))
    return len(maps)


def _read(member: Member, case: StudyCase, files: Files, data_files: dict[str, Member]) -> Volume:
    # Imported here because SimpleITK would slow the start of every web server.
    from readerstudy.imaging.image_files import read_volume

    try:
        volume = read_volume(member, Role.T2_AXIAL, files, data_files)
        if volume.voxels.dtype.kind != "f" and volume.voxels.any():
            raise Unusable("holds whole numbers, as a mask does. Give the model's likelihoods, from 0 to 1")
        if volume.voxels.min() < -_ROUNDING or volume.voxels.max() > 1 + _ROUNDING:
            raise Unusable("has values outside 0 to 1. Give likelihoods, not logits or percentages")
        if not overlaps(volume.grid, case.exam):
            raise Unusable("lies outside its exam. Save it with the origin and directions of the images")
    except Unusable as fault:
        raise InputError(f"The map for {case.label} {fault}.") from None
    return volume
