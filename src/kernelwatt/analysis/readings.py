"""One quantity of one cell, with its 95% interval."""

import math
import statistics
from typing import NamedTuple

from kernelwatt.analysis import energy, ratios, repeats
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import Companions, label, latest, machine, rate
from kernelwatt.analysis.ranking import doubts_of
from kernelwatt.analysis.versus import with_transfers_s
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

CONFIDENCE = 0.95
OF_ENERGY_BETWEEN = 0.01
"""The standard deviation between processes that is assumed, as energy is measured once."""
_BYTES = {"f32": 4, "u32": 4, "f64": 8, "bit": 1}
_OF_ENERGY = {"joules_per_unit": "kernel"} | dict.fromkeys(
    ("total_joules_per_unit", "power_w", "utilisation"), "total"
)


class Reading(NamedTuple):
    cell: Record
    value: float
    reach: float | None
    """Half the width of the interval of its logarithm. None if no spread was kept."""
    doubts: tuple[str, ...] = ()

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.value, self.reach)

    def differs_from(self, other: "Reading") -> bool:
        """By more than the interval of their ratio."""
        return abs(math.log(self.value / other.value)) > (joined(self.reach, other.reach) or 0)


def interval(value: float, reach: float | None) -> tuple[float, float] | None:
    return None if reach is None else (value / math.exp(reach), value * math.exp(reach))


def joined(*reaches: float | None) -> float | None:
    """Of a product or a quotient of independent figures."""
    known = [reach for reach in reaches if reach is not None]
    return math.hypot(*known) if len(known) == len(reaches) else None


class Readings:
    """`cells` has each trusted cell once, with its repeats pooled."""

    def __init__(self, records: list[Record]) -> None:
        self._ceilings, self._energies = Ceilings(records), Companions(records, "sustained")
        groups = group_by((r for r in records if r["kind"] == "cell"), repeats.cell_key)
        self._repeats = {
            key: repeats.trusted(latest(own, lambda record: record["repeat"]))
            for key, own in groups.items()
        }
        pooled = (cell for own in self._repeats.values() if (cell := repeats.pool(own)))
        self.cells = latest(pooled, repeats.any_code_key)

    def read(self, cell: Record, quantity: str) -> Reading | None:
        """None if it was not measured."""
        value, reach = self._read(cell, quantity)
        if value is None:
            return None
        if quantity not in _OF_ENERGY:
            return Reading(cell, value, reach, tuple(doubts_of(cell)))
        doubts = energy.doubts(self._energies.of(cell))
        return Reading(cell, value, reach, tuple(f"{label(cell)} {text}." for text in doubts))

    def _read(self, cell: Record, quantity: str) -> tuple[float | None, float | None]:
        timing = cell["timing"]
        if quantity in _OF_ENERGY:
            return self._metered(cell, quantity)
        match quantity:
            case "kernel_s":
                return timing["kernel_s"], self._of_kernel(cell)
            case "rate":
                return rate(cell), self._of_kernel(cell)
            case "total_s":
                return timing["total_s"], self._of_total(cell)
            case "with_transfers_s":
                whole_s = with_transfers_s(cell)
                share = timing["kernel_s"] / whole_s
                return whole_s, share * self._of_kernel(cell) + (1 - share) * self._of_total(cell)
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

    def _of_kernel(self, cell: Record) -> float:
        """It covers the spread between processes: as measured, or as `compare` assumes it."""
        _, variance, freedom = ratios.spread(self._repeats_of(cell))
        return min(repeats.quantile(freedom, CONFIDENCE) * math.sqrt(variance), 50)

    def _of_total(self, cell: Record) -> float:
        if (own := self._repeats_of(cell))[1:]:
            return _of_mean([record["timing"]["total_s"] for record in own])
        # The host times a pass, so it is as uncertain between processes as a CPU's cell.
        passes = [total_s for total_s in cell["timing"]["total_samples_s"] if total_s > 0]
        between = repeats.NORMAL_95 * ratios.ON_CPU
        return math.hypot(_of_mean(passes) if passes[1:] else 2 * between, between)

    def _repeats_of(self, cell: Record) -> list[Record]:
        return self._repeats.get(repeats.cell_key(cell)) or [cell]

    def _metered(self, cell: Record, quantity: str) -> tuple[float | None, float | None]:
        if not (loop := energy.loops(self._energies.of(cell)).get(_OF_ENERGY[quantity])):
            return None, None
        if quantity == "utilisation":
            return loop["utilisation"], None
        inner = math.log1p(loop["uncertainty_j"] / loop["joules_per_unit"])
        reach = math.hypot(inner, repeats.NORMAL_95 * OF_ENERGY_BETWEEN)
        return loop["power_w" if quantity == "power_w" else "joules_per_unit"], reach

    def _accesses(self, cell: Record) -> tuple[float | None, float | None]:
        """How many values the memory could have moved meanwhile, for each unit of work."""
        copy = self._ceilings.best.get(machine(cell), {}).get("copy bandwidth")
        if not copy or cell["precision"] not in _BYTES:
            return None, None
        reach = joined(self._of_kernel(cell), repeats.NORMAL_95 * ratios.ON_CARD)
        return rate(copy) / rate(cell) / _BYTES[cell["precision"]], reach


def _of_mean(times: list[float]) -> float:
    logs = list(map(math.log, times))
    error = statistics.stdev(logs) / math.sqrt(len(logs))
    return min(repeats.quantile(len(logs) - 1, CONFIDENCE) * error, 50)
