"""A card's measured write bandwidth, and how much of it a cell reaches."""

from collections.abc import Iterable

from kernelwatt.analysis.groups import group_by
from kernelwatt.analysis.table import rate
from kernelwatt.records.format import Record

CACHE_MULTIPLE = 4
"""Output smaller than this many times the cache says little about the memory behind it."""


class WriteCeilings:
    def __init__(self, records: Iterable[Record]) -> None:
        measured = [
            r
            for r in records
            if (r["kind"], r["workload"], r["status"]) == ("ceiling", "write", "ok")
        ]
        self.best = {card: max(ways, key=rate) for card, ways in group_by(measured, _card).items()}

    def share(self, record: Record) -> float | None:
        """None where no measured limit applies."""
        ceiling = self.best.get(_card(record))
        cache_bytes = record.get("provenance", {}).get("hardware", {}).get("cache_bytes")
        if not ceiling or not cache_bytes or record["output_bytes"] < CACHE_MULTIPLE * cache_bytes:
            return None
        return record["output_bytes"] / record["timing"]["kernel_s"] / rate(ceiling)

    def is_of_another_day(self, record: Record) -> bool:
        """Whether the ceiling that `share` uses was measured on another date than the cell."""
        dates = {r.get("measured_at", "")[:10] for r in (record, self.best[_card(record)])}
        return len(dates) > 1


def _card(record: Record) -> tuple[str, str]:
    return record.get("origin", ""), record["device"]
