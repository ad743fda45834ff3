"""Divide nsys's capture of a whole program into start-up, kernels, copies and the rest."""

from collections.abc import Iterable
from typing import Any

from kernelwatt.measure.profilers import timeline
from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.profilers.summary import summarise
from kernelwatt.records.profile import Breakdown, Span


def break_down(capture: Capture) -> dict[str, Any]:
    """Return a profile's summary, `breakdown` and `timeline`."""
    on_gpu = [event for event in capture.events if event.category != "api"]
    end_ns = max([capture.duration_ns, *(event.end_ns for event in capture.events)])
    first_ns = max(min((event.start_ns for event in on_gpu), default=end_ns), 0)
    kernels_ns = _covered_ns(event for event in on_gpu if event.category == "kernels")
    busy_ns = _covered_ns(on_gpu)
    lanes: dict[str, list[Span]] = {"api": [], "kernels": [], "copies": []}
    for e in capture.events:
        lanes[e.category].append((timeline.short_name(e.name), e.start_ns / 1e9, e.end_ns / 1e9))
    phases = [("start-up", 0.0, first_ns / 1e9), ("run", first_ns / 1e9, end_ns / 1e9)]
    return {
        **summarise(event.row for event in capture.events),
        "breakdown": Breakdown(
            start_up_s=first_ns / 1e9,
            kernels_s=kernels_ns / 1e9,
            copies_s=(busy_ns - kernels_ns) / 1e9,
            rest_s=(end_ns - first_ns - busy_ns) / 1e9,
        ),
        "timeline": {"phases": phases} | {k: timeline.merge_spans(v) for k, v in lanes.items()},
    }


def _covered_ns(events: Iterable[Event]) -> int:
    """Return for how long at least one of the events was going on."""
    covered = reached = 0
    for start, end in sorted((event.start_ns, event.end_ns) for event in events):
        covered += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return covered
