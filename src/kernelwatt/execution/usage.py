"""Note in results/studies which records and builds each study uses, so that `clean` keeps them."""

import json
import os
from pathlib import Path
from typing import TypedDict

from kernelwatt import shipped
from kernelwatt.execution.destination import Destination
from kernelwatt.planning import identity, searches
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.records import store
from kernelwatt.records.files import write_atomically
from kernelwatt.runtimes import devices

ROOT = Path("results", "studies")


class FilesInUse(TypedDict):
    """The names of the records and builds that one study uses."""

    records: list[str]
    """A profiler's native report has the name of its record."""
    builds: list[str]
    """A name that ends in `-` is a prefix. It is used for Slurm and conda jobs.

    The rest of such a build's name is a hash that the planner cannot compute.
    """


class Note(TypedDict):
    """What a study's last run on one kind of machine used, and how to plan it again."""

    name: str
    files: list[str]
    overrides: str
    is_slurm: bool
    is_conda: bool
    needs: FilesInUse


def files_of(cells: list[Cell], names: list[str | None]) -> FilesInUse:
    """Return the files that these cells use. `names` has each one's record name, or None."""
    builds = {check["name"] for cell in cells if (check := cell.planner.compile_check())}
    records = list(filter(None, names))
    for cell, name in zip(cells, names, strict=True):
        if name:
            builds.update(cell.planner.builds_in_use())
        if name and cell.search:
            found = searches.finalists(store.load_if_valid(name), identity.blank_templates(cell))
            records += (finalist for finalist, _ in found)
    return FilesInUse(records=records, builds=sorted(builds))


def remember(
    name: str, files: list[Path], overrides: str, destination: Destination, needs: FilesInUse
) -> None:
    """Write a study's `Note` to results/studies.

    Each kind of machine that shares the folder gets a separate note, and so do runs with
    `--config`.
    """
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
    path = ROOT / f"{fingerprint(*which)}.json"
    write_atomically(path, json.dumps(note).encode())


def _portable(file: Path) -> str:
    """Return a name by which a study is still found after an upgrade or a move of this folder."""
    path = Path(os.path.normpath(file.absolute()))
    for name in (name for name, own in shipped.studies().items() if own == path):
        return name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
