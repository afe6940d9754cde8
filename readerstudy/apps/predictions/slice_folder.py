"""A folder of lesions as ready-made single slices: findings.csv and patches.npz."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import cnn_service
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.predictions.lesions import Labelled, installation
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP, FindingTruth
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.patches import Patch, Preprocessing
from readerstudy.imaging.roles import Role
from readerstudy.tables import findings, findings_cells
from readerstudy.tables.reader import Row, read_table

TABLE, ARRAYS = "findings.csv", "patches.npz"
PIXELS = 32
MAX_BYTES = 2_000_000_000
_COLUMNS = {
    "lesion_id": (),
    **{key: findings.COLUMNS[key] for key in ("patient", "zone", "truth", "grade group")},
}


class _Layout(NamedTuple):
    role: Role
    pixel_mm: float
    finding_row: int
    finding_column: int


_LAYOUTS = {
    "t2": _Layout(Role.T2_AXIAL, 0.5, 15, 16),
    "adc": _Layout(Role.ADC, 2.0, 15, 16),
    "dwi": _Layout(Role.DWI, 2.0, 15, 16),
    "ktrans": _Layout(Role.KTRANS, 1.5, 16, 16),
}


def read_lesions(folder: Path, preprocessing: Preprocessing) -> list[cnn_service.Lesion]:
    """In the order of the table. Its truth is not read."""
    if not preprocessing.equalised:
        raise InputError(
            f"This model was trained on volumes, and {folder.name} holds single equalised slices. "
            "Give it a cohort, or train a model on such a folder."
        )
    rows = _rows(folder)
    place, arrays = _arrays(folder / ARRAYS)
    lesions: dict[str, cnn_service.Lesion] = {}
    for row in rows:
        name = row.cells["lesion_id"]
        with _blamed(row):
            if name not in place or name in lesions:
                raise InputError(f"its lesion_id is {'used twice' if name in place else f'not in {ARRAYS}'}.")
            slices = {key: array[place[name]] for key, array in arrays.items()}
            lesions[name] = _lesion(
                row, {k: v for k, v in slices.items() if not np.isnan(v).all()}, preprocessing
            )
    return list(lesions.values())


def read_labelled(folder: Path, grade_group: int, preprocessing: Preprocessing) -> Labelled:
    """Those with a known truth."""
    pairs = zip(read_lesions(folder, preprocessing), _rows(folder), strict=True)
    known = [(lesion, label) for lesion, row in pairs if (label := _label(row, grade_group)) is not None]
    if not known:
        raise InputError(f"{TABLE} gives no truth. Add a column named clin_sig, of 1 and 0, or grade_group.")
    provenance = cnn_service.Provenance(grade_group, [folder.resolve().name], installation=installation())
    return Labelled([lesion for lesion, _ in known], [label for _, label in known], provenance)


def _rows(folder: Path) -> list[Row]:
    if not ((folder / TABLE).is_file() and (folder / ARRAYS).is_file()):
        raise InputError(
            f"{folder} needs a {TABLE} and a {ARRAYS}. If it holds exams, import them with "
            "`readerstudy import_cases` and give the cohort's name."
        )
    return list(read_table(folder / TABLE, TABLE, _COLUMNS, ["lesion_id", "patient", "zone"]).rows())


@contextmanager
def _blamed(row: Row) -> Iterator[None]:
    try:
        yield
    except InputError as refusal:
        raise InputError(f"{TABLE}, row {row.number}: {refusal}") from refusal


def _arrays(path: Path) -> tuple[dict[str, int], dict[str, NDArray[Any]]]:
    """Each lesion's index by its id, and the arrays by name."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise InputError(f"{ARRAYS} unpacks to more than the limit of {MAX_BYTES // 10**9} GB.")
            names = [name.strip() for name in archive["lesion_id"].astype(str).ravel().tolist()]
            arrays = {key: archive[key].astype(np.float32) for key in _LAYOUTS if key in archive}
    except InputError:
        raise
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{ARRAYS} is damaged, or lacks a text array named lesion_id. Write it with numpy.savez."
        ) from error
    if len(set(names)) < len(names):
        raise InputError(f"{ARRAYS} has the same lesion_id twice. Give each lesion its own.")
    for key, array in arrays.items():
        if array.shape != (len(names), PIXELS, PIXELS):
            raise InputError(
                f"{ARRAYS}: {key} has the shape {array.shape}. It needs {PIXELS} x {PIXELS} pixels "
                f"for each of the {len(names)} lesions."
            )
    return {name: index for index, name in enumerate(names)}, arrays


def _lesion(row: Row, slices: Mapping[str, Patch], preprocessing: Preprocessing) -> cnn_service.Lesion:
    if not row.cells["patient"]:
        raise InputError("it names no patient.")
    volumes = {}
    for key, pixels in slices.items():
        if not np.all((pixels >= 0) & (pixels <= 1)):
            raise InputError(
                f"its {key} slice has values outside 0 to 1. Histogram-equalise each volume before cutting, "
                "and fill a missing slice wholly with NaN."
            )
        role, pixel_mm, finding_row, finding_column = _LAYOUTS[key]
        origin = (-finding_column * pixel_mm, -finding_row * pixel_mm, 0)
        steps = np.diag([pixel_mm, pixel_mm, preprocessing.depth_mm])
        volumes[role] = Volume(pixels[None], Grid.from_steps((PIXELS, PIXELS, 1), origin, steps))
    (patches,) = cnn_service.cut(volumes, [(0, 0, 0)], preprocessing)
    # A blank slice is nobody's in particular.
    fingerprints = [
        hashlib.sha256(pixels.tobytes()).hexdigest() for pixels in slices.values() if np.ptp(pixels)
    ]
    patient_key = pseudonymiser().number_key(row.cells["patient"])
    zone = findings_cells.parse_zone(row.cells["zone"])
    return cnn_service.Lesion(row.cells["lesion_id"], patient_key, fingerprints, zone, patches)


def _label(row: Row, grade_group: int) -> bool | None:
    given = {key: text for key, text in row.cells.items() if not findings_cells.is_blank(text)}
    with _blamed(row):
        stated = findings_cells.parse_truth(given["truth"]) if "truth" in given else None
        grade = findings_cells.parse_grade_group(given["grade group"]) if "grade group" in given else None
        truth = FindingTruth()
        if isinstance(stated, bool) or stated is None:
            truth.stated_significant = stated
        else:
            grade = stated
        # At the usual threshold the table's own yes or no is the label, as it is where there is no grade.
        if truth.stated_significant is None or grade_group != DEFAULT_SIGNIFICANT_GRADE_GROUP:
            truth.grade_group = grade
    return truth.is_significant(grade_group)
