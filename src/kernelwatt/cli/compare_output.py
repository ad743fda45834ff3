"""Format a comparison as a table or as Markdown."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator

from tabulate import tabulate

from kernelwatt.analysis import cell_names, energy, units
from kernelwatt.analysis.compare.gate import LARGE_CHANGE, Change, Gate, Result
from kernelwatt.analysis.compare.metrics import ENERGY, KERNEL_TIME, METRICS, Measured, Metric
from kernelwatt.records.schema import Record
from kernelwatt.text import printable

HEADINGS = ("cell", "device", "old", "new", "new / old", "99% interval", "verdict")
_ASSUMED = "* Measured in one process, so the spread between runs is assumed."

_Title = Callable[[Record], str]


def table(gate: Gate, paths: list[str]) -> str:
    """Return the comparison as plain text."""
    parts = [printable(f"Old: {paths[0]}") + "\n" + printable(f"New: {paths[1]}")]
    for caption, rows in _tables(gate):
        safe = [list(map(printable, row)) for row in rows]
        parts += [f"{caption}:"] * bool(caption) + [tabulate(safe, HEADINGS, disable_numparse=True)]
    for title, lines in _lists(gate):
        parts.append("\n".join([f"{title}:", *(f"  {printable(line)}" for line in lines)]))
    return "\n\n".join(
        [*parts, *_footnote(gate), *_energy_notes(gate), "\n".join(_conclusion(gate))]
    )


def markdown(gate: Gate, paths: list[str]) -> str:
    """Return the comparison as Markdown."""
    parts = [f"Old: {_escaped(paths[0])}; new: {_escaped(paths[1])}"]
    for caption, rows in _tables(gate):
        safe = [list(map(_escaped, row)) for row in rows]
        parts += [f"**{caption}**"] * bool(caption)
        parts.append(tabulate(safe, HEADINGS, "github", disable_numparse=True))
    for title, lines in _lists(gate):
        parts += [f"**{title}**", "\n".join(f"- {_escaped(line)}" for line in lines)]
    return "\n\n".join(
        parts
        + [
            text.replace("*", r"\*")
            for text in (*_footnote(gate), *_energy_notes(gate), *_conclusion(gate))
        ]
    )


def _tables(gate: Gate) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the caption and the rows for each gated metric. Kernel times alone need no caption."""
    title = _titles(gate)
    is_default = [result.metric for result in gate.gated] == [KERNEL_TIME]
    for metric, _, changes, _ in gate.gated:
        if changes:
            yield "" if is_default else metric.name, [_row(metric, c, title) for c in changes]


def _row(metric: Metric, change: Change, title: _Title) -> list[str]:
    ratio, old, new = change.ratio, change.old.repeats[0], change.new.repeats[0]
    interval = "not measured again"
    if ratio.interval:
        interval = "{:.3f} to {:.3f}".format(*ratio.interval) + " *" * ratio.is_assumed
    verdict = metric.word(change.verdict) + ": REGRESSION" * change.is_regression
    device = " to ".join(dict.fromkeys([old["device"], new["device"]]))
    return [title(new), device, *_values(metric, change), f"{ratio.value:.3f}", interval, verdict]


def _values(metric: Metric, change: Change) -> list[str]:
    values = change.ratio.old, change.ratio.new
    if metric.unit == "s":
        return list(map(units.seconds, values))
    return [units.prefixed(value, metric.unit) for value in values]


def _lists(gate: Gate) -> Iterator[tuple[str, list[str]]]:
    """Yield the heading and the lines of each list below the tables that is not empty."""
    found, title = gate.cells, _titles(gate)

    def with_device(cell: Record) -> str:
        return f"{title(cell)} on {cell['device']}"

    def with_reason(cell: Record) -> str:
        return f"{with_device(cell)}: {cell['status']}: {cell['reason']}"

    def about_each_side(texts: Callable[[Measured], list[str]]) -> list[str]:
        return [
            f"In the {side} bundle, {with_device(cell.repeats[0])} {text}"
            for pair in gate.pairs
            for side, cell in zip(("old", "new"), pair, strict=True)
            for text in dict.fromkeys(texts(cell))
        ]

    total = len(found.pairs)
    lists = {
        "Large changes in other metrics": list(_large_changes(gate, with_device)),
        "Unranked, so never called better": about_each_side(
            lambda cell: [text for metric in METRICS.values() for text in metric.unranked(cell)]
        ),
        "Not compared": list(_gaps(gate, with_device)),
        "Warnings": about_each_side(
            lambda cell: [text for result in gate.gated for text in result.metric.warnings(cell)]
        ),
        "Changed answers": [
            f"{with_device(pair.new[0])}: {text}"
            for pair in found.pairs
            for text in pair.changed_answers()
        ],
        "No longer ok": list(map(with_reason, found.no_longer_ok)),
        "Missing from the new bundle": list(map(with_device, found.missing)),
        "Ok only in the new bundle": list(map(with_device, found.added)),
        "Ok in neither bundle": list(map(with_reason, found.never_ok)),
        "What changed": [f"{text} ({n} of {total} cells)" for text, n in found.changes.items()],
    }
    return ((heading, lines) for heading, lines in lists.items() if lines)


