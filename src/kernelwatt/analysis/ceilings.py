"""A device's measured limits, and where a cell stands against them."""

from collections.abc import Iterable
from typing import NamedTuple

from kernelwatt.analysis.groups import machine, rate
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Needs, Record

TIMING_ERROR = 0.01
"""Both a cell's time and a ceiling's are known to about this."""


class Standing(NamedTuple):
    limit: str | None
    """The one that binds the cell, if a measured one does."""
    share: float | None
    why_none: str
    in_cache: bool | None
    """None if the size of the cache is unknown."""
    warnings: list[str]
    is_of_another_day: bool

    @property
    def may_pass_its_limit(self) -> bool:
        """The cache helps against a bandwidth, but not against a rate of arithmetic."""
        return bool(self.in_cache and self.limit and self.limit.endswith("bandwidth"))


class Ceilings:
    def __init__(self, records: Iterable[Record]) -> None:
        measured = [r for r in records if (r["kind"], r["status"]) == ("ceiling", "ok")]
        self.best = {
            key: {limit: max(ways, key=rate) for limit, ways in group_by(own, _limit).items()}
            for key, own in group_by(measured, machine).items()
        }

    def standing(self, record: Record) -> Standing:
        """Of an ok cell. The limit that binds it is the one of which it takes the most."""
        need, ceilings = needs(record), self.best.get(machine(record), {})
        if (mpi := record.get("mpi")) and max(mpi["hosts"], mpi["cards"]) > 1:
            return Standing(None, None, "it ran on several devices", None, [], False)
        cache_bytes = record.get("provenance", {}).get("hardware", {}).get("cache_bytes")
        cached = min(cache_bytes / max(need["data_bytes"], 1), 1) if cache_bytes else 0
        traffic = need["read_bytes"] + need["written_bytes"]
        memory = "copy bandwidth" if need["read_bytes"] >= traffic / 4 else "write bandwidth"
        amounts = {memory: traffic, f"{record['precision']} rate": need["flops"]}
        amounts = {limit: amount for limit, amount in amounts.items() if amount > 0}
        shares = {
            limit: amount / record["timing"]["kernel_s"] / rate(ceilings[limit])
            for limit, amount in amounts.items()
            if limit in ceilings
        }
        warnings = [
            _warning(limit, share, cached if limit == memory else 0)
            for limit, share in shares.items()
            if share > 1 and not (limit == memory and cached == 1)
        ]
        in_cache = cached == 1 if cache_bytes else None

        why_none = ""
        if need["bound_by"]:
            why_none = f"bound by {need['bound_by']}, for which no limit is measured"
        elif not amounts:
            why_none = "it states no traffic and no arithmetic"
        elif unmeasured := [limit for limit in amounts if limit not in shares]:
            why_none = f"the {unmeasured[0]} was not measured"
        if why_none:
            return Standing(None, None, why_none, in_cache, warnings, False)
        limit = max(shares, key=shares.__getitem__)
        dates = {r.get("measured_at", "")[:10] for r in (record, ceilings[limit])}
        return Standing(limit, shares[limit], "", in_cache, warnings, len(dates) > 1)


def needs(record: Record) -> Needs:
    """Records that state none tell at least their output."""
    output = record["output_bytes"]
    least = Needs(read_bytes=0, written_bytes=output, flops=0, bound_by="", data_bytes=output)
    return record.get("needs", least)


def _limit(ceiling: Record) -> str:
    if ceiling["workload"] == "fma":
        return f"{ceiling['precision']} rate"
    return f"{ceiling['workload']} bandwidth"


def _warning(limit: str, share: float, cached: float) -> str:
    if share <= 1 + TIMING_ERROR:
        cause = "that is within the error of the two times"
    elif share * (1 - cached) <= 1:
        cause = f"the cache, which holds {cached:.0%} of its data, can explain that"
    else:
        cause = "it skips work that it declares, or the ceiling was measured too low"
    return f"passes the measured {limit}, at {share:.2%}: {cause}"
