"""Read one quantity of one cell, such as its kernel time or its energy, with a 95% interval."""

import math
import statistics
from functools import cached_property
from typing import NamedTuple

from kernelwatt.analysis import energy, repeats, uncertainty
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import (
    DEFAULT_ENERGY_PROTOCOL,
    RecordsByCell,
    label,
    machine,
    rate,
    with_transfers_s,
)
from kernelwatt.analysis.merging import merged
from kernelwatt.analysis.unranked import is_ranked, screened, without_doubted_energies
from kernelwatt.analysis.warnings import of_kernel_time, of_preparation
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record

CONFIDENCE = 0.95
_BYTES = {"f32": 4, "u32": 4, "f64": 8, "f16": 2, "bf16": 2, "bit": 1}
GPU_ENERGIES = "joules_per_unit", "total_joules_per_unit"
HOST_ENERGIES = "host_joules_per_unit", "total_host_joules_per_unit"
"""The energies of a kernel and of a whole run. A CPU cell has only the host's."""
_METERED = {*GPU_ENERGIES, *HOST_ENERGIES, "power_w", "utilisation"}


class MeasuredValue(NamedTuple):
    """The value of one quantity for one cell."""

    cell: Record
    value: float
    half_width: float | None
    """Half the width of the 95% interval of log(value), or None if no spread was recorded."""
    warnings: tuple[str, ...] = ()

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.value, self.half_width)

    def differs_from(self, other: "MeasuredValue") -> bool:
        """Return whether the 95% interval of the two values' ratio excludes 1.

        To find a winner or a tie, use `ranking.rank`, which is built on this.
        """
        if not (self.value and other.value):
            return self.value != other.value
        half_width = combined_half_width(self.half_width, other.half_width) or 0
        return abs(math.log(self.value / other.value)) > half_width


def energies_of(cell: Record) -> tuple[str, str]:
    """Return the quantities by which a cell's energy is ranked: the GPU's, or else the host's."""
    return HOST_ENERGIES if cell["device_kind"] == "cpu" else GPU_ENERGIES


def main_energy_of(cell: Record) -> str:
    """Return the quantity for a cell's energy: its kernel's or, for a program, its whole run's."""
    kernel, total = energies_of(cell)
    return total if energy.is_of_program(cell) else kernel


def quotient(above: MeasuredValue, below: MeasuredValue) -> MeasuredValue:
    """Return the ratio of two values as a value of the second's cell. A value over itself is 1."""
    if above == below:
        return MeasuredValue(below.cell, 1, None)
    half_width = combined_half_width(above.half_width, below.half_width)
    return MeasuredValue(below.cell, above.value / below.value, half_width)


def interval(value: float, half_width: float | None) -> tuple[float, float] | None:
    """Return the interval around `value` whose logarithm has this half-width."""
    if half_width is None:
        return None
    return value / math.exp(half_width), value * math.exp(half_width)


def combined_half_width(*half_widths: float | None) -> float | None:
    """Return the half-width of a product or quotient of independent values, if all are known."""
    known = [half_width for half_width in half_widths if half_width is not None]
    return math.hypot(*known) if len(known) == len(half_widths) else None


