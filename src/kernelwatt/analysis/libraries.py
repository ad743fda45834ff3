"""Which libraries for scan and sort ran on which devices, beside those that the paper tried."""

from collections import Counter
from typing import NamedTuple

from kernelwatt.analysis.groups import machine
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import FAULTS, Record

WORKLOADS = ("scan", "sort", "sort_by_key")
PAPERS_SEVEN = {
    "CUB": "cub",
    "Thrust": "thrust",
    "Boost.Compute": "boost_compute",
    "CLOGS": None,
    "VexCL": None,
    "Bolt": None,
    "Modern GPU": None,
}
"""Each with its backend."""


class Reach(NamedTuple):
    """What became of one backend's cells on one device."""

    ran: list[str]
    faulty: list[str]
    why_not: str
    """The commonest reason for a skip, if nothing ran."""


class Libraries(NamedTuple):
    machines: list[tuple[str, str]]
    reach: dict[str, dict[tuple[str, str], Reach]]
    tried: dict[str, bool | None]
    """Whether each of the paper's was measured. None if it has no backend."""
    thrusts: dict[str, list[str]]
    """By version of Thrust, the algorithms of CUB that its headers call."""


def libraries(cells: list[Record]) -> Libraries | None:
    own = [cell for cell in cells if cell["workload"] in WORKLOADS]
    if not own:
        return None
    measured = [cell for cell in own if cell["status"] == "ok"]
    backends = {cell["backend"] for cell in measured}
    reach = {
        backend: {key: _reach(there) for key, there in group_by(its, machine).items()}
        for backend, its in group_by(own, lambda cell: cell["backend"]).items()
    }
    calls: dict[str, set[str]] = {}
    for provenance in (cell.get("provenance", {}) for cell in measured):
        if (version := provenance.get("versions", {}).get("thrust")) and "built_on" in provenance:
            calls.setdefault(version, set()).update(provenance["built_on"].split(", "))
    return Libraries(
        list(dict.fromkeys(map(machine, own))),
        reach,
        {name: backend in backends if backend else None for name, backend in PAPERS_SEVEN.items()},
        {version: sorted(names) for version, names in calls.items()},
    )


def _reach(cells: list[Record]) -> Reach:
    ran = sorted({cell["workload"] for cell in cells if cell["status"] == "ok"})
    faulty = sorted({f"{c['workload']} {c['status']}" for c in cells if c["status"] in FAULTS})
    skips = Counter(cell["reason"] for cell in cells if cell["status"] == "skipped")
    return Reach(ran, faulty, skips.most_common(1)[0][0] if skips and not ran else "")
