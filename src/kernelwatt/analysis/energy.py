"""Read the loops of an energy record, and warn about those that may mislead."""

from collections.abc import Iterable, Iterator
from typing import Any

from kernelwatt.analysis.groups import machine
from kernelwatt.records.energy import HOST, MODULE, Consumption, Loop
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

MAX_UNCERTAINTY = MAX_DRIFT = 0.05
MAX_DISAGREEMENT = 0.05
"""How far the sampled power may be from the counter's, beyond the uncertainties of both."""
COVERS_MODULE = (
    "has a meter that covers the whole module, so its energy and power include the CPU and its"
    " memory"
)
MIN_UTILISATION = 0.9
"""A loop that keeps the GPU busy for less of the time is held up by the host."""
MAX_BUSY_CORES = 0.75
"""A host on which other work keeps more cores busy than this earns a warning."""


def loops(record: Record | None) -> dict[str, Loop]:
    """Return whichever of the `kernel`, `total` and `restore` loops the record has."""
    energy: Any = record.get("energy", {}) if record else {}
    return {scope: energy[scope] for scope in ("kernel", "total", "restore") if scope in energy}


def of_gpu(record: Record | None, scope: str) -> Loop | None:
    """Return the GPU's energy in one loop, such as "kernel". A CPU cell has none."""
    return None if is_of_host(record) else loops(record).get(scope)


def of_host(record: Record | None, scope: str) -> Consumption | None:
    """Return the host's energy in one loop of a CPU cell or a GPU cell."""
    loop = loops(record).get(scope)
    return loop.get("host") if loop and not is_of_host(record) else loop


def is_of_host(record: Record | None) -> bool:
    """Return whether the record holds the host's energy alone, as that of a CPU cell does."""
    return bool(record and "energy" in record and record["energy"].get("covers") == HOST)


def is_of_program(record: Record) -> bool:
    """Return whether a record is a whole program's, whose energy has only the `total` loop."""
    return "program" in record.get("provenance", {})


def kernel_scope(cell: Record) -> str:
    """Return the loop that covers the same work as a timed cell's `kernel_s`."""
    return "total" if cell["timing"].get("clock") == "process" else "kernel"


def why_missing(record: Record) -> str:
    """Return why the record has no energy for the kernel alone, or "" if it has."""
    if "restore" in loops(record) and "kernel" not in loops(record):
        return "its kernel's energy is lost in that of restoring its input"
    return record["reason"]


def why_host_is_missing(record: Record) -> str:
    """Return why the record lacks the host's energy, for the kernel alone or altogether, or ""."""
    if "energy" not in record or is_of_host(record):
        return why_missing(record)
    if "host" not in record["energy"]:
        return record["energy"].get("host_reason", "it was measured without the host's energy")
    if "restore" in loops(record) and not of_host(record, "kernel"):
        return "the host's energy for its kernel is lost in that of restoring its input"
    return ""


def warnings(record: Record | None) -> Iterator[str]:
    """Yield the warnings about an energy record, worded to follow the record's name."""
    if not (record and (own := loops(record))):
        return
    if record["energy"].get("covers") == MODULE:
        yield COVERS_MODULE
    ranks_per_gpu = record["ranks"] / record["energy"].get("gpus", 1)
    if any((loop["other_processes"] or 0) >= ranks_per_gpu for loop in own.values()):
        yield "shared the GPU with another process, whose energy is counted too"
    if host := record["energy"].get("host"):
        if host["busy_cores"] > MAX_BUSY_CORES:
            yield (
                f"shared the host with work that kept {host['busy_cores']:.1f} cores busy,"
                " which counts in the host's energy"
            )
        elif record.get("provenance", {}).get("slurm") == "node may be shared":
            yield "may have shared its node with other jobs, which count in the host's energy"
    for scope, loop in own.items():
        if (share := loop["uncertainty_j"] / loop["joules_per_unit"]) > MAX_UNCERTAINTY:
            yield f"has its {scope} energy uncertain by {share:.0%}"
        if _sensors_disagree(loop):
            yield (
                f"drew {loop['power_w']:.0f} W in its {scope} loop by the energy counter, but"
                f" {loop['sampled_power_w']:.0f} W by the sampled power, so its energy may be wrong"
            )
    utilisation = own["kernel"]["utilisation"] if "kernel" in own else None
    if utilisation is not None and utilisation < MIN_UTILISATION and "restore" not in own:
        yield (
            f"kept the GPU busy for only {utilisation:.0%} of its loop,"
            " so its kernel's energy includes idle gaps"
        )


def _sensors_disagree(loop: Loop) -> bool:
    difference_w = abs(loop.get("sampled_power_w", loop["power_w"]) - loop["power_w"])
    share = MAX_DISAGREEMENT + loop["uncertainty_j"] / loop["joules_per_unit"]
    return difference_w > share * loop["power_w"] + loop.get("sampled_power_uncertainty_w", 0)


def idle_drift_warnings(records: Iterable[Record]) -> Iterator[str]:
    """Warn about each GPU whose idle power drifted, so that its energies are not comparable."""
    # A program's GPU idles without a context and so at a lower power, and a CPU's always varies.
    steady = (r for r in records if "energy" in r and not (is_of_host(r) or is_of_program(r)))
    groups = group_by(steady, lambda record: (*machine(record), record["energy"].get("gpus")))
    for (_, device, _), own in groups.items():
        idle_w = [record["energy"]["idle_power_w"] for record in own]
        if max(idle_w) > (1 + MAX_DRIFT) * min(idle_w):
            yield (
                f"{device} idled at {min(idle_w):.0f} to {max(idle_w):.0f} W before these"
                " measurements, so its state changed. It may have become hotter, or ncu may have"
                " run in between."
            )
