"""Analyse MPI cells: their warnings, and the series that they form."""

from collections.abc import Iterator

from kernelwatt.analysis.groups import label, series_key
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


def label_without_ranks(record: Record) -> str:
    """Return the label that the record shares with those that differ only in their ranks."""
    return label(record, ranks=1)


def communicating(cell: Record) -> float | None:
    """Return the fraction of the kernel time that a rank spends in MPI calls, if that is known."""
    seconds = cell["mpi"]["communication_s"] if "mpi" in cell else None
    return None if seconds is None else seconds / cell["timing"]["kernel_s"]


def warnings(record: Record) -> Iterator[str]:
    """Yield a warning if the record's ranks had to share cores or GPUs."""
    if mpi := record.get("mpi"):
        if mpi["oversubscribed"]:
            yield f"had more ranks than cores ({record['ranks']} on {mpi['cores']})"
        if 0 < mpi["cards"] < record["ranks"]:
            yield f"had more ranks than GPUs ({record['ranks']} on {mpi['cards']})"


def shared_its_gpu(record: Record) -> bool:
    """Return whether the GPU had more other processes than the record's own ranks explain."""
    gpus = record["mpi"]["cards"] if "mpi" in record else 1
    counts = (found.get("other_processes") or 0 for found in record.get("conditions", []))
    return any(count >= record["ranks"] / max(gpus, 1) for count in counts)


def series(records: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """Group one setting's ok cells by label and device, each group in order of size.

    MPI cells that have as many ranks as their n form one series, labelled "mpi (n ranks)".
    """
    ordered = sorted(records, key=lambda record: record["n"])
    found = group_by(ordered, series_key)
    diagonal = (r for r in ordered if "mpi" in r and r["ranks"] == r["n"])
    for name, own in group_by(diagonal, lambda r: (label(r, ranks="n"), r["device"])).items():
        if len(own) > 1:
            found = {key: cells for key, cells in found.items() if cells[1:] or cells[0] not in own}
            found[name] = own
    return found
