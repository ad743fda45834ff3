"""results/studies: what each study that has run in this folder needs of results/."""

import json
import os
from pathlib import Path
from typing import TypedDict

from kernelwatt import shipped
from kernelwatt.execution.destination import Destination
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.plan import BUILDS
from kernelwatt.records.files import write_atomically
from kernelwatt.runtimes import devices

ROOT = Path("results", "studies")


class FilesInUse(TypedDict):
    records: list[str]
    """A profile has its record's name."""
    builds: list[str]
    """Each a whole name, or its start up to a `-` where only a job can tell the rest."""


class Note(TypedDict):
    """Of a study's last run on one kind of machine."""

    name: str
    files: list[str]
    overrides: str
    is_slurm: bool
    is_conda: bool
    needs: FilesInUse


def of(cells: list[Cell], names: list[str | None]) -> FilesInUse:
    """`names` are those of the cells' records, or None for a cell that is skipped."""
    builds = set()
    for cell in (cell for cell, name in zip(cells, names, strict=True) if name):
        if cell.device.is_away:
            builds.add(f"{cell.workload.name}-{cell.backend.name}-")
        else:
            build = identity.build_for(cell, BUILDS)
            builds.update([identity.cache_name(cell), *([build["name"]] if build else [])])
    return FilesInUse(records=list(filter(None, names)), builds=sorted(builds))


def remember(
    name: str, files: list[Path], overrides: str, destination: Destination, needs: FilesInUse
) -> None:
    """Machines that share a folder each keep their own note, and so does a run with --config."""
    is_slurm, is_conda = destination.is_slurm, destination.is_conda
    machine = [] if is_slurm else [d.name for d in (devices.host(), *devices.gpus())]
    note = Note(
        name=name,
        files=list(map(_portable, files)),
        overrides=overrides,
        is_slurm=is_slurm,
        is_conda=is_conda,
        needs=needs,
    )
    which = name, note["files"], bool(overrides), is_slurm, is_conda, machine
    path = ROOT / f"{identity.fingerprint(*which)}.json"
    write_atomically(path, json.dumps(note).encode())


def _portable(file: Path) -> str:
    """So that `study.find` still finds it after an upgrade, or once this folder has moved."""
    path = Path(os.path.normpath(file.absolute()))
    for name in (name for name, own in shipped.studies().items() if own == path):
        return name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
