"""`kernelwatt.report`: write a frame's bundle, tables and page into a folder."""

import json
import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.frame import records_in
from kernelwatt.analysis.groups import key_in_bundle
from kernelwatt.api.errors import BadInput, describe_disk_error
from kernelwatt.records import bundle
from kernelwatt.records.files import write_atomically
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import PLUGIN_PREFIX, Record
from kernelwatt.report.files import write_energy_tables
from kernelwatt.report.folder import GENERATED

PAGE, BUNDLE = "index.html", "records.jsonl"
WRITTEN = ".written.json"
"""Lists the files that the last report put in the generated folder. No others are deleted."""


def report(cells: pd.DataFrame | Iterable[pd.DataFrame], folder: str | os.PathLike[str]) -> Path:
    """Write the report of these cells, with their bundle and tables, as a study's run does.

    The folder gets index.html, records.jsonl, cells.csv, the energy tables, and the plots in
    generated/. They replace those of an earlier report, and other files are left alone.

    Args:
        cells: A frame from `bench` or `load`, a selection of its rows, several such frames joined
            by `pd.concat`, or a list of frames. Only the column `record` is read. The rows' energy
            records and their devices' ceilings are saved too.
        folder: Where to write. It is created if needed, and its name is the page's title.

    Returns:
        The path of index.html.

    Raises:
        BadInput: There are no cells, or the folder cannot be written to.

    Example:
        kw.report(cells[cells.n > 1e4], "reports/smooth")
    """
    records = records_in(cells)
    _warn_of_mixed_workloads(CELL.select(records))
    path = Path(folder).expanduser()
    try:
        if (path / PAGE).exists() and not (path / BUNDLE).exists():
            raise BadInput(f"{path / PAGE} is not a kernelwatt report: choose another folder")
        write_atomically(path / BUNDLE, bundle.dump(records))
        write_atomically(path / "cells.csv", cells_csv(records).encode())
        write_energy_tables(path, records)
        _write_page(path, records)
    except OSError as error:
        reason = describe_disk_error(error) or f"cannot write a report in {path}: {error.strerror}"
        raise BadInput(reason) from None
    return path / PAGE


def _write_page(folder: Path, records: list[Record]) -> None:
    import matplotlib.style  # slow to import

    from kernelwatt.report.page import page

    files: dict[str, bytes] = {}
    title = folder.resolve().name.encode(errors="replace").decode()
    with matplotlib.style.context("default"):  # and not the style of the user's own plots
        html = page(title, records, listings=_listings(CELL.select(records)), files=files)
    generated = folder / GENERATED
    with suppress(FileNotFoundError, ValueError):
        earlier = json.loads((generated / WRITTEN).read_text())
        for file in list(generated.glob("*/*")):
            if file.relative_to(generated).as_posix() in earlier:
                file.unlink()
    write_atomically(generated / WRITTEN, json.dumps(list(files)).encode())
    for name, content in files.items():
        write_atomically(generated / name, content)
    write_atomically(folder / PAGE, html.encode())


def _listings(cells: list[Record]) -> Listings:
    found = Listings(files_of={}, texts={})
    for cell in cells:
        if source := getattr(cell, "source", ""):
            name = f"{PLUGIN_PREFIX}{cell['workload']}/{cell['backend']}.py"
            found["files_of"].setdefault(cell["workload"], {})[cell["backend"]] = [name]
            found["texts"][name] = source
    return found


def _warn_of_mixed_workloads(cells: list[Record]) -> None:
    """Warn if joined frames share a workload's name, but hardly belong in one ranking."""
    for name, own in group_by(cells, lambda cell: cell["workload"]).items():
        code = (cell.get("provenance", {}).get("code", {}) for cell in own if "origin" not in cell)
        has_several_inputs = (
            len({digests.get(f"{PLUGIN_PREFIX}the inputs") for digests in code}) > 1
        )
        if has_several_inputs or len(set(map(key_in_bundle, own))) < len(own):
            what = "cells with different inputs" if has_several_inputs else "the same cell twice"
            fix = "to keep them apart, give each call of bench its own workload="
            warnings.warn(f"the workload {name!r} has {what}: {fix}", stacklevel=3)
