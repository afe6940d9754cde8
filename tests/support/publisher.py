"""PROSTATEx's own voxel index of each finding in each series."""

import csv
from pathlib import Path

import numpy as np

from readerstudy.apps.cases.models import Finding


def check_indices(real_data):
    """Asserts that our geometry agrees, and returns how many pairs of finding and series it checked."""
    findings = {tuple(finding.position_lps_mm): finding for finding in Finding.objects.all()}
    checked = 0
    for name in ("images.csv", "images-ktrans.csv"):
        for row in csv.DictReader(Path(real_data, "prostatex-dicom", name).read_text().splitlines()):
            if "loc" in row.get("Name", ""):
                continue
            finding = findings[tuple(map(float, row["pos"].split()))]
            which = {"number": row["DCMSerNum"]} if "DCMSerNum" in row else {"role": "ktrans"}
            matching = finding.exam.series.filter(**which)
            assert matching, row
            # For DICOM the publisher counts from a voxel's corner; we count from its centre, as DICOM does.
            low, high = (0, 1) if "DCMSerNum" in row else (-0.5, 0.5)
            for series in matching:
                offset = np.array(row["ijk"].split(), int) - series.grid.index(finding.position_lps_mm)
                assert np.all((offset > low - 1e-3) & (offset < high + 1e-3)), (row, offset)
                checked += 1
    return checked
