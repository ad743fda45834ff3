"""Compare GPU models: their specifications, and how one backend's time differs between them."""

from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import Setting, label, machine, setting
from kernelwatt.analysis.measurements import (
    MeasuredValue,
    Measurements,
    combined_half_width,
    interval,
)
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Hardware, Record

_CORES_PER_SM = {
    "6.0": 64,
    "6.1": 128,
    "7": 64,
    "8.0": 64,
    "8": 128,
    "9": 128,
    "10": 128,
    "12": 128,
}
"""The f32 units ("CUDA cores") of one multiprocessor, by compute capability."""


class GpuSpec(NamedTuple):
    """One GPU model's specifications and measured limits."""

    origin: str
    name: str
    hardware: Hardware
    cores: int | None
    clock_mhz: int | None
    """The highest SM clock that any of its cells recorded."""
    ceilings: dict[str, Record]


class DevicePair(NamedTuple):
    """One backend's kernel times on two GPU models, at the largest n that it ran on both."""

    first: MeasuredValue
    second: MeasuredValue

    @property
    def ratio(self) -> float:
        """The speed-up of the second GPU over the first."""
        return self.first.value / self.second.value

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(
            self.ratio, combined_half_width(self.first.half_width, self.second.half_width)
        )

    @property
    def is_same_source(self) -> bool:
        """Whether both ran the same code.

        The source hash also covers the time budget, which does not matter here. So if the hashes
        differ, the files' digests decide.
        """
        cells = self.first.cell, self.second.cell
        files = [cell.get("provenance", {}).get("sources") for cell in cells]
        hashes = {cell["source_hash"] for cell in cells}
        return len(hashes) == 1 or (files[0] is not None and files[0] == files[1])


class GpuComparison(NamedTuple):
    """The backends that solved one problem on two or more GPU models."""

    setting: Setting
    series: dict[str, dict[str, list[Record]]]
    """The cells by backend label and by model, in order of size."""
    pairs: list[DevicePair]


def cuda_cores(hardware: Hardware) -> int | None:
    """Return the GPU's number of CUDA cores, or None if its architecture is unknown."""
    capability = hardware.get("compute_capability", "")
    per_sm = _CORES_PER_SM.get(capability) or _CORES_PER_SM.get(capability.partition(".")[0], 0)
    return per_sm * hardware.get("multiprocessors", 0) or None


def gpu_specs(cells: list[Record], ceilings: Ceilings) -> list[GpuSpec]:
    """Describe each GPU model that these ok cells ran on, using one machine for each model."""
    found = []
    for name, all_cells in _by_model(cells).items():
        own = _of_one_machine([c for c in all_cells if machine(c) in ceilings.best] or all_cells)
        hardware = own[0].get("provenance", {}).get("hardware", {})
        read = (state.get("sm_clock_mhz") for cell in own for state in cell.get("conditions", []))
        clock_mhz = max(filter(None, read), default=None)
        limits = ceilings.best.get(machine(own[0]), {})
        found.append(
            GpuSpec(
                own[0].get("origin", ""), name, hardware, cuda_cores(hardware), clock_mhz, limits
            )
        )
    return found


def gpu_comparisons(measurements: Measurements) -> list[GpuComparison]:
    """Return a comparison for each problem that some backend solved at one size on two models."""
    found = []
    for shared, cells in group_by(
        measurements.cells, lambda c: setting(c)._replace(origin="")
    ).items():
        series, pairs = {}, []
        for backend, own in group_by(cells, label).items():
            by_model = {name: _of_one_machine(there) for name, there in _by_model(own).items()}
            first, *others = list(by_model.values()) or [[]]
            if new_pairs := [
                pair for other in others if (pair := _pair(first, other, measurements))
            ]:
                series[backend] = by_model
                pairs += new_pairs
        if pairs:
            found.append(GpuComparison(shared, series, pairs))
    return found


def _by_model(cells: list[Record]) -> dict[str, list[Record]]:
    """Group the GPU cells by model, with the study's own models first."""
    on_gpus = [cell for cell in cells if cell["device_kind"] == "gpu"]
    on_gpus.sort(key=lambda cell: ("origin" in cell, cell["device"]))
    return group_by(on_gpus, lambda cell: cell["device"])


def _of_one_machine(cells: list[Record]) -> list[Record]:
    """Return the cells of one machine, in order of size.

    It is the study's own machine, or else the bundle with the most cells whose source is current.
    """
    groups = group_by(sorted(cells, key=lambda cell: cell["n"]), machine).values()

    def preference(own: list[Record]) -> tuple[bool, int, int, int]:
        current = sum(not cell.get("source_changed") for cell in own)
        return "origin" not in own[0], current, len(own), own[-1]["n"]

    return max(groups, key=preference)


def _pair(
    first: list[Record], second: list[Record], measurements: Measurements
) -> DevicePair | None:
    theirs = {cell["n"]: cell for cell in second}
    if not (common := [cell for cell in first if cell["n"] in theirs]):
        return None
    one, other = (
        measurements.read(cell, "kernel_s") for cell in (common[-1], theirs[common[-1]["n"]])
    )
    return DevicePair(one, other) if one and other else None
