"""Compare MPI on CPUs with single GPUs, on one problem."""

from typing import NamedTuple

from kernelwatt.analysis.gpus import cuda_cores
from kernelwatt.analysis.groups import with_transfers_s
from kernelwatt.analysis.mpi import label_without_ranks, series
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class MpiGpuPair(NamedTuple):
    """An MPI cell and a GPU cell of the same size."""

    mpi: Record
    gpu: Record

    @property
    def speed_up(self) -> float:
        """MPI's kernel time divided by the GPU's kernel time with transfers."""
        return self.mpi["timing"]["kernel_s"] / with_transfers_s(self.gpu)

    @property
    def per_core(self) -> float | None:
        """The speed-up per CUDA core, or None if their number is unknown."""
        count = cuda_cores(self.gpu.get("provenance", {}).get("hardware", {}))
        return self.speed_up / count if count else None

    @property
    def speed_up_per_n(self) -> float:
        """The speed-up divided by n."""
        return self.speed_up / self.gpu["n"]


class MpiComparison(NamedTuple):
    """One series of MPI cells, and the GPU series to compare it with."""

    title: str
    """A description of the MPI series, such as "mpi on Xeon, with n ranks"."""
    mpi: list[Record]
    gpus: dict[tuple[str, str], list[Record]]

    def pair(self, mpi: Record, series_key: tuple[str, str]) -> MpiGpuPair | None:
        """Pair an MPI cell with one GPU series' cell of the same size, if it has one."""
        return next(
            (MpiGpuPair(mpi, gpu) for gpu in self.gpus[series_key] if gpu["n"] == mpi["n"]), None
        )


def mpi_comparisons(cells: list[Record]) -> list[MpiComparison]:
    """Compare each MPI backend among one setting's ok cells with the GPUs, in up to two ways.

    One uses the cells with n ranks. The other uses the fastest rank count at each size where other
    counts were tried.
    """
    gpus = series([c for c in cells if c["device_kind"] == "gpu" and "mpi" not in c])
    sizes = {cell["n"] for own in gpus.values() for cell in own}
    on_cpus = sorted((c for c in cells if "mpi" in c and c["device_kind"] == "cpu"), key=_size)
    found = []
    by_backend = group_by(on_cpus, lambda cell: (label_without_ranks(cell), cell["device"]))
    for (backend, device), own in by_backend.items():
        diagonal = [cell for cell in own if cell["ranks"] == cell["n"]]
        fastest = [
            min(rivals, key=lambda cell: cell["timing"]["kernel_s"])
            for rivals in group_by(own, _size).values()
            if any(cell["ranks"] != cell["n"] for cell in rivals)
        ]
        for how, chosen in (("with n ranks", diagonal), ("with the best ranks tried", fastest)):
            if sizes & set(map(_size, chosen)):
                found.append(MpiComparison(f"{backend} on {device}, {how}", chosen, gpus))
    return found


def _size(cell: Record) -> int:
    return cell["n"]
