"""Warnings about measurements that passed their check but may still mislead."""

from collections.abc import Iterator

from kernelwatt.analysis import energy, mpi, repeats, unranked
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import is_from_plugin, label, label_with_device, machine
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record

MAX_HOST_FACTOR, MAX_HOST_S = 3, 3e-4
"""A plugin's host time earns a warning if it exceeds both of these: a multiple of its kernel time,
and an absolute time.
"""
MAX_HIDDEN_ENQUEUE_S = 5e-3
"""The GPU timer hides the host's delay in launching kernels only up to this time."""
UNCHECKED = "had no answer checked, only its exit status"
SHARED_CEILINGS = (
    "were measured while another process was on that GPU, so they may be too low and the cells'"
    " shares too high: `-R ceilings` measures them again"
)


def of_run(records: list[Record]) -> Iterator[tuple[Record | None, str]]:
    """Yield the warnings to show after a run, each with the record that it is about, or None.

    A text that comes with a record has no subject: put the record's name before it. The reasons why
    cells are unranked come first, once for all the repeats of a cell.
    """
    pairs = zip(records, unranked.screened(records), strict=True)
    # An energy that is left out only because of its cell needs no warning of its own.
    doubted = (
        (record, own)
        for record, own in pairs
        if own.get("unranked") and ("timing" in record or record.get("unranked"))
    )
    for (record, own), *_ in group_by(doubted, lambda pair: repeats.pooling_key(pair[0])).values():
        yield record, unranked.explanation(own)
    skipped = (r for r in records if r["status"] == "skipped" and not CELL.matches(r))
    for text in dict.fromkeys(f"no {r['kind']} on {r['device']}: {r['reason']}" for r in skipped):
        yield None, text
    for text in energy.idle_drift_warnings(records):
        yield None, text
    for workload in dict.fromkeys(r["workload"] for r in records if r.get("unchecked")):
        yield None, f"no answer of {workload} was checked: a run only had to exit with status 0"
    for workload, cells in group_by(CELL.select(records), lambda cell: cell["workload"]).items():
        yield from ((None, f"{workload}: {text}") for text in mixed_clocks(cells))
    ceilings = Ceilings(records)
    for device in _devices_with_shared_ceilings(records, ceilings):
        yield None, f"the ceilings of {device} {SHARED_CEILINGS}"
    for record in records:
        for text in of_record(record, ceilings, energy_record=record):
            if text != UNCHECKED:
                yield record, text


def of_record(record: Record, ceilings: Ceilings, energy_record: Record | None) -> list[str]:
    """Return the warnings about a record and its energy, as cells.csv and the console word them.

    They leave out a time that beats the hardware, which `unranked.explanation` describes.
    """
    share = ceilings.share_of(record) if CELL.matches(record) and "timing" in record else None
    return [
        *([UNCHECKED] if record.get("unchecked") else []),
        *(share.warnings if share and not share.impossible else []),
        *energy.warnings(energy_record),
        *mpi.warnings(record),
        *_of_plugin(record),
    ]


def of_kernel_time(cell: Record) -> Iterator[str]:
    """Yield the warnings about an ok cell's kernel time, as whole sentences for the report."""
    who = label_with_device(cell)
    if cell.get("unchecked"):
        yield f"{who} {UNCHECKED}."
    conditions = cell.get("conditions", [])
    if throttles := sorted({t for c in conditions for t in c.get("throttle_reasons") or []}):
        yield f"{who} ran with its clocks held down: {', '.join(throttles)}."
    if mpi.shared_its_gpu(cell):
        yield f"{who} shared the GPU with another process."
    yield from (f"{who} {text}." for text in (*mpi.warnings(cell), *_of_plugin(cell)))
    timing = cell["timing"]
    if cell.get("answer", {}).get("reference_backend") == cell["backend"]:
        yield f"{who} is the reference: its answer is checked only against another run of its own."
    if timing.get("clock") == "host":
        yield f"{who} has its own streams, so the host timed it, with its launch and the wait."
    elif timing.get("clock") == "program":
        return  # its own timer does not see what the host does around the kernel
    elif (timing["enqueue_s"] or 0) > max(MAX_HIDDEN_ENQUEUE_S, timing["kernel_s"] / 2):
        yield f"{who} keeps the host busy while it runs: its kernel time may include idle gaps."


