"""Read any profiler's output, telling its kind by its content."""

import tempfile
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers import commands, finding, lines, ncu_csv, nsys_database, time_rows
from kernelwatt.measure.profilers.summary import Row, summarise
from kernelwatt.records.profile import Summary
from kernelwatt.text import decode

_NATIVE = {b"NVIDIA Tegra Profiler Report": "nsys", b"NVR\0": "ncu"}
_EXPECTED = (
    "expected nsys's report, SQLite export or stats summaries, nvprof's summary, or ncu's CSV"
)


def read(path: Path) -> tuple[Summary, list[str]]:
    """The summary, and what its reader should know."""
    notes: list[str] = []
    try:
        rows = _rows(path, notes)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    if not rows:
        raise BadInput(f"{path}: holds no times of CUDA kernels, copies or API calls")
    return summarise(rows), notes


def _rows(path: Path, notes: list[str]) -> list[Row]:
    with path.open("rb") as file:
        start = file.read(64)
        if start.startswith(b"SQLite format 3\0"):
            capture = nsys_database.read(path)
            if capture.has_graphs:
                notes.append("kernels inside CUDA graphs are missing: --cuda-graph-trace=node")
            return [event.row for event in capture.events]
        for signature, name in _NATIVE.items():
            if start.startswith(signature):
                return _native(name, path, notes)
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


def _native(name: str, path: Path, notes: list[str]) -> list[Row]:
    if not (tool := finding.find(name)):
        raise BadInput(f"only {name} can open this, and {finding.skip_reason(name, 0)}")
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "export.sqlite")
        # Under the name that the tool expects, whatever the user's file is called.
        link = Path(folder, f"report{commands.SUFFIXES[name]}")
        link.symlink_to(path.absolute())
        commands.export(name, tool.path, link, exported)
        return _rows(exported, notes)
