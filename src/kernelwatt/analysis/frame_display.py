"""Show a frame of cells as the few columns that matter, in a terminal and in a notebook."""

import html
import json
from typing import Any

import pandas as pd

from kernelwatt.analysis import units
from kernelwatt.analysis.cells_csv import COLUMNS
from kernelwatt.analysis.groups import param_text

MAX_NOTES, MAX_NOTE_ROWS = 20, 8
_PROBLEM = ["origin", "workload", "precision", "n", "params", "protocol"]
"""The columns in which cells must agree to be compared."""
_TEXT = "workload", "backend", "device", "precision", "params", "protocol", "origin", "status"


class Cells(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame that differs from pandas' own only in how it is shown.

    A frame that lacks some of the columns, such as `cells[["n", "kernel_s"]]`, is shown as usual.
    """

    @property
    def _constructor(self) -> type["Cells"]:
        return Cells

    def __repr__(self) -> str:
        if not _has_cells(self):
            return repr(pd.DataFrame(self))
        table = _summary(self)
        left = {name: _padded(table[name]) for name in _TEXT if name in table}
        text = table.to_string(formatters=left, justify="right", **_row_limits())
        return "\n".join([text, "", *_notes(self)]).replace("\N{NO-BREAK SPACE}", " ")

    def _repr_html_(self) -> Any:
        if not _has_cells(self):
            return pd.DataFrame(self)._repr_html_()
        limits = _row_limits()
        is_long = limits["max_rows"] and len(self) > limits["max_rows"]
        table = _summary(self).to_html(border=0, max_rows=limits["min_rows"] if is_long else None)
        notes = "<br>".join(map(html.escape, _notes(self)))
        # The classes keep Jupyter from reading dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{notes}</p></div>'


def _has_cells(frame: pd.DataFrame) -> bool:
    """Return whether these are rows of cells, and not the result of, say, `isna` or `astype`."""
    is_whole = frame.columns.is_unique and {*COLUMNS, "record"} <= set(frame.columns)
    if not (is_whole and len(frame) and all(isinstance(own, dict) for own in frame["record"])):
        return False
    return bool(frame["kernel_s"].dtype.kind == "f" and frame["ranked"].dtype.kind == "b")


def _row_limits() -> dict[str, Any]:
    return {name: pd.get_option(f"display.{name}") for name in ("max_rows", "min_rows")}


def _padded(column: pd.Series) -> Any:
    width = max(map(len, column))
    return lambda text: str(text).ljust(width)


def _summary(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table as text. It has no column that is empty, or that is the same throughout."""
    cells = pd.DataFrame(frame).reset_index(drop=True)
    rows = cells.astype(object).where(cells.notna(), None).to_dict("records")
    ranked_s = cells["kernel_s"].where(cells["ranked"])
    problems = [cells[name].astype(str).fillna("") for name in _PROBLEM]
    slowdowns = ranked_s / ranked_s.groupby(problems).transform("min")
    table = pd.DataFrame(map(_row, rows, slowdowns), dtype=object)
    for name in ("workload", "device", "protocol", "origin", "ranks", "repeat"):
        if table[name].nunique(dropna=False) == 1:
            del table[name]
    table = table.dropna(axis="columns", how="all").fillna(units.MISSING)
    for name in (name for name in cells if name not in (*COLUMNS, "record")):  # the user's own
        table[name] = cells[name]
    return table.set_axis(frame.index)


def _row(cell: dict[str, Any], slowdown: float) -> dict[str, object]:
    kernel_s, low_s, high_s = (cell[f"kernel{end}_s"] for end in ("", "_low", "_high"))
    spread = None if low_s is None else max(kernel_s - low_s, high_s - kernel_s) / (kernel_s or 1)
    is_unranked = cell["status"] == "ok" and not cell["ranked"]

    def joules(name: str) -> str | None:
        return (
            None if cell[name] is None else f"{units.prefixed(cell[name], 'J', 3)}/{cell['unit']}"
        )

    return {
        **{name: cell[name] for name in ("origin", "workload", "backend", "device", "precision")},
        "n": units.size(int(cell["n"])),
        "params": _params(cell["params"]) or None,
        "tunables": _params(cell["tunables"]) or None,
        **{name: cell[name] for name in ("ranks", "threads", "protocol", "repeat")},
        "status": "unranked" if is_unranked else cell["status"],
        "winner": "yes" if cell["winner"] else None,
        "kernel time": kernel_s and units.seconds(kernel_s),
        "±95%": None if spread is None else units.percent(spread),
        "× fastest": None if pd.isna(slowdown) else units.ratio(slowdown),
        "total time": cell["total_s"] and units.seconds(cell["total_s"], 3),
        "GPU energy": joules("joules_per_unit"),
        "host energy": joules("host_joules_per_unit"),
        "of limit": cell["limit_share"] and units.percent(cell["limit_share"]),
    }


def _params(text: str) -> str:
    return ", ".join(f"{k}={param_text(v)}" for k, v in json.loads(text).items() if v is not None)


def _notes(cells: pd.DataFrame) -> list[str]:
    """Return each reason and warning once, with the rows that it is about."""
    rows_of: dict[str, list[str]] = {}
    for name in ("reason", "warnings", "energy_reason"):
        for row, backend, text in zip(cells.index, cells["backend"], cells[name], strict=True):
            if isinstance(text, str) and text:
                is_energy = name == "energy_reason"
                rows_of.setdefault(
                    f"energy: {text}" if is_energy else f"{backend}: {text}", []
                ).append(str(row))
    notes = [
        f"[{', '.join(rows[:MAX_NOTE_ROWS])}{', ...' * (len(rows) > MAX_NOTE_ROWS)}] {text}"
        for text, rows in rows_of.items()
    ]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"The columns reason and warnings have {len(notes) - MAX_NOTES} more."]
    records = list(cells["record"])
    unchecked = (
        r["backend"]
        for r in records
        if r.get("answer", {}).get("reference_backend") == r["backend"]
    )
    notes += [
        f"{name} is the reference: its answer is checked only against another run of its own."
        for name in dict.fromkeys(unchecked)
    ]
    if any(record.get("provenance", {}).get("shared_process") for record in records):
        notes.append(
            "The functions were measured in their caller's process, and not in fresh ones."
        )
    return [*notes, f"pd.DataFrame(...) shows all {len(cells.columns)} columns."]
