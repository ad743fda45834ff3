"""`kernelwatt new`: create a plugin, or a study of a program, by copying an example."""

import shlex
import shutil
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from kernelwatt import shipped
from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog import folders
from kernelwatt.catalog.discovery import ceilings, workloads
from kernelwatt.catalog.packages import FRAMEWORKS
from kernelwatt.config import parsers
from kernelwatt.names import identifier

EXAMPLE = shipped.ROOT / "examples" / "cooling"
PROGRAM_EXAMPLE = shipped.ROOT / "examples" / "heat"
MAX_NAME_LENGTH = 60


def write_plugin(folder: Path, frameworks: list[str]) -> None:
    """Copy the example plugin into a new or empty folder, with backends for the given frameworks.

    Raises:
        BadInput: The folder's name cannot name a workload, the folder is in use or cannot be
            written, or a framework is unknown.
    """
    words = [word for listed in frameworks for word in listed.split(",")]
    wanted = {parsers.choice(word, "framework", FRAMEWORKS) for word in words}
    _copy(EXAMPLE, folder, without=set(FRAMEWORKS) - wanted)


def write_program(folder: Path) -> None:
    """Copy the example program and its study into a new or empty folder, or raise BadInput."""
    _copy(PROGRAM_EXAMPLE, folder)


def _copy(example: Path, folder: Path, without: Collection[str] = ()) -> None:
    """Copy an example's files, except those whose stem is in `without`, and rename its study."""
    name = identifier(folder.absolute().name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or name == "null":
        advice = f"write up to {MAX_NAME_LENGTH} Latin letters, digits and _"
        raise BadInput(f"{quote(str(folder))} cannot name a workload: {advice}")
    if name in (*workloads(), *ceilings(), *shipped.studies(), "results", "reports"):
        raise BadInput(f"kernelwatt uses the name {name} itself: choose another")
    files = [path for path in sorted(example.iterdir()) if path.is_file()]
    files = [p for p in files if identifier(p.stem) not in without and not folders.is_compiled(p)]
    study = folder / "study.yaml"
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} exists, and is left as it is: choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as undo:  # half a copy would stand in the way of a second try
            for path in files:
                undo.callback((folder / path.name).unlink, missing_ok=True)
                shutil.copyfile(path, folder / path.name)
            study.write_bytes(study.read_bytes().replace(example.name.encode(), name.encode()))
            undo.pop_all()
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
    print(f"Wrote {', '.join(path.name for path in files)} into {folder}/. To measure it:")
    argument = f"./{study}" if str(study).startswith("-") else str(study)  # not an option
    print(f"    kernelwatt run {shlex.quote(argument)}")
