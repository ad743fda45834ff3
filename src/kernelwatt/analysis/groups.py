"""Which cells solve the same problem in the same way of measuring, and so may be compared."""

import json
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from kernelwatt.records.format import Record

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
            f"{key} = {json.dumps(value)}" for key, value in sorted(record["params"].items())
        ),
        record["protocol"]["name"],
    )


def contender(record: Record) -> tuple[str, str]:
    return record["backend"], record["device"]


def group_by(records: Iterable[Record], key: Callable[[Record], K]) -> dict[K, list[Record]]:
    groups: dict[K, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups
