"""Format a comparison as a table, as Markdown or as JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from tabulate import tabulate

from kernelwatt.analysis import cell_names, units
from kernelwatt.analysis.compare.matching import Comparison, Pair
from kernelwatt.records.schema import Record
from kernelwatt.text import printable

HEADINGS = ("cell", "device", "old", "new", "new / old", "99% interval", "verdict")
_ASSUMED = (
    "* Timed in one process, so the spread between runs is assumed. `repeats: 3` measures it."
)


def _table(found: Comparison, threshold: float, paths: list[str]) -> str:
    rows = [list(map(printable, row)) for row in _rows(found, threshold)]
    parts = [printable(f"Old: {paths[0]}") + "\n" + printable(f"New: {paths[1]}")]
    parts += [tabulate(rows, HEADINGS, disable_numparse=True)] if rows else []
    for title, lines in _lists(found):
        parts.append("\n".join([f"{title}:", *(f"  {printable(line)}" for line in lines)]))
    return "\n\n".join([*parts, *_conclusion(found, threshold)])


def _markdown(found: Comparison, threshold: float, paths: list[str]) -> str:
    parts = [f"Old: {_escaped(paths[0])}; new: {_escaped(paths[1])}"]
    if rows := [list(map(_escaped, row)) for row in _rows(found, threshold)]:
        parts.append(tabulate(rows, HEADINGS, "github", disable_numparse=True))
    for title, lines in _lists(found):
        parts += [f"**{title}**", "\n".join(f"- {_escaped(line)}" for line in lines)]
    return "\n\n".join(parts + [t.replace("*", r"\*") for t in _conclusion(found, threshold)])


def _json(found: Comparison, threshold: float, paths: list[str]) -> str:
    def with_ratio(pair: Pair) -> dict[str, Any]:
        ratio = pair.ratio
        return cell_names.as_json(pair.new) | {
            "old_device": pair.old["device"],
            "old_s": ratio.old_s,
            "new_s": ratio.new_s,
            "ratio": ratio.value,
            "interval": ratio.interval,
            "spread_assumed": ratio.is_assumed,
            "verdict": ratio.verdict(threshold),
            "regression": ratio.is_regression(threshold),
        }

    def with_reason(cell: Record) -> dict[str, Any]:
        return cell_names.as_json(cell) | {"status": cell["status"], "reason": cell["reason"]}

    return json.dumps(
        {
            "old": paths[0],
            "new": paths[1],
            "threshold": threshold,
            "cells": list(map(with_ratio, found.pairs)),
            "no_longer_ok": list(map(with_reason, found.no_longer_ok)),
            "missing": list(map(cell_names.as_json, found.missing)),
            "added": list(map(cell_names.as_json, found.added)),
            "never_ok": list(map(with_reason, found.never_ok)),
            "changes": [{"change": text, "cells": n} for text, n in found.changes.items()],
            "failed": found.fails(threshold),
        }
    )


FORMS: dict[str, Callable[[Comparison, float, list[str]], str]] = {
    "table": _table,
    "markdown": _markdown,
    "json": _json,
}


def _rows(found: Comparison, threshold: float) -> Iterator[list[str]]:
    title = _titles(found)
    for old, new, ratio in found.pairs:
        interval = "not measured again"
        if ratio.interval:
            interval = "{:.3f} to {:.3f}".format(*ratio.interval)
            if ratio.is_assumed:
                interval += " *"
        verdict = ratio.verdict(threshold)
        if ratio.is_regression(threshold):
            verdict += ": REGRESSION"
        times = units.seconds(ratio.old_s), units.seconds(ratio.new_s)
        device = " to ".join(dict.fromkeys([old["device"], new["device"]]))
        yield [title(new), device, *times, f"{ratio.value:.3f}", interval, verdict]


def _lists(found: Comparison) -> Iterator[tuple[str, list[str]]]:
    """Yield the heading and the lines of each list below the table that is not empty."""
    title = _titles(found)

    def with_device(cell: Record) -> str:
        return f"{title(cell)} on {cell['device']}"

    def with_reason(cell: Record) -> str:
        return f"{with_device(cell)}: {cell['status']}: {cell['reason']}"

    total = len(found.pairs)
    lists = {
        "No longer ok": list(map(with_reason, found.no_longer_ok)),
        "Missing from the new bundle": list(map(with_device, found.missing)),
        "Ok only in the new bundle": list(map(with_device, found.added)),
        "Ok in neither bundle": list(map(with_reason, found.never_ok)),
        "What changed": [f"{text} ({n} of {total} cells)" for text, n in found.changes.items()],
    }
    return ((heading, lines) for heading, lines in lists.items() if lines)


def _conclusion(found: Comparison, threshold: float) -> list[str]:
    verdicts = Counter(pair.ratio.verdict(threshold) for pair in found.pairs)
    verdicts.update({"no longer ok": len(found.no_longer_ok), "missing": len(found.missing)})
    verdicts.update({"ok in neither": len(found.never_ok)})
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items() if count)
    regressions = sum(pair.ratio.is_regression(threshold) for pair in found.pairs)
    summary = f"Cells: {counts}. Regressions beyond {100 * threshold:g}%: {regressions or 'none'}."
    ratios = [pair.ratio for pair in found.pairs]
    if unclear := sum(
        r.verdict(threshold) == "unclear" and r.value > 1 + threshold for r in ratios
    ):
        summary += f" Beyond it too, but unclear: {unclear}. More `repeats` would tell."
    return [_ASSUMED, summary] if any(ratio.is_assumed for ratio in ratios) else [summary]


def _titles(found: Comparison) -> Callable[[Record], str]:
    listed = found.no_longer_ok + found.missing + found.added + found.never_ok
    return cell_names.titles([pair.new for pair in found.pairs] + listed)


def _escaped(text: str) -> str:
    """Escape text for Markdown, and for GitHub's links, mentions and formulas.

    An underscore inside a word has no meaning there, so it is left alone.
    """
    special = r"[\\`*\[\]<>|&~#@$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+]|(?<=www)\."
    return re.sub(special, r"\\\g<0>", printable(text))
