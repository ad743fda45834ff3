"""Divide a program's timed process into start-up, kernels, copies and the rest."""

from kernelwatt.analysis.groups import RecordsByCell
from kernelwatt.records.profile import Breakdown
from kernelwatt.records.schema import Record


def timed_parts(profiled: Record, cells: list[Record]) -> Breakdown | None:
    """Return the parts of the `total_s` of the cell that an nsys record belongs to.

    nsys slows the host, but hardly the GPU. So kernels and copies keep the times that it measured.
    What is left of `total_s` is shared between start-up and the rest as it was under nsys, which is
    only an estimate. The result is None without a timed cell, or if nothing is left.
    """
    profiles, seen = RecordsByCell([profiled], "nsys"), profiled["profile"]["breakdown"]
    if not (cell := next((c for c in cells if "timing" in c and profiles.of(c)), None)):
        return None
    host_s = cell["timing"]["total_s"] - seen["kernels_s"] - seen["copies_s"]
    seen_host_s = seen["start_up_s"] + seen["rest_s"]
    if min(host_s, seen_host_s) <= 0:
        return None
    start_up_s = host_s * seen["start_up_s"] / seen_host_s
    return {**seen, "start_up_s": start_up_s, "rest_s": host_s - start_up_s}