class Measurements:
    """A reader of quantities, such as kernel time or energy, for the cells in a list of records.

    `records` holds the records of every kind, screened and with the included bundles merged.
    `timed` holds each cell that has a time and no wrong repeat, with its repeats pooled into one.
    `cells` holds those of them that are ranked, which are the only ones that may be compared.
    """

    def __init__(self, records: list[Record]) -> None:
        self.ceilings = Ceilings(records)
        self.machines = set(map(machine, records))
        # Merging can pair an energy with another bundle's cell, which may be in doubt too.
        self.records = without_doubted_energies(merged(screened(records)))
        self.energies = RecordsByCell(self.records, DEFAULT_ENERGY_PROTOCOL)
        self._unscreened = records
        self._known: dict[tuple[int, str], tuple[Record, MeasuredValue | None]] = {}
        groups = group_by(CELL.select(self.records), repeats.pooling_key)
        self._repeats = {key: repeats.trusted(own) for key, own in groups.items()}
        self.timed = [cell for own in self._repeats.values() if (cell := repeats.pool(own))]
        self.cells = list(filter(is_ranked, self.timed))

    def read(self, cell: Record, quantity: str) -> MeasuredValue | None:
        """Return one of `records.claim.QUANTITIES` for a cell, or None if it was not measured."""
        if (key := (id(cell), quantity)) not in self._known:
            # The cell is stored too, so that no later object can get its id.
            self._known[key] = cell, self._measured(cell, quantity)
        return self._known[key][1]

    def kernel(self, cell: Record) -> MeasuredValue:
        """Return a timed cell's kernel time."""
        found = self.read(cell, "kernel_s")
        assert found
        return found

    def _measured(self, cell: Record, quantity: str) -> MeasuredValue | None:
        value, half_width = self._read(cell, quantity)
        if value is None:
            return None
        if quantity not in _METERED:
            prepared = () if quantity == "total_s" else of_preparation(cell)
            return MeasuredValue(cell, value, half_width, (*prepared, *of_kernel_time(cell)))
        warnings = energy.warnings(self._energy_of(cell))
        return MeasuredValue(
            cell, value, half_width, tuple(f"{label(cell)} {text}." for text in warnings)
        )

    def _read(self, cell: Record, quantity: str) -> tuple[float | None, float | None]:
        timing = cell["timing"]
        if quantity in _METERED:
            return self._metered(cell, quantity)
        match quantity:
            case "kernel_s":
                return timing["kernel_s"], self._kernel_half_width(cell)
            case "rate":
                return rate(cell), self._kernel_half_width(cell)
            case "total_s":
                return timing["total_s"], self._total_half_width(cell)
            case "with_transfers_s":
                whole_s = with_transfers_s(cell)
                share = timing["kernel_s"] / whole_s
                kernel, total = self._kernel_half_width(cell), self._total_half_width(cell)
                return whole_s, share * kernel + (1 - share) * total
            case "accesses":
                return self._accesses(cell)
            case "f64_instructions":
                return cell["usage"].get("f64_instructions") if "usage" in cell else None, 0
            case "enqueue_s":
                return timing["enqueue_s"], None
            case "free_s":
                return timing["phases_s"].get("free"), None
            case "unsynchronised_free_s":
                return timing.get("unsynchronised_s", {}).get("free"), None
        raise ValueError(quantity)

    def _kernel_half_width(self, cell: Record) -> float:
        """Return the half-width of the 95% interval of log(kernel time).

        It includes the spread between processes, which is measured if the cell has repeats, and is
        otherwise assumed as in `compare`.
        """
        return _half_width(uncertainty.spread(self._repeats_of(cell)))

    def _total_half_width(self, cell: Record) -> float:
        """Return the same for the total time.

        `compare` assumes a wider spread, because it compares runs that were made at other times.
        """
        if (own := self._repeats_of(cell))[1:]:
            return _half_width(uncertainty.mean_of_times([r["timing"]["total_s"] for r in own]))
        # The host times a pass, so it varies between processes as much as a CPU cell does.
        passes = [total_s for total_s in cell["timing"]["total_samples_s"] if total_s > 0]
        between = uncertainty.NORMAL_95 * uncertainty.CPU_STDEV
        within = 2 * between
        if passes[1:]:
            # Student's t for two passes is so wide that they would say less than one does.
            of_one_pass = uncertainty.NORMAL_95 * statistics.stdev(map(math.log, passes))
            within = min(_half_width(uncertainty.mean_of_times(passes)), max(within, of_one_pass))
        return math.hypot(within, between)

    def _repeats_of(self, cell: Record) -> list[Record]:
        return self._repeats.get(repeats.pooling_key(cell)) or [cell]

    @cached_property
    def _unscreened_energies(self) -> RecordsByCell:
        return RecordsByCell(merged(self._unscreened), DEFAULT_ENERGY_PROTOCOL)

    def _energy_of(self, cell: Record) -> Record | None:
        """Return the cell's energy record. An unranked cell's is as much in doubt as its time."""
        return (self.energies if is_ranked(cell) else self._unscreened_energies).of(cell)

    def _metered(self, cell: Record, quantity: str) -> tuple[float | None, float | None]:
        is_of_kernel = quantity in (GPU_ENERGIES[0], HOST_ENERGIES[0])
        record, scope = (
            self._energy_of(cell),
            energy.kernel_scope(cell) if is_of_kernel else "total",
        )
        of_gpu = energy.of_gpu(record, scope)
        if quantity == "utilisation":
            return of_gpu["utilisation"] if of_gpu else None, None
        if not (loop := energy.of_host(record, scope) if quantity in HOST_ENERGIES else of_gpu):
            return None, None
        half_width = _half_width(uncertainty.energy(loop))
        return loop["power_w" if quantity == "power_w" else "joules_per_unit"], half_width

    def _accesses(self, cell: Record) -> tuple[float | None, float | None]:
        """Return an upper bound on the memory accesses per unit of work, and its half-width.

        The bound is the number of values that the device could read or write, at its copy
        bandwidth, in the time that the cell takes for one unit of work.
        """
        copy = self.ceilings.best.get(machine(cell), {}).get("copy bandwidth")
        if not copy or cell["precision"] not in _BYTES:
            return None, None
        half_width = combined_half_width(
            self._kernel_half_width(cell), uncertainty.NORMAL_95 * uncertainty.GPU_STDEV
        )
        return rate(copy) / rate(cell) / _BYTES[cell["precision"]], half_width


def _half_width(spread: uncertainty.Spread) -> float:
    quantile = uncertainty.t_quantile(spread.degrees_of_freedom, CONFIDENCE)
    return min(quantile * math.sqrt(spread.variance), 50)
