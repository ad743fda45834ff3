"""MPI on CPUs against single cards, on one problem."""

from typing import NamedTuple

from kernelwatt.analysis import teams
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Hardware, Record

_LANES = {"6.0": 64, "6.1": 128, "7": 64, "8.0": 64, "8": 128, "9": 128, "10": 128, "12": 128}
"""The f32 units ("CUDA cores") of a multiprocessor, by compute capability."""


class Duel(NamedTuple):
    mpi: Record
    gpu: Record

    @property
    def speed_up(self) -> float:
        return self.mpi["timing"]["kernel_s"] / with_transfers_s(self.gpu)

    @property
    def per_core(self) -> float | None:
        count = cores(self.gpu.get("provenance", {}).get("hardware", {}))
        return self.speed_up / count if count else None

    @property
    def per_item(self) -> float:
        return self.speed_up / self.gpu["n"]


class Match(NamedTuple):
    title: str
    """Which of the MPI cells these are."""
    mpi: list[Record]
    gpus: dict[tuple[str, str], list[Record]]

    def duel(self, mpi: Record, contender: tuple[str, str]) -> Duel | None:
        return next((Duel(mpi, gpu) for gpu in self.gpus[contender] if gpu["n"] == mpi["n"]), None)


def cores(hardware: Hardware) -> int | None:
    capability = hardware.get("compute_capability", "")
    lanes = _LANES.get(capability) or _LANES.get(capability.partition(".")[0], 0)
    return lanes * hardware.get("multiprocessors", 0) or None


def with_transfers_s(cell: Record) -> float:
    phases = cell["timing"]["phases_s"]
    return cell["timing"]["kernel_s"] + phases.get("upload", 0) + phases.get("download", 0)


def matches(cells: list[Record]) -> list[Match]:
    """Of one setting's ok cells: with n ranks, and the fastest wherever others were tried."""
    gpus = teams.series([c for c in cells if c["device_kind"] == "gpu" and "mpi" not in c])
    sizes = {cell["n"] for series in gpus.values() for cell in series}
    on_cpus = sorted((c for c in cells if "mpi" in c and c["device_kind"] == "cpu"), key=_size)
    found = []
    for (backend, device), own in group_by(on_cpus, lambda c: (c["backend"], c["device"])).items():
        diagonal = [cell for cell in own if cell["ranks"] == cell["n"]]
        fastest = [
            min(rivals, key=lambda cell: cell["timing"]["kernel_s"])
            for rivals in group_by(own, _size).values()
            if any(cell["ranks"] != cell["n"] for cell in rivals)
        ]
        for how, chosen in (("with n ranks", diagonal), ("with the best ranks tried", fastest)):
            if sizes & set(map(_size, chosen)):
                found.append(Match(f"{backend} on {device}, {how}", chosen, gpus))
    return found


def _size(cell: Record) -> int:
    return cell["n"]
