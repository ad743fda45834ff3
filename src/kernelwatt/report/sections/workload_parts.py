"""Find and call the `report.py` in a workload's folder. See `records.report_context`."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from kernelwatt.analysis import groups, mpi, units
from kernelwatt.records.key import group_by
from kernelwatt.records.report_context import ReportContext
from kernelwatt.records.schema import Record
from kernelwatt.report.plots import scales, styles
from kernelwatt.report.plots.canvas import Plot
from kernelwatt.shipped import PACKAGE

Hook = Callable[[list[Record], ReportContext], object | None]


class WorkloadPart(NamedTuple):
    """A workload's own part of the page."""

    template: str
    """The template's path within the package."""
    content: object
    """The template's variable `own`."""


class Context:
    """The report's implementation of `ReportContext`."""

    label = staticmethod(groups.label)
    machine = staticmethod(groups.machine)
    series = staticmethod(mpi.series)
    latest = staticmethod(groups.latest)
    intervals_overlap = staticmethod(groups.intervals_overlap)
    style = staticmethod(styles.style)
    size = staticmethod(units.size)
    seconds = staticmethod(units.seconds)
    size_axis = staticmethod(scales.size_axis)
    ratio_axis = staticmethod(scales.ratio_axis)

    def __init__(self, ncu: groups.RecordsByCell, has_plots: bool = True) -> None:
        self.ncu_profile = ncu.of
        self._has_plots = has_plots

    def plot(self, draw: Callable[[Any], None], height_in: float) -> Plot | None:
        return Plot(draw, height_in) if self._has_plots else None


def section_part(cells: list[Record], context: ReportContext) -> WorkloadPart | None:
    """Return what the workload adds to the section of one setting's ranked cells, if anything."""
    own = list(filter(_is_of_a_workload, cells))
    return _call(_hook(own[0]["workload"], "section"), own, context) if own else None


def appendices(cells: list[Record], context: ReportContext) -> list[WorkloadPart]:
    """Return the appendices of the workloads that these cells belong to."""
    by_hook = group_by(
        filter(_is_of_a_workload, cells), lambda cell: _hook(cell["workload"], "appendix")
    )
    return [part for hook, own in by_hook.items() if (part := _call(hook, own, context))]


def _is_of_a_workload(cell: Record) -> bool:
    """Return False for a user's function or program, even if it is named like one of ours."""
    return not cell.get("provenance", {}).keys() & {"shared_process", "program"}


def _call(hook: Hook | None, cells: list[Record], context: ReportContext) -> WorkloadPart | None:
    if hook is None or (content := hook(cells, context)) is None:
        return None
    path = hook.__module__.removeprefix("kernelwatt.").replace(".", "/")
    return WorkloadPart(f"{path}.html", content)


@cache
def _hook(workload: str, name: str) -> Hook | None:
    # A bundle can hold any name, so only the folders of our own workloads are ever imported.
    folders = (path.parent for path in PACKAGE.glob("workloads/*/report.py"))
    if workload not in {folder.name for folder in folders if (folder / "problem.py").exists()}:
        return None
    return getattr(importlib.import_module(f"kernelwatt.workloads.{workload}.report"), name, None)
