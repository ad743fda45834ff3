"""The metrics that `compare` reads from a cell, each with its own uncertainty."""

import re
from collections.abc import Callable
from typing import NamedTuple

from kernelwatt.analysis import energy, mpi, uncertainty
from kernelwatt.analysis.compare import ratios
from kernelwatt.analysis.compare.ratios import Ratio
from kernelwatt.analysis.uncertainty import Bounds, Spread
from kernelwatt.records.energy import GPU, MODULE
from kernelwatt.records.schema import FAULTS, Record

MAX_IDLE_DRIFT = 0.05
"""A change in a GPU's idle power widens an energy's interval, by at most this standard deviation.

Without the limit, a backend that leaves the GPU busy could hide its own regression.
"""


class Measured(NamedTuple):
    """All that one bundle holds about one ok cell."""

    repeats: list[Record]
    energy_record: Record | None
    unranked: list[str]
    """Why the cell's time is in doubt. A ranked cell has no reasons."""


class Missing(NamedTuple):
    """Why a cell has no value for a metric."""

    reason: str = "not measured"
    is_fault: bool = False
    """Whether the measurement was tried, and was wrong, failed or timed out."""


class Metric(NamedTuple):
    """A quantity of which less is better."""

    name: str
    """Its name in `--of`, in JSON output and in cells.csv."""
    unit: str
    missing: Callable[[Measured], Missing | None]
    ratio: Callable[[Measured, Measured], Ratio]
    """Compare an old and a new cell that both have the metric."""
    mismatch: Callable[[Measured, Measured], str] = lambda old, new: ""
    """Return how the two values were measured differently, or "" if they may be compared."""
    warnings: Callable[[Measured], list[str]] = lambda cell: []
    """Return why a value may mislead, worded to follow the cell's name."""
    unranked: Callable[[Measured], list[str]] = lambda cell: cell.unranked
    """Return why a value probably leaves out work, so that it cannot count as better."""
    gains_from_repeats: bool = True
    """Whether more repeats narrow the interval."""

    def word(self, verdict: str) -> str:
        """Return a ratio's verdict in this metric's terms: a higher time is "slower"."""
        words = {"higher": "slower", "lower": "faster"} if self.unit == "s" else {}
        return words.get(verdict, verdict)


def _time(name: str, estimate: Callable[[list[Record]], Spread]) -> Metric:
    def ratio(old: Measured, new: Measured) -> Ratio:
        found = ratios.of_spreads(estimate(old.repeats), estimate(new.repeats))
        return _unless_identical(found, *([r["timing"] for r in c.repeats] for c in (old, new)))

    return Metric(name, "s", lambda cell: None, ratio, warnings=_unchecked)


def _unchecked(cell: Measured) -> list[str]:
    return ["had no answer checked, only its exit status"] * ("unchecked" in cell.repeats[0])


def _timer_mismatch(old: Measured, new: Measured) -> str:
    """Return a description of the change if only one kernel time is that of a whole process."""
    was, now = (cell.repeats[0]["timing"].get("clock") == "process" for cell in (old, new))
    covered = {True: "the whole process", False: "a part of the process"}
    return "" if was == now else f"what it covers went from {covered[was]} to {covered[now]}"


def _memory(name: str, estimate: Callable[[list[Record]], Bounds]) -> Metric:
    def recorded(cell: Measured) -> list[Record]:
        return [r for r in cell.repeats if r.get("usage", {}).get(name) is not None]

    def ratio(old: Measured, new: Measured) -> Ratio:
        both = recorded(old), recorded(new)
        found = ratios.of_bounds(estimate(both[0]), estimate(both[1]), min(map(len, both)) == 1)
        return _unless_identical(found, *([(r["timing"], r["usage"]) for r in own] for own in both))

    return Metric(name, "B", lambda cell: None if recorded(cell) else Missing(), ratio)


def _unless_identical(ratio: Ratio, old: object, new: object) -> Ratio:
    """Drop the ratio's interval if its old and new values come from the very same measurement."""
    return ratio._replace(interval=None, is_assumed=False) if old == new else ratio


