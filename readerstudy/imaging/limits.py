"""What one import may hold. The whole of PROSTATEx is about 15 GB in 310,000 files."""

from math import prod

from readerstudy.imaging.problems import Unusable

GB = 10**9
MAX_UPLOAD_BYTES = 100 * GB
MAX_UNPACKED_BYTES = 300 * GB
MAX_FILES = 2_000_000
MAX_PATIENT_BYTES = 8 * GB
MAX_IMAGE_FILE_BYTES = 2 * GB
MAX_ARCHIVE_DEPTH = 3
MAX_SIDE_PIXELS = 4096
MAX_FILE_VOXELS = 500_000_000


def require_modest_size(columns: int, rows: int, *further: int) -> None:
    if max(columns, rows) > MAX_SIDE_PIXELS or prod((columns, rows, *further)) > MAX_FILE_VOXELS:
        raise Unusable(
            f"is larger than the limit of {MAX_SIDE_PIXELS:,} pixels a side and {MAX_FILE_VOXELS:,} voxels"
        )
