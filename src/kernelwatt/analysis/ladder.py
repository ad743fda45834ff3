"""What each rung of a ladder of CUDA C backends gains over the one before it."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelwatt.analysis.groups import Companions, latest
from kernelwatt.analysis.ranking import overlap
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

RUNGS = ("cuda", "cuda_coalesced", "cuda_sorted", "cuda_metropolis", "cuda_tuned")


class Lanes(NamedTuple):
    """The share of a warp's lanes that work, by ncu."""

    n: int
    mean: float
    """Over the kernels, weighted by their time."""
    lowest: float


class Rung(NamedTuple):
    cell: Record
    gain: float | None
    verdict: str
    over_first: float
    lanes: Lanes | None


def ladders(cells: list[Record], ncu: Companions) -> Iterator[list[Rung]]:
    """Of one setting's ok cells: for each device, the largest n that has the most rungs."""
    known = [cell for cell in cells if cell["backend"] in RUNGS]
    known = latest(known, lambda cell: (cell["device"], cell["backend"], cell["n"]))
    known.sort(key=lambda cell: (RUNGS.index(cell["backend"]), -cell["n"]))
    for own in group_by(known, lambda cell: cell["device"]).values():
        by_size = group_by(own, lambda cell: cell["n"]).values()
        rungs = max(by_size, key=lambda same: (len(same), same[0]["n"]))
        if rungs[1:] and any(cell["backend"] in RUNGS[1:-1] for cell in rungs):
            by_backend = group_by(own, lambda cell: cell["backend"])
            yield [
                _rung(cell, before, rungs[0], _lanes(by_backend[cell["backend"]], ncu))
                for before, cell in zip([None, *rungs], rungs, strict=False)
            ]


def _rung(cell: Record, before: Record | None, first: Record, lanes: Lanes | None) -> Rung:
    seconds = cell["timing"]["kernel_s"]
    if before is None:
        return Rung(cell, None, "", 1, lanes)
    gain, over_first = (other["timing"]["kernel_s"] / seconds for other in (before, first))
    return Rung(cell, gain, _verdict(cell, before), over_first, lanes)


def _verdict(cell: Record, before: Record) -> str:
    is_atomic = cell["params"].get("gas") != "nitrogen"
    if is_atomic and (before["backend"], cell["backend"]) == ("cuda_sorted", "cuda_metropolis"):
        return "the same method, for atoms"
    if not (cell["timing"]["interval_s"] and before["timing"]["interval_s"]):
        return "too few samples to tell"
    faster, slower = sorted([cell, before], key=lambda record: record["timing"]["kernel_s"])
    return "a tie" if overlap(faster, slower) else "a gain" if faster is cell else "a loss"


def _lanes(cells: list[Record], ncu: Companions) -> Lanes | None:
    """From the first of `cells` whose profile has the figure for every kernel."""
    for profiled in filter(None, map(ncu.of, cells)):
        kernels = profiled["profile"]["kernels"] if "profile" in profiled else []
        shares = [kernel.get("metrics", {}).get("lane_efficiency", 0) for kernel in kernels]
        times = [kernel["total_s"] or 0 for kernel in kernels]
        if kernels and all(shares) and all(times):
            mean = sum(a * b for a, b in zip(shares, times, strict=True)) / sum(times)
            return Lanes(profiled["n"], mean, min(shares))
    return None
