"""Each backend's speed-up over one CPU core, and over all cores."""

import math
from typing import Literal, NamedTuple

from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.analysis.warnings import mixed_clocks
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

ONE_CORE, ALL_CORES = "serial", "numba_cpu"
"""The backends that serve as the two baselines, in any workload that has them."""


class SpeedUp(NamedTuple):
    """One cell's speed-ups. `over_all_cores` is None if that baseline has no ranked time."""

    cell: Record
    over_one_core: float
    over_all_cores: float | None


class SpeedUps(NamedTuple):
    """The speed-ups at one size, slowest first, and the cells that they are relative to."""

    one_core: Record
    all_cores: Record | None
    rows: list[SpeedUp]
    time: Literal["kernel_s", "total_s"]
    """The time that is compared. It is the total if only some programs have their own timer."""


def speed_ups(cells: list[Record]) -> SpeedUps | None:
    """Return the speed-ups of one setting's ok cells.

    They are taken at the largest n at which `ONE_CORE` and another backend were measured. Unranked
    cells are then left out, so there are none if that baseline is unranked. If the study sets
    `threads`, the baselines are `ONE_CORE` with the fewest and `ALL_CORES` with the most.
    """
    ordered = sorted(cells, key=lambda cell: (-cell["n"], -cell["timing"]["kernel_s"]))
    by_size = group_by(ordered, lambda cell: cell["n"]).values()
    largest = next((own for own in by_size if _has_baseline_and_rival(own)), [])
    ranked = [cell for cell in largest if is_ranked(cell)]
    if not _has_baseline_and_rival(ranked):
        return None
    by_backend = group_by(reversed(ranked), lambda cell: cell["backend"])
    one = min(by_backend[ONE_CORE], key=lambda cell: (cell["ranks"], cell.get("threads", 1)))
    every = max(
        by_backend.get(ALL_CORES, []), key=lambda cell: cell.get("threads", math.inf), default=None
    )
    time: Literal["kernel_s", "total_s"] = "total_s" if any(mixed_clocks(ranked)) else "kernel_s"

    def ratio(baseline: Record, cell: Record) -> float:
        return baseline["timing"][time] / cell["timing"][time]

    rows = [SpeedUp(c, ratio(one, c), ratio(every, c) if every else None) for c in ranked]
    return SpeedUps(one, every, rows, time)


def _has_baseline_and_rival(cells: list[Record]) -> bool:
    return {cell["backend"] for cell in cells} > {ONE_CORE}
