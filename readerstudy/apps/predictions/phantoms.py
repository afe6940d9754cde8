"""A cohort of phantoms with all that the radiomics models need, through the ordinary import."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path

from django.core.management import call_command

from cnn_service.contract import Progress
from readerstudy.simulation import workup
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.exam_files import write_exam
from readerstudy.simulation.scanner import Protocol


def import_phantoms(
    name: str, patients: Sequence[PhantomPatient], protocol: Protocol, progress: Progress
) -> None:
    """The cohort is a site of its own."""
    with tempfile.TemporaryDirectory() as folder:
        exams, findings, tracks = (Path(folder, one) for one in ("exams", "findings.csv", "tracks.csv"))
        for done, patient in enumerate(patients):
            progress(done / len(patients))
            workup.write_masks(patient, write_exam(patient, exams, protocol), protocol)
        workup.write_reports(patients, findings)
        workup.write_tracks(patients, tracks)
        call_command(
            "import_cases",
            name,
            str(exams),
            findings=findings,
            tracks=tracks,
            site=name,
            stdout=io.StringIO(),
        )
