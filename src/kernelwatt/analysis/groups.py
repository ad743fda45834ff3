"""Group records that may be compared, label them, and derive simple values from their times."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from kernelwatt.records.key import Axes, CellKey, group_by
from kernelwatt.records.kinds import CELL, ENERGY
from kernelwatt.records.schema import PLUGIN_PREFIX, Record, Timing

DEFAULT_PROTOCOL, DEFAULT_ENERGY_PROTOCOL = CELL.protocols[0], ENERGY.protocols[0]


class Setting(NamedTuple):
    """A workload at one precision, with one set of parameters and one protocol, from one origin.

    The cells of a setting differ only in backend, device, axes and size, so they may be compared.
    The report has a section for each setting.
    """

    origin: str
    """The `origin` of included cells, or "" for the study's own."""
    workload: str
    precision: str
    params: str
    """The parameters as a reader sees them, such as "gas = argon, steps = 100"."""
    protocol: str


def setting(record: Record) -> Setting:
    """Return the setting that the record belongs to."""
    params = sorted(record["params"].items())
    return Setting(
        record.get("origin", ""),
        record["workload"],
        record["precision"],
        ", ".join(f"{name} = {param_text(value)}" for name, value in params if value is not None),
        record["protocol"]["name"],
    )


def param_text(value: object) -> str:
    """Format a parameter's value. An input file shows its name and the start of its SHA-256."""
    match value:
        case {"file": str(name), "sha256": str(digest)}:
            return f"{name} (SHA-256 {digest[:12]})"
    return value if isinstance(value, str) else json.dumps(value)


def label(record: Record, **axes: Any) -> str:
    """Return the backend with each axis that is not at its default, such as "mpi (4 ranks)".

    Keyword arguments replace the record's own values of those axes.
    """
    values = Axes.of(record)._replace(**axes).non_default()
    changed = json.loads(values.pop("tunables")) if "tunables" in values else {}
    counts = [count_text(value, name) for name, value in values.items()]
    details = ", ".join([*counts, variant_text(changed)] if changed else counts)
    return f"{record['backend']} ({details})" if details else record["backend"]


def variant_text(values: Mapping[str, Any]) -> str:
    """Return the values of some tunables, such as "tile=32, unroll=4"."""
    return ", ".join(f"{name}={param_text(value)}" for name, value in values.items())


def count_text(count: object, axis: str) -> str:
    """Return an axis with its value, such as "4 threads" or "1 thread"."""
    return f"{count} {axis.removesuffix('s') if count == 1 else axis}"


def label_with_device(record: Record) -> str:
    """Return a name such as "cuda on NVIDIA H100", to start a sentence about the record."""
    return f"{label(record)} on {record['device']}"


def series_key(record: Record) -> tuple[str, str]:
    """Return the label and the device, which identify one line in a plot against n."""
    return label(record), record["device"]


def bundle_of(record: Record) -> str:
    """Return the included bundle that the record came from, or "" for the study's own."""
    return str(record.get("bundle", record.get("origin", "")))  # `merging` sets "bundle"


def origin_and_device(record: Record) -> tuple[str, str]:
    """Return the record's origin ("" for the study's own) and its device."""
    return record.get("origin", ""), record["device"]


def machine(record: Record) -> tuple[str, str]:
    """Return the bundle that the record came from ("" for the study's own), and its device.

    The same device model in two bundles therefore counts as two machines.
    """
    return bundle_of(record), record["device"]


def is_from_plugin(record: Record) -> bool:
    """Return whether a plugin supplied any of the record's source."""
    sources = record.get("provenance", {}).get("sources", {})
    return any(name.startswith(PLUGIN_PREFIX) for name in sources)


def key_in_bundle(record: Record, *ignored: str) -> tuple[str, CellKey]:
    """Return the record's origin, and its key without the `ignored` fields."""
    return record.get("origin", ""), CellKey.of(record).without(*ignored)


def latest(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[Record]:
    """Return the newest record for each key. Concatenated bundles may hold a cell twice."""
    return list({key(record): record for record in sorted(records, key=date)}.values())


class RecordsByCell:
    """The energy records or the profiles of one protocol, indexed by the cell they belong to."""

    def __init__(self, records: Iterable[Record], protocol: str) -> None:
        own = [record for record in records if record["protocol"]["name"] == protocol]
        self._by_cell = group_by(sorted(own, key=date), self._key)

    def of(self, cell: Record) -> Record | None:
        """Return the cell's record, or None.

        Concatenated bundles may hold several. The cell's own is the first one measured after it.
        """
        found = self._by_cell.get(self._key(cell), [])
        return next((r for r in found if date(r) >= date(cell)), found[-1] if found else None)

    @staticmethod
    def _key(record: Record) -> Hashable:
        return key_in_bundle(record, "kind", "protocol")


def date(record: Record) -> str:
    """Return when the record was measured, as text that sorts by time, or "" if it is unknown."""
    return record.get("measured_at", "")


def rate(record: Record) -> float:
    """Return the units of work done per second of kernel time."""
    return record["work"] / record["timing"]["kernel_s"]


def with_transfers_s(cell: Record) -> float:
    """Return the kernel time plus the times to upload and to download."""
    phases = cell["timing"]["phases_s"]
    return cell["timing"]["kernel_s"] + phases.get("upload", 0) + phases.get("download", 0)


def kernel_interval_s(timing: Timing) -> tuple[float, float]:
    """Return the interval of `kernel_s`, which is a single point if there were too few samples."""
    return timing["interval_s"] or (timing["kernel_s"], timing["kernel_s"])