def _shared_gpu(cell: Measured) -> list[str]:
    is_shared = any(map(mpi.shared_its_gpu, cell.repeats))
    return ["shared the GPU with another process, whose allocations are counted too"] * is_shared


def _energy_record(cell: Measured) -> Record:
    assert cell.energy_record
    return cell.energy_record


def _scope(cell: Measured) -> str:
    """Return the loop that is compared. A program has only that of its whole process."""
    return "total" if energy.is_of_program(cell.repeats[0]) else "kernel"


def _missing_energy(cell: Measured) -> Missing | None:
    if not (record := cell.energy_record):
        return Missing()
    if record["status"] != "ok":
        return Missing(f"{record['status']}: {record['reason']}", record["status"] in FAULTS)
    if _scope(cell) not in record["energy"]:
        return Missing(energy.why_missing(record) or "measured only for whole passes")
    # Concatenated bundles may hold the energy of an earlier version of the cell.
    timed, metered = (r.get("provenance", {}).get("code", {}) for r in (cell.repeats[0], record))
    if any(timed[name] != metered[name] for name in timed.keys() & metered.keys()):
        return Missing("measured only for another version of the code")
    return None


def _energy_unranked(cell: Measured) -> list[str]:
    own = cell.energy_record.get("unranked", []) if cell.energy_record else []
    return cell.unranked + [f"{reason} (seen while its energy was measured)" for reason in own]


def _energy_ratio(old: Measured, new: Measured) -> Ratio:
    records = _energy_record(old), _energy_record(new)
    was, now = (record["energy"] for record in records)
    loops = [energy.loops(cell.energy_record)[_scope(cell)] for cell in (old, new)]
    before, after = map(uncertainty.energy, loops)
    if records[0]["device"] == records[1]["device"]:
        # A device that idles higher, such as a warmer one, also draws more for the same kernel.
        drift = abs(now["idle_power_w"] - was["idle_power_w"]) / loops[0]["power_w"]
        after = after._replace(variance=after.variance + min(drift, MAX_IDLE_DRIFT) ** 2)
    return _unless_identical(ratios.of_spreads(before, after), was, now)


def _energy_mismatch(old: Measured, new: Measured) -> str:
    before, after = (_energy_method(cell) for cell in (old, new))
    return "; ".join(
        f"{what} went from {before[what]} to {after[what]}"
        for what in before
        if before[what] != after[what]
    )


def _energy_method(cell: Measured) -> dict[str, str]:
    """Return what must agree for two energies per unit of work to mean the same."""
    record = _energy_record(cell)
    # An older record does not say what its meter covers, but a superchip's covers the module.
    by_name = MODULE if re.search(r"\bG[HB]\d00\b", record["device"]) else GPU
    covers = record["energy"].get("covers", by_name)
    if energy.is_of_host(record) and (host := record["energy"].get("host")):
        covers += " with its memory" * any(zone.endswith("dram") for zone in host["zones"])
    return {
        "the source of the readings": record["energy"]["source"],
        "what the meter covers": covers,
        "the loop": _scope(cell),
        "the work of a run": f"{record['work']:,} ({record['unit']})",
    }


KERNEL_TIME = _time("kernel_s", uncertainty.spread)._replace(mismatch=_timer_mismatch)
TOTAL_TIME = _time("total_s", uncertainty.total_time)
ENERGY = Metric(
    "joules_per_unit",
    "J",
    _missing_energy,
    _energy_ratio,
    _energy_mismatch,
    lambda cell: list(energy.warnings(cell.energy_record)),
    _energy_unranked,
    gains_from_repeats=False,
)
DEVICE_MEMORY = _memory("peak_device_bytes", uncertainty.device_memory)._replace(
    warnings=_shared_gpu, gains_from_repeats=False
)
HOST_MEMORY = _memory("peak_host_bytes", uncertainty.host_memory)

METRICS = {m.name: m for m in (KERNEL_TIME, TOTAL_TIME, ENERGY, DEVICE_MEMORY, HOST_MEMORY)}
