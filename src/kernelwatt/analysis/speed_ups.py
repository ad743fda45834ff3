"""What a backend gains over one CPU thread, and over all cores."""

from typing import NamedTuple

from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

ONE_CORE, ALL_CORES = "serial", "numba_cpu"


class SpeedUp(NamedTuple):
    cell: Record
    over_one_core: float
    over_all_cores: float | None


def speed_ups(cells: list[Record]) -> list[SpeedUp]:
    """Of one setting's ok cells, slowest first, at the largest n where `ONE_CORE` has a rival."""
    ordered = sorted(cells, key=lambda cell: (-cell["n"], -cell["timing"]["kernel_s"]))
    for own in group_by(ordered, lambda cell: cell["n"]).values():
        seconds = {cell["backend"]: cell["timing"]["kernel_s"] for cell in own}
        if ONE_CORE in seconds and len(seconds) > 1:
            one, every = seconds[ONE_CORE], seconds.get(ALL_CORES)
            times = [(cell, cell["timing"]["kernel_s"]) for cell in own]
            return [SpeedUp(cell, one / time, every and every / time) for cell, time in times]
    return []
