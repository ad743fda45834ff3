"""Each backend's speed-up over one CPU core, and over all cores."""

from typing import NamedTuple

from kernelwatt.analysis.groups import label
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

ONE_CORE, ALL_CORES = "serial", "numba_cpu"
"""The backends that serve as the two baselines, in any workload that has them."""


class SpeedUp(NamedTuple):
    """One cell's speed-ups. `over_all_cores` is None if that baseline was not measured."""

    cell: Record
    over_one_core: float
    over_all_cores: float | None


def speed_ups(cells: list[Record]) -> list[SpeedUp]:
    """Return the speed-ups of one setting's ok cells, slowest first.

    They are taken at the largest n at which `ONE_CORE` and another backend were measured.
    """
    ordered = sorted(cells, key=lambda cell: (-cell["n"], -cell["timing"]["kernel_s"]))
    for own in group_by(ordered, lambda cell: cell["n"]).values():
        seconds = {label(cell): cell["timing"]["kernel_s"] for cell in own}
        if ONE_CORE in seconds and len(seconds) > 1:
            one, every = seconds[ONE_CORE], seconds.get(ALL_CORES)
            times = [(cell, cell["timing"]["kernel_s"]) for cell in own]
            return [SpeedUp(cell, one / time, every and every / time) for cell, time in times]
    return []
