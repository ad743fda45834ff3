"""`kernelwatt solve --save`: put a checked answer's array into a file, or leave the file alone."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Problem
from kernelwatt.catalog import params
from kernelwatt.planning.cell import Cell


@contextmanager
def temporary_beside(path: Path, cell: Cell) -> Iterator[Path]:
    """Yield an empty file for the cell's array, which the caller may rename to `path`.

    Raises:
        BadInput: The workload has no array to save, or it cannot be saved at `path`.
    """
    if type(cell.problem)._array_to_save is Problem._array_to_save:
        raise BadInput(f"--save: {cell.workload.name} has no array to save, so leave it out")
    temporary = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if fault := _fault(path, cell.problem):
            raise BadInput(f"--save: {fault}")
        temporary.touch()
    except OSError as error:
        raise BadInput(f"--save: cannot write {path}: {error.strerror}") from None
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _fault(path: Path, problem: Problem) -> str:
    if path.is_dir():
        return f"{path} is a folder: name a file, such as {path / 'map.npy'}"
    if path.suffix.casefold() != ".npy":
        return f"the array is saved in NumPy's format, so {path.name} must end in .npy"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}: create it first"
    for name, source in params.paths(problem).items():
        if path.exists() and path.samefile(source):
            return f"{path} is the input {name}: choose another name"
    return ""
