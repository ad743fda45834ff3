"""Compare GPU models: their specifications, and how one backend's time differs between them."""

from typing import NamedTuple

from kernelwatt.analysis.ceilings import NewestCeilings
from kernelwatt.analysis.groups import Setting, label, origin_and_device, setting
from kernelwatt.analysis.measurements import MeasuredValue, Measurements, quotient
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
    def speed_up(self) -> MeasuredValue:
        """The speed-up of the second GPU over the first."""
        return quotient(self.first, self.second)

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


def gpu_specs(cells: list[Record], newest: NewestCeilings) -> list[GpuSpec]:
    """Describe each GPU model that these ok cells ran on. The study's own GPU is preferred."""
    found = []
    for name, all_cells in _by_model(cells).items():
        with_limits = [cell for cell in all_cells if origin_and_device(cell) in newest]
        own = _of_one_origin(with_limits or all_cells)
        hardware = own[0].get("provenance", {}).get("hardware", {})
        read = (state.get("sm_clock_mhz") for cell in own for state in cell.get("conditions", []))
        clock_mhz = max(filter(None, read), default=None)
        limits = newest.get(origin_and_device(own[0]), {})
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
        series, pairs, models = {}, [], list(_by_model(cells))
        for backend, own in group_by(cells, label).items():
            there = _by_model(own)  # in one order for all backends, so no ratio is upside down
            by_model = {name: _of_one_origin(there[name]) for name in models if name in there}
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


def _of_one_origin(cells: list[Record]) -> list[Record]:
    """Return the study's own cells, or else the included ones, in order of size."""
    own = [cell for cell in cells if "origin" not in cell]
    return sorted(own or cells, key=lambda cell: cell["n"])


def _pair(
    first: list[Record], second: list[Record], measurements: Measurements
) -> DevicePair | None:
    theirs = {cell["n"]: cell for cell in second}
    if not (common := [cell for cell in first if cell["n"] in theirs]):
        return None
    return DevicePair(*map(measurements.kernel, (common[-1], theirs[common[-1]["n"]])))
