"""Give each backend one colour and marker, and each phase one colour, throughout the report."""

import math
import zlib
from typing import Any, NamedTuple

from kernelwatt.records.schema import Record


class Style(NamedTuple):
    """A matplotlib colour and marker."""

    colour: str
    marker: str


# Paul Tol's muted scheme, which readers with a colour deficiency can tell apart.
_KNOWN = {
    "numpy": Style("#999933", "o"),
    "numba_cpu": Style("#882255", "s"),
    "cupy": Style("#44AA99", "o"),
    "cupy_fused": Style("#117733", "D"),
    "numba_cuda": Style("#CC6677", "^"),
    "numba_cuda_tuned": Style("#AA4499", "v"),
    "cuda": Style("#88CCEE", "s"),
    "cuda_tuned": Style("#332288", "*"),
    "curand": Style("#DDCC77", "P"),
    "serial": Style("#777777", "d"),
    "cuda_block_per_cell": Style("#DDCC77", "X"),
    "cuda_coalesced": Style("#44AA99", "D"),
    "cuda_sorted": Style("#117733", "P"),
    "cuda_metropolis": Style("#AA4499", "X"),
    "cub": Style("#88CCEE", "D"),
    "thrust": Style("#DDCC77", "v"),
    "pyopencl": Style("#AA4499", "P"),
    "boost_compute": Style("#777777", "X"),
    "mpi": Style("#000000", "h"),
    "mpi_cuda": Style("#117733", "p"),
}
_OF_PROGRAMS = {
    "omp": Style("#882255", "s"),
    "openmp": Style("#882255", "s"),
    "fortran": Style("#999933", "o"),
}
"""Usual names of a program's backends, which must differ from those of `serial` and `cuda`."""
INK = "#566070"
"""The colour of lines that belong to no backend."""
_OTHER_MARKERS = "Xph<>d"
_DASHES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (3, 4)))
PHASES = {
    "allocate": "#332288",
    "seed": "#DDCC77",
    "upload": "#88CCEE",
    "run": "#44AA99",
    "download": "#CC6677",
}


def style(backend: str) -> Style:
    """Return a backend's style. One that is not listed gets a style derived from its name."""
    backend = backend.partition(" ")[0]  # a label such as "mpi (4 ranks)" has its backend's style
    code = zlib.crc32(backend.encode())
    colours = [known.colour for known in _KNOWN.values()]
    other = Style(colours[code % len(colours)], _OTHER_MARKERS[(code >> 8) % len(_OTHER_MARKERS)])
    return (_KNOWN | _OF_PROGRAMS).get(backend, other)


def opacity(series: list[Record], cells: list[Record]) -> float:
    """Return a line's opacity among these cells. It is paler with fewer ranks and threads."""

    def workers(cell: Record) -> int:
        return cell["ranks"] * cell.get("threads", 1)

    if "mpi" not in series[0] and "threads" not in series[0]:
        return 1.0
    most = max(workers(cell) for cell in cells if cell["backend"] == series[0]["backend"])
    return 0.2 + 0.8 * math.log(2 * workers(series[-1]), 2 * most)


def dashes(index: int) -> Any:
    """Return the index-th line style, to distinguish lines of one colour."""
    return _DASHES[index % len(_DASHES)]
