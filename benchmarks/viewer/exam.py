"""The one exam that both viewers open: four series of a public PROSTATEx exam."""

import csv
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pydicom

from benchmarks import public_data

PATIENT = "ProstateX-0003"
# Axial T2, high-b DWI, ADC and sagittal T2, which is the order of our panes. OHIF cannot read the Ktrans map.
SERIES_NUMBERS = (3, 7, 6, 2)


@dataclass(frozen=True)
class Exam:
    images: Path
    findings: Path
    positions_lps_mm: list[list[float]]


def extract(folder: Path) -> Exam:
    source = public_data() / "prostatex-dicom"
    images = folder / "images"
    images.mkdir()
    with zipfile.ZipFile(source / "exams" / f"{PATIENT}.zip") as archive:
        for number, entry in enumerate(entry for entry in archive.infolist() if not entry.is_dir()):
            content = archive.read(entry)
            if pydicom.dcmread(BytesIO(content), stop_before_pixels=True).SeriesNumber in SERIES_NUMBERS:
                (images / f"{number}.dcm").write_bytes(content)
    header, *rows = (source / "findings.csv").read_text().splitlines()
    lines = [header, *(row for row in rows if row.startswith(PATIENT))]
    findings = folder / "findings.csv"
    findings.write_text("\n".join(lines))
    return Exam(images, findings, [list(map(float, row["pos"].split())) for row in csv.DictReader(lines)])
