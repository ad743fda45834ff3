"""Divide nsys's capture of one marked pass among its phases."""

import re
from typing import Any

from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.profilers.summary import summarise, tidy
from kernelwatt.records.profile import Phase, Span
from kernelwatt.records.schema import PHASES

MOST_SPANS = 100
"""In a lane. A record is meant to be published, and the native report has every event."""


def divide(capture: Capture) -> dict[str, Any]:
    """A profile's summary, phases and timeline, less all that happened between the phases."""
    ranges = {phase: capture.ranges[phase] for phase in PHASES if phase in capture.ranges}
    # By the call that queued it: the card's clock is matched to the host's only roughly.
    calls = {e.correlation: e for e in capture.events if e.category == "api" and e.correlation}
    causes = [
        (e if e.category == "api" else calls.get(e.correlation or 0, e), e) for e in capture.events
    ]
    inside = {
        phase: [event for cause, event in causes if start <= cause.start_ns < end]
        for phase, (start, end) in ranges.items()
    }
    phases = {name: _phase(inside[name], *ranges[name]) for name in ranges}

    lanes: dict[str, list[Span]] = {"phases": [], "api": [], "kernels": [], "copies": []}
    elapsed_ns = 0
    for phase, (start, end) in ranges.items():
        shift = elapsed_ns - start  # closes the gaps between the phases
        lanes["phases"].append((phase, elapsed_ns / 1e9, (end + shift) / 1e9))
        for e in inside[phase]:
            span = _short(e.name), (e.start_ns + shift) / 1e9, (e.end_ns + shift) / 1e9
            lanes[e.category].append(span)
        elapsed_ns = end + shift
    return {
        **summarise(event.row for events in inside.values() for event in events),
        "phases": phases,
        "timeline": {lane: _coarsened(spans) for lane, spans in lanes.items()},
    }


def _phase(events: list[Event], start_ns: int, end_ns: int) -> Phase:
    def seconds(category: str) -> float:
        return sum(e.end_ns - e.start_ns for e in events if e.category == category) / 1e9

    return Phase(
        host_s=(end_ns - start_ns) / 1e9,
        api_s=seconds("api"),
        kernels_s=seconds("kernels"),
        copies_s=seconds("copies"),
        launches=sum(event.category == "kernels" for event in events),
    )


def _short(name: str) -> str:
    """Without a kernel's type, namespaces, template arguments and parameters."""
    bare = re.split(r"[<(]", tidy(name).replace("<unnamed>", ""))[0]
    return name if name.startswith("[") else re.split(r"::| ", bare)[-1][:40]


def _coarsened(spans: list[Span]) -> list[Span]:
    """Close the narrowest gaps until few spans are left. A span made of several has no name."""
    spans = sorted(spans, key=lambda span: span[1])
    by_gap = sorted(range(1, len(spans)), key=lambda index: spans[index][1] - spans[index - 1][2])
    closed = set(by_gap[: max(len(spans) - MOST_SPANS, 0)])
    kept: list[Span] = []
    for index, span in enumerate(spans):
        if index in closed:
            _, start, end = kept.pop()
            span = "", start, max(end, span[2])
        kept.append(span)
    return kept
