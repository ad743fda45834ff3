"""The report's table of scan and sort libraries.

It shows which libraries ran on each device, and which of those in `PAPER_LIBRARIES` were measured.
"""

from collections import Counter
from typing import NamedTuple

from kernelwatt.records.key import group_by
from kernelwatt.records.report_context import ReportContext
from kernelwatt.records.schema import FAULTS, Record

PAPER_LIBRARIES = {
    "CUB": "cub",
    "Thrust": "thrust",
    "Boost.Compute": "boost_compute",
    "CLOGS": None,
    "VexCL": None,
    "Bolt": None,
    "Modern GPU": None,
}
"""The backend for each library that a published comparison covers, or None if there is none.

The paper is "A Performance Comparison of Sort and Scan Libraries for GPUs".
"""


class Coverage(NamedTuple):
    """The workloads that one backend ran, and those that it failed, on one device."""

    ran: list[str]
    faulty: list[str]
    why_not: str
    """The most common reason for a skip, if nothing ran."""


class Libraries(NamedTuple):
    """The content of report.html."""

    machines: list[tuple[str, str]]
    coverage: dict[str, dict[tuple[str, str], Coverage]]
    tried: dict[str, bool | None]
    """Whether each of the paper's libraries was measured, or None if it has no backend."""
    thrusts: dict[str, list[str]]
    """For each version of Thrust, the CUB algorithms that its headers call."""
    anchor: str = "libraries"
    title: str = "Libraries"


def appendix(cells: list[Record], context: ReportContext) -> Libraries:
    """Summarise the cells of scan, sort and sort_by_key by backend and device."""
    measured = [cell for cell in cells if cell["status"] == "ok"]
    backends = {cell["backend"] for cell in measured}
    coverage = {
        backend: {key: _coverage(there) for key, there in group_by(own, context.machine).items()}
        for backend, own in group_by(cells, lambda cell: cell["backend"]).items()
    }
    calls: dict[str, set[str]] = {}
    for provenance in (cell.get("provenance", {}) for cell in measured):
        if (version := provenance.get("versions", {}).get("thrust")) and "built_on" in provenance:
            calls.setdefault(version, set()).update(provenance["built_on"].split(", "))
    return Libraries(
        list(dict.fromkeys(map(context.machine, cells))),
        coverage,
        {
            name: backend in backends if backend else None
            for name, backend in PAPER_LIBRARIES.items()
        },
        {version: sorted(names) for version, names in calls.items()},
    )


def _coverage(cells: list[Record]) -> Coverage:
    ran = sorted({cell["workload"] for cell in cells if cell["status"] == "ok"})
    faulty = sorted({f"{c['workload']} {c['status']}" for c in cells if c["status"] in FAULTS})
    skips = Counter(cell["reason"] for cell in cells if cell["status"] == "skipped")
    return Coverage(ran, faulty, skips.most_common(1)[0][0] if skips and not ran else "")
