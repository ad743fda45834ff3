"""Split nsys's capture of one pass into its phases, which the pass marks with NVTX ranges."""

import re
from typing import Any

from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.profilers.summary import summarise, without_abi_tags
from kernelwatt.records.profile import Phase, Span
from kernelwatt.records.schema import PHASES

MAX_SPANS = 100
"""The most bars in each row of a timeline. The limit keeps a record small enough to publish.

The native report still has every event.
"""


def split_by_phase(capture: Capture) -> dict[str, Any]:
    """Return a profile's summary, `phases` and `timeline`, without the events between phases."""
    ranges = {phase: capture.ranges[phase] for phase in PHASES if phase in capture.ranges}
    # GPU work belongs to the phase of the API call that queued it. Its own start time would not do,
    # because the GPU's clock is only roughly aligned with the host's.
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
            span = short_name(e.name), (e.start_ns + shift) / 1e9, (e.end_ns + shift) / 1e9
            lanes[e.category].append(span)
        elapsed_ns = end + shift
    return {
        **summarise(event.row for events in inside.values() for event in events),
        "phases": phases,
        "timeline": {lane: merge_spans(spans) for lane, spans in lanes.items()},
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


def short_name(name: str) -> str:
    """Return a kernel's name without return type, namespaces, template arguments or parameters."""
    bare = re.split(r"[<(]", without_abi_tags(name).replace("<unnamed>", ""))[0]
    return name if name.startswith("[") else re.split(r"::| ", bare)[-1][:40]


def merge_spans(spans: list[Span]) -> list[Span]:
    """Merge the closest spans until at most `MAX_SPANS` are left. A merged span has no name."""
    spans = sorted(spans, key=lambda span: span[1])
    by_gap = sorted(range(1, len(spans)), key=lambda index: spans[index][1] - spans[index - 1][2])
    closed = set(by_gap[: max(len(spans) - MAX_SPANS, 0)])
    kept: list[Span] = []
    for index, span in enumerate(spans):
        if index in closed:
            _, start, end = kept.pop()
            span = "", start, max(end, span[2])
        kept.append(span)
    return kept
