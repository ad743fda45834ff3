"""Give a record the oldest format whose readers would understand it correctly."""

from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import KINDS
from kernelwatt.records.schema import Record


def stamped(record: Record) -> Record:
    """Return the record with its `format` set. Call this whenever a record is made or completed."""
    provenance = record.get("provenance", {})
    needs_format_4 = (
        "threads" in record  # an older reader would take cells with other threads for the same
        or "unchecked" in record  # it would say that the answer was checked
        or "program" in provenance  # it would describe the timer and the phases of a pass
        or "shared_process" in provenance  # it would say that the process was a fresh one
        or ("energy" in record and record["device_kind"] == "cpu")  # it would show a GPU's energy
        or "gpus" in record.get("energy", {})  # it would take their summed power for one GPU's
    )
    needs_format_3 = "unranked" in record  # an older reader would rank its time
    needs_format_5 = (
        bool(Axes.of(record).tunables)  # an older reader would take the variant for the default
        or "rejected_by_search" in record  # it would take this for a fault of the study
    )
    needed = 5 if needs_format_5 else 4 if needs_format_4 else 3 if needs_format_3 else 1
    return {**record, "format": max(needed, KINDS[record["kind"]].format)}