def _large_changes(gate: Gate, name: _Title) -> Iterator[str]:
    for metric, is_gated, changes, _ in gate.results.values():
        for change in (change for change in changes if change.is_large and not is_gated):
            (old, new), value = _values(metric, change), change.ratio.value
            factor = f" ({value:.3f} of the old)" if value < 1 else f" ({units.ratio(value)})"
            yield (
                f"{name(change.new.repeats[0])}: {metric.name} went from {old} to {new}"
                f"{factor if math.isfinite(value) else ''}: {metric.word(change.verdict)}"
            )


def _gaps(gate: Gate, name: _Title) -> Iterator[str]:
    """Yield why a metric was not compared in a cell. The conclusion counts the unmeasured cells.

    A metric that is not gated is mentioned only if it failed, or if the old bundle has it.
    """
    for metric, is_gated, _, gaps in gate.results.values():
        for gap in gaps:
            if not gap.is_unmeasured and (is_gated or gap.is_fault or gap.was_measured):
                yield f"{metric.name} of {name(gap.cell)}: {gap.reason}"


def _footnote(gate: Gate) -> list[str]:
    assumed = [r.metric for r in gate.gated if any(c.ratio.is_assumed for c in r.changes)]
    if set(assumed) <= {ENERGY}:
        return [_ASSUMED] * bool(assumed)
    return [f"{_ASSUMED} `repeats: 3` measures it{', except for energy' * (ENERGY in assumed)}."]


def _energy_notes(gate: Gate) -> list[str]:
    """Return what the energies that are shown cover, unless that is a kernel on a GPU."""
    result = gate.results[ENERGY.name]
    cells = [
        change.new.repeats[0] for change in result.changes if result.is_gated or change.is_large
    ]
    is_host = any(cell["device_kind"] == "cpu" for cell in cells)
    notes = ["A CPU cell's energy is that of its host."] * is_host
    return notes + ["A program's energy is that of its whole process."] * any(
        map(energy.is_of_program, cells)
    )


def _conclusion(gate: Gate) -> list[str]:
    """Return a line for each gated metric, and one for each other metric that needs attention."""
    lines = [_summary(gate, result) for result in gate.gated]
    for metric, is_gated, changes, gaps in gate.results.values():
        if is_gated:
            continue
        rose = sum(change.is_large and change.verdict == "higher" for change in changes)
        if rose:
            advice = f"`--of {metric.name}` would gate on it"
            how = f"by more than {LARGE_CHANGE:.0%} in {_cells(rose)}"
            lines.append(f"But {metric.name} rose {how}: {advice}.")
        if failed := sum(gap.is_fault for gap in gaps):
            lines.append(f"But the measurement of {metric.name} failed in {_cells(failed)}.")
        if gate.wants_all and gaps:
            lines.append(f"{metric.name} was not compared: the old bundle has none.")
    return lines or [_summary(gate, gate.results[KERNEL_TIME.name])]


def _summary(gate: Gate, result: Result) -> str:
    found, metric, changes = gate.cells, result.metric, result.changes
    counts = Counter(metric.word(change.verdict) for change in changes)
    unmeasured = sum(gap.is_unmeasured for gap in result.gaps)
    counts["no longer ok"] = len(found.no_longer_ok) + len(result.broken)
    counts["not compared"] = len(result.gaps) - len(result.broken) - unmeasured
    counts["measured in neither"] = unmeasured
    counts.update({"missing": len(found.missing), "ok in neither": len(found.never_ok)})
    summary = "Cells: " + ", ".join(f"{n} {verdict}" for verdict, n in counts.items() if n) + "."
    if not changes:
        return f"{summary} No cell's {metric.name} could be compared."
    regressions = sum(change.is_regression for change in changes) or "none"
    summary += f" Regressions in {metric.name} beyond {100 * gate.threshold:g}%: {regressions}."
    if unclear := sum(
        c.verdict == "unclear" and c.ratio.value > 1 + gate.threshold for c in changes
    ):
        summary += f" Beyond it too, but unclear: {unclear}."
        summary += " More `repeats` would tell." * metric.gains_from_repeats
    return summary


def _cells(count: int) -> str:
    return f"{count} cell{'s' * (count != 1)}"


def _titles(gate: Gate) -> _Title:
    found = gate.cells
    listed = found.no_longer_ok + found.missing + found.added + found.never_ok
    return cell_names.titles([pair.new[0] for pair in found.pairs] + listed)


def _escaped(text: str) -> str:
    """Escape text for Markdown, and for GitHub's links, mentions and formulas.

    An underscore inside a word has no meaning there, so it is left alone.
    """
    special = r"[\\`*\[\]<>|&~#@$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+]|(?<=www)\."
    return re.sub(special, r"\\\g<0>", printable(text))
