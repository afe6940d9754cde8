"""The stored form of voxels: lossless, and a slice at a time, so that the viewer gets any slice as it is.

A packed slice is a zlib stream of the slice's little-endian values in planes: the first byte of every
value, then the second, and so on. The quiet high bytes then lie together, and compress far better.
"""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack_slices(voxels: NDArray[Any]) -> list[bytes]:
    little_endian = np.ascontiguousarray(voxels, dtype=voxels.dtype.newbyteorder("<"))
    planes = little_endian.view(np.uint8).reshape(len(voxels), -1, voxels.itemsize).transpose(0, 2, 1)
    return [_deflate(slice_planes.tobytes()) for slice_planes in planes]


def unpack_slices(packed: Iterable[bytes], dtype: str, rows: int, columns: int) -> NDArray[Any]:
    little_endian = np.dtype(dtype).newbyteorder("<")
    planes = np.frombuffer(b"".join(map(zlib.decompress, packed)), np.uint8)
    planes = planes.reshape(-1, little_endian.itemsize, rows * columns)
    return np.stack(list(planes.transpose(1, 0, 2)), axis=-1).view(little_endian).reshape(-1, rows, columns)


def _deflate(data: bytes) -> bytes:
    # Noisy images hold runs but hardly any repeats, so the search for repeats is wasted on them.
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    return compressor.compress(data) + compressor.flush()