def of_ranking(cells: list[Record], ceilings: Ceilings) -> Iterator[str]:
    """Yield the warnings about comparing these cells' kernel times, as whole sentences."""
    for mixed in (mixed_versions, mixed_gpus, mixed_clocks):
        yield from mixed(cells)
    for device in _devices_with_shared_ceilings(cells, ceilings):
        yield f"The ceilings of {device} {SHARED_CEILINGS}."
    for cell in cells:
        who, share = label_with_device(cell), ceilings.share_of(cell)
        yield from (f"{who} {text}." for text in share.warnings)
        if share.is_from_another_day:
            yield (
                f"{who} is compared with the {share.limit} of another day: -F measures both again."
            )
        yield from of_kernel_time(cell)


def of_preparation(cell: Record) -> Iterator[str]:
    """Yield a sentence that says what the cell's backend prepares, if it declares that."""
    if prepares := cell.get("prepares"):
        yield f"{label(cell)} prepares {prepares}, which its kernel time leaves out."


def mixed_versions(records: list[Record]) -> Iterator[str]:
    """Yield a warning for each package of which these records used more than one version."""
    seen: dict[str, set[str]] = {}
    for record in records:
        for name, version in record.get("provenance", {}).get("versions", {}).items():
            seen.setdefault(name, set()).add(version)
    for name, versions in seen.items():
        if len(versions) > 1:
            yield f"These ratios mix versions of {name}: {', '.join(sorted(versions))}."


def mixed_gpus(records: list[Record]) -> Iterator[str]:
    """Yield a warning for each model of which these records used more than one physical GPU."""
    for device, own in group_by(records, lambda record: record["device"]).items():
        gpus = set(filter(None, (record.get("provenance", {}).get("card") for record in own)))
        if len(gpus) > 1:
            yield f"These ratios mix {len(gpus)} GPUs of model {device}, which may differ a little."


def mixed_clocks(records: list[Record]) -> Iterator[str]:
    """Yield a warning if some of these cells were timed as whole processes, and others were not."""
    timed = (record for record in records if "timing" in record)
    by_clock = group_by(timed, lambda record: record["timing"].get("clock") == "process")
    if len(by_clock) > 1:
        whole = ", ".join(dict.fromkeys(record["backend"] for record in by_clock[True]))
        yield (
            f"The time of {whole} is a whole process, with start-up and output, which the other"
            " backends' timers leave out. Compare their total times instead."
        )


def _devices_with_shared_ceilings(records: list[Record], ceilings: Ceilings) -> list[str]:
    """Return the records' devices that have a ceiling measured beside another process."""
    used = (c for key in group_by(records, machine) for c in ceilings.best.get(key, {}).values())
    return list(dict.fromkeys(ceiling["device"] for ceiling in used if mpi.shared_its_gpu(ceiling)))


def _of_plugin(cell: Record) -> Iterator[str]:
    """Yield the signs that a plugin's kernel time may leave out work, though it is ranked."""
    if "timing" not in cell or not is_from_plugin(cell) or energy.is_of_program(cell):
        return
    timing = cell["timing"]
    is_audited = cell["protocol"]["version"] >= unranked.FIRST_AUDITED_VERSION
    if is_audited and CELL.matches(cell) and "audit_s" not in timing and "unranked" not in cell:
        yield "crashed or ran out of time in its audit, which is therefore incomplete"
    kernel_s, host_s = timing["kernel_s"], timing["enqueue_s"] or 0
    if "clock" not in timing and host_s > max(MAX_HOST_FACTOR * kernel_s, MAX_HOST_S):
        yield f"spends {1e3 * host_s:.3g} ms on the host in a run, which its kernel time leaves out"
