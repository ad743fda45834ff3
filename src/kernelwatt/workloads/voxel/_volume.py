"""Read a volume of labels from a .npy file, a part at a time."""

import math
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Array

MAX_VOXELS = 512**3
MAX_MEDIA = 255
CHUNK_VOXELS = 2**20

_HOW_TO_SAVE = 'save the array alone, with numpy.save("volume.npy", labels)'


class Volume(NamedTuple):
    """A volume of labels. One that was only skimmed has just its shape."""

    shape: tuple[int, ...]
    used: tuple[int, ...] = ()
    """The labels that occur, in increasing order."""
    indices: Array = None
    """The position of each voxel's label in `used`, counted from 1, as uint8 in C order."""


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    offset: int


def read_volume(path: Path) -> Volume:
    """Read a 3-D array of whole, non-negative labels, or raise BadInput."""
    header = _header(path)
    used = _used_labels(path, header)
    indices = np.empty(math.prod(header.shape), np.uint8)
    for start, chunk in _chunks(path, header):
        indices[start : start + chunk.size] = np.searchsorted(used, chunk, side="right")
    indices = indices.reshape(header.shape, order="F" if header.is_fortran else "C")
    return Volume(header.shape, tuple(map(int, used)), np.ascontiguousarray(indices))


def skim_volume(path: Path) -> Volume:
    """Return what planning needs of a large volume, which is its shape."""
    return Volume(_header(path).shape)


def _header(path: Path) -> _Header:
    """Read and check the file's header. No pickle is ever loaded."""
    with path.open("rb") as file:
        if (start := file.read(len(npy.MAGIC_PREFIX))) != npy.MAGIC_PREFIX:
            kind = "a .npz or zip archive" if start.startswith(b"PK") else "not a .npy file"
            raise BadInput(f"is {kind}: {_HOW_TO_SAVE}")
        file.seek(0)
        try:
            is_first_version = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            header = _Header(*read(file), file.tell())
        except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
            raise BadInput(f"has a header that is damaged or cut off: {_HOW_TO_SAVE}") from None
    shape, voxels = header.shape, math.prod(header.shape)
    if header.dtype.kind not in "biuf":
        held = "Python objects" if header.dtype.hasobject else f"values of type {header.dtype}"
        raise BadInput(f"holds {held}, but labels are whole numbers: save an array of integers")
    if len(shape) != 3 or min(shape) < 1:
        raise BadInput(f"has the shape {shape}, but a volume needs voxels along just x, y and z")
    if voxels > MAX_VOXELS:
        sides = " × ".join(map(str, shape))
        raise BadInput(f"has {sides} voxels, which is more than 512³: crop it, or make it coarser")
    size, expected = path.stat().st_size, header.offset + voxels * header.dtype.itemsize
    if size < expected:
        raise BadInput(f"is cut off after {size:,} of its {expected:,} bytes: copy it again")
    if size > expected:
        raise BadInput(f"has {size - expected:,} bytes after its array: {_HOW_TO_SAVE}")
    return header


def _chunks(path: Path, header: _Header) -> Iterator[tuple[int, Array]]:
    """Yield the values in the file's order, each chunk with the index of its first value."""
    native = header.dtype.newbyteorder("=")
    with path.open("rb") as file:
        file.seek(header.offset)
        for start in range(0, math.prod(header.shape), CHUNK_VOXELS):
            yield start, np.fromfile(file, header.dtype, CHUNK_VOXELS).astype(native, copy=False)


def _used_labels(path: Path, header: _Header) -> Array:
    used = np.empty(0, header.dtype.newbyteorder("="))
    for start, chunk in _chunks(path, header):
        # Neighbours are mostly equal, so this sorts only the first value of each run.
        used = np.union1d(used, np.append(chunk[:1], chunk[1:][chunk[1:] != chunk[:-1]]))
        if not _are_labels(used).all():
            first = int(_are_labels(chunk).argmin())
            order: Any = "F" if header.is_fortran else "C"
            voxel = tuple(map(int, np.unravel_index(start + first, header.shape, order)))
            raise BadInput(
                f"voxel {voxel} holds {chunk[first]}, but a label is a whole number from 0 up"
            )
        if used.size > MAX_MEDIA:
            raise BadInput(f"has more than {MAX_MEDIA} different labels: merge similar media")
    return used


def _are_labels(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values >= 0
    return (values >= 0) & np.isfinite(values) & (values == np.floor(values))
