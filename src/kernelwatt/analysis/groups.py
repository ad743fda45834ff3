"""Which cells solve the same problem in the same way of measuring, and so may be compared."""

import json
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record, Timing, by_content

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Setting(NamedTuple):
    """All that two comparable cells share, but for their size."""

    origin: str
    workload: str
    precision: str
    params: str
    protocol: str


def setting(record: Record) -> Setting:
    return Setting(
        record.get("origin", ""),
        record["workload"],
        record["precision"],
        ", ".join(
            f"{k} = {shown(v)}" for k, v in sorted(record["params"].items()) if v is not None
        ),
        record["protocol"]["name"],
    )


def set_params(record: Record) -> dict[str, object]:
    """With files by their content. A null is left out, as in a record from before its parameter."""
    return {k: v for k, v in by_content(record["params"]).items() if v is not None}


def shown(value: object) -> str:
    match value:
        case {"file": str(name), "sha256": str(digest)}:
            return f"{name} (SHA-256 {digest[:12]})"
    return value if isinstance(value, str) else json.dumps(value)


def label(record: Record) -> str:
    """Its backend, and its ranks if it has several."""
    return record["backend"] + f" ({record['ranks']} ranks)" * (record["ranks"] > 1)


def contender(record: Record) -> tuple[str, str]:
    return label(record), record["device"]


def latest(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[Record]:
    """One for each key, since bundles that were joined may repeat a cell."""
    return list({key(record): record for record in sorted(records, key=_date)}.values())


def machine(record: Record) -> tuple[str, str]:
    return record.get("origin", ""), record["device"]


class Companions:
    """Energy records or profiles, by the cell that they belong to."""

    def __init__(self, records: Iterable[Record], protocol: str) -> None:
        own = [record for record in records if record["protocol"]["name"] == protocol]
        self._by_cell = group_by(sorted(own, key=_date), _cell_key)

    def of(self, cell: Record) -> Record | None:
        """Bundles that were joined may hold several: a cell's own is measured next after it."""
        found = self._by_cell.get(_cell_key(cell), [])
        return next((r for r in found if _date(r) >= _date(cell)), found[-1] if found else None)


def _cell_key(record: Record) -> Hashable:
    size = record["n"], record["repeat"]
    return setting(record)._replace(protocol=""), contender(record), size


def _date(record: Record) -> str:
    return record.get("measured_at", "")


def rate(record: Record) -> float:
    """Units of work a second of `kernel_s`."""
    return record["work"] / record["timing"]["kernel_s"]


def span_s(timing: Timing) -> tuple[float, float]:
    """The interval of `kernel_s`, which is a point where there were too few samples."""
    return timing["interval_s"] or (timing["kernel_s"], timing["kernel_s"])
