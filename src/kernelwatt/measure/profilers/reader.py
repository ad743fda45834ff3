"""Read the output of any profiler. The format is recognised by the file's content."""

import tempfile
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers import (
    commands,
    executables,
    lines,
    ncu_csv,
    nsys_database,
    time_rows,
)
from kernelwatt.measure.profilers.summary import Row, summarise
from kernelwatt.records.profile import Summary
from kernelwatt.text import decode

_SIGNATURES = {b"NVIDIA Tegra Profiler Report": "nsys", b"NVR\0": "ncu"}
"""The first bytes of each profiler's native report."""
_EXPECTED = (
    "expected nsys's report, SQLite export or stats summaries, nvprof's summary, or ncu's CSV"
)


def read(path: Path) -> tuple[Summary, list[str]]:
    """Return the summary of a profiler's file, and notes for the user about what it covers.

    Raises:
        BadInput: The file is unreadable, damaged or not from a profiler. The message names the
            file.
    """
    notes: list[str] = []
    try:
        rows = _read_rows(path, notes)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (BadInput, UnicodeError) as error:
        raise BadInput(f"{path}: {error}") from None
    if not rows:
        raise BadInput(f"{path}: holds no times of CUDA kernels, copies or API calls")
    return summarise(rows), notes


def _read_rows(path: Path, notes: list[str]) -> list[Row]:
    with path.open("rb") as file:
        start = file.read(64)
        if start.startswith(b"SQLite format 3\0"):
            capture = nsys_database.read(path)
            if capture.has_graphs:
                notes.append(
                    "kernels inside CUDA graphs are missing: run nsys with --cuda-graph-trace=node"
                )
            return [event.row for event in capture.events]
        for signature, name in _SIGNATURES.items():
            if start.startswith(signature):
                return _native_rows(name, path, notes)
        text = decode(start + file.read())
    if not text.strip():
        raise BadInput("is empty")
    split = lines.split(text)
    found = [reader.read(split, notes) for reader in (time_rows, ncu_csv)]
    if None not in found:
        raise BadInput("holds the tables of two profilers, which would count twice: split it")
    if found == [None, None]:
        raise BadInput(f"holds no profiler's table that kernelwatt knows: {_EXPECTED}")
    return found[0] or found[1] or []


def _native_rows(name: str, path: Path, notes: list[str]) -> list[Row]:
    """Export a native report with the profiler that wrote it, and read the export."""
    if not (tool := executables.find(name)):
        raise BadInput(f"only {name} can open this, and {executables.skip_reason(name, 0)}")
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "export.sqlite")
        # The profiler expects its own file extension, whatever the user's file is called.
        link = Path(folder, f"report{commands.SUFFIXES[name]}")
        link.symlink_to(path.absolute())
        commands.export(name, tool.path, link, exported)
        return _read_rows(exported, notes)
