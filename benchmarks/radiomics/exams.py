"""Real exams with their masks, and needle tracks placed in them at random."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from readerstudy.imaging.delivery import Delivery
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.sources import Files, Source
from readerstudy.radiomics.regions import mask_region

_CORE_MM = 18


def real_exam(data: Path, number: str) -> dict[str, Volume]:
    """The preferred series of each role and the mask of each kind, of a PROSTATEx exam."""
    name = f"ProstateX-{number}"
    paths = [data / "prostatex-dicom" / "exams" / f"{name}.zip", *data.glob(f"picai*/masks/{name}_*")]
    sources = [Source(count, path, path.name) for count, path in enumerate(paths)]
    with tempfile.TemporaryDirectory() as scratch, closing(Files(Path(scratch))) as files:
        parts = list(Delivery(sources, files, Pseudonymiser("")).exams(lambda *_: None))
    series = {str(one.role): one.volume for part in parts for one in part.series if one.is_preferred}
    return series | {str(mask.kind): mask.volume for part in parts for mask in part.masks}


def random_tracks(gland: Volume, count: int) -> list[tuple[FloatArray, FloatArray]]:
    random = np.random.default_rng(0)
    middles = random.choice(mask_region(gland, gland.grid).positions_lps_mm(), count)
    halves = random.normal(size=(count, 3))
    halves *= _CORE_MM / 2 / np.linalg.norm(halves, axis=1, keepdims=True)
    return list(zip(middles - halves, middles + halves, strict=True))
