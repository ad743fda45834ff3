"""Divide nsys's capture of a whole program into start-up, kernels, copies and the rest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kernelwatt.measure.profilers import timeline
from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.profilers.summary import summarise
from kernelwatt.records.profile import Breakdown, Span


def wrapper(tool: str, folder: Path) -> list[str]:
    """Return the words that go between a profiler's and `FILE PROGRAM...`.

    They send the program's standard output to FILE, apart from the profiler's. nsys takes tenths
    of a second to start, to attach to a process and to stop. So for nsys, the times of three files
    in `folder` show when the program ran, and how long a process that does nothing takes.
    """
    marked = ': >"$0/idle"; /bin/sh -c :; : >"$0/start"; "$@"; set -- $?; : >"$0/end"; exit $1'
    script = 'exec >"$1"; shift; ' + (marked if tool == "nsys" else 'exec "$@"')
    return ["/bin/sh", "-c", script, str(folder)]


def break_down(capture: Capture, folder: Path) -> dict[str, Any]:
    """Return a profile's summary, `breakdown` and `timeline`. `folder` is that of `wrapper`."""
    start_ns, end_ns = _span_ns(capture, folder)
    on_gpu = [event for event in capture.events if event.category != "api"]
    first_ns = min((event.start_ns for event in on_gpu), default=end_ns)
    kernels_ns = _covered_ns(event for event in on_gpu if event.category == "kernels")
    busy_ns = _covered_ns(on_gpu)

    def span(name: str, start: int, end: int) -> Span:
        return name, (start - start_ns) / 1e9, (end - start_ns) / 1e9

    lanes: dict[str, list[Span]] = {"api": [], "kernels": [], "copies": []}
    for e in capture.events:
        lanes[e.category].append(span(timeline.short_name(e.name), e.start_ns, e.end_ns))
    lanes["phases"] = [span("start-up", start_ns, first_ns), span("run", first_ns, end_ns)]
    return {
        **summarise(event.row for event in capture.events),
        "breakdown": Breakdown(
            start_up_s=(first_ns - start_ns) / 1e9,
            kernels_s=kernels_ns / 1e9,
            copies_s=(busy_ns - kernels_ns) / 1e9,
            rest_s=(end_ns - first_ns - busy_ns) / 1e9,
        ),
        "timeline": {lane: timeline.merge_spans(spans) for lane, spans in lanes.items()},
    }


def _span_ns(capture: Capture, folder: Path) -> tuple[int, int]:
    """Return when the program started and ended, by the clock of the events."""
    start, end = 0, capture.duration_ns
    if capture.epoch_ns:
        marks = (folder / name for name in ("idle", "start", "end"))
        idle, start, end = (mark.stat().st_mtime_ns - capture.epoch_ns for mark in marks)
        start = min(start + (start - idle), end)
    events = capture.events  # those times are estimates
    return min([start, *(e.start_ns for e in events)]), max([end, *(e.end_ns for e in events)])


def _covered_ns(events: Iterable[Event]) -> int:
    """Return for how long at least one of the events was going on."""
    spans = sorted((event.start_ns, event.end_ns) for event in events)
    covered, reached = 0, spans[0][0] if spans else 0
    for start, end in spans:
        covered += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return covered
