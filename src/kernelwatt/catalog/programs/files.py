"""Find the files that a program's `sources` name, without what an earlier build or run left."""

import fnmatch
import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog import contents, folders
from kernelwatt.catalog.programs import makefiles
from kernelwatt.catalog.programs.definition import SourceFiles

MAX_FILES = 50_000

_KEPT_HIDDEN_FOLDERS = (".cargo", ".mvn")
_GENERATED_FOLDERS = ("__pycache__", "CMakeFiles")
# A folder that holds one of these is a Python environment, or the output of a build tool.
_MARKERS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG", ".ninja_log")
_TEMPORARY = re.compile(
    r".*(~|\.(sw[a-p]|pyc|gch|pch))|\.?#.*|\.DS_Store|\.nfs\w+|nohup\.out|slurm-\d+\.out"
    r"|CMakeCache\.txt"
)
# ELF, static libraries, Mach-O and Java classes.
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_GZIP = b"\x1f\x8b"
_KEY = re.compile(rb"""\b(\w+)["']?\s*:""")
_STUDY_KEYS = ({b"programs", b"backends"}, {b"experiments", b"workload"}, {b"extends", b"name"})
"""A YAML file with both keys of one of these pairs is a study."""


def matching(item: str, folder: Path) -> list[Path]:
    """Return the files and folders that one item of a list names, or raise BadInput."""
    if Path(item).is_absolute() or item.startswith("~"):
        advice = "name one folder, or list paths that are relative to the study's folder"
        cause = "is an absolute path" if os.path.exists(item) or "*" in item else "was not found"  # noqa: PTH110
        raise BadInput(f"{quote(item)} {cause}: {advice}")
    if os.path.exists(folder / item):  # noqa: PTH110
        found = [folder / item, *walk(folder / item)]
    else:
        names = glob.glob(item, root_dir=folder, recursive=True)  # noqa: PTH207
        found = [folder / name for name in names if not _is_in_output(name, item, folder)]
        found += [inner for path in found if "**" not in item for inner in walk(path)]
    if not found:
        raise BadInput(f"nothing in {folder} matches {quote(item)}")
    return found


def walk(top: Path) -> Iterator[Path]:
    """Yield the files and folders below a folder, or raise BadInput if there are too many."""
    count = 0
    for parent, subfolders, files in os.walk(top, followlinks=True):
        paths = [Path(parent, name) for name in subfolders]
        subfolders[:] = [p.name for p in paths if not (_is_output(p) or _leads_back(p, top))]
        if (count := count + len(files)) > MAX_FILES:
            raise BadInput(f"{top} holds over {MAX_FILES:,} files: list those that are needed")
        yield from (Path(parent, name) for name in (*subfolders, *files))


def describe(
    folder: Path,
    paths: Iterable[Path],
    *,
    label: str = "",
    listed: Collection[str] = (),
    commands: str = "",
    is_built: bool = False,
) -> SourceFiles:
    """Hash the paths that are sources, or raise BadInput if one cannot be read.

    Args:
        folder: The absolute path that the names are relative to.
        paths: The files and folders that were found.
        label: See `SourceFiles`.
        listed: The items of the study's list. A file that is named there in full is always kept,
            and an item that starts with `!` leaves out what it matches.
        commands: The text of the backend's commands. A log or a study that they name is an input.
        is_built: Whether there is a build. Anything that it would make is then left out, so that
            the build cannot take an old file for up to date.
    """
    excluded = [os.path.normpath(item[1:] or ".") for item in listed if item.startswith("!")]
    names = sorted({os.path.relpath(path, folder) for path in paths} - {"."})
    names = [name for name in names if not any(_matches(name, item) for item in excluded)]
    kept = set(map(os.path.normpath, listed))
    targets = _make_targets(folder, names) if is_built else set()
    found = SourceFiles(
        folder=str(folder), label=label, digests={}, executables=[], subfolders=[], left_out=[]
    )
    for name in names:
        path = folder / name
        if path.is_dir():
            found["subfolders"].append(name)
            continue
        if not path.is_file():  # a broken link, or a pipe
            continue
        is_product = is_built and (name in targets or _is_compiled(path))
        # Beside the study, a log is most likely the output of a run. Elsewhere it may be data.
        is_beside_study = path.parent == Path.cwd() or not (label or "/" in name)
        is_litter = _is_litter(path) or (path.suffix == ".log" and is_beside_study)
        is_wanted = name in kept or (path.suffix == ".log" and "*.log" in kept)
        if not is_wanted and (is_product or (is_litter and path.name not in commands)):
            found["left_out"] += [name] * is_product
            continue
        if not (digest := contents.digest(path)):
            raise BadInput(f"{path} cannot be read: change its permissions, or leave it out")
        found["digests"][name] = digest
        if path.stat().st_mode & 0o100:
            found["executables"].append(name)
    if not found["digests"]:
        compiled = " With a build, compiled files are left out." * is_built
        raise BadInput(f"there is no source file in it.{compiled}")
    return found


def hint_for(word: str, home: Path, sources: SourceFiles | None) -> str:
    """Return advice if a command's word names a file that the copy lacks or has elsewhere, or "".

    `home` is the study's folder, from which people tend to write their commands.
    """
    name, copied = os.path.normpath(word), sources["digests"] if sources else {}
    if name in copied or os.path.isabs(name) or not Path(name).suffix:  # noqa: PTH117
        return ""
    if moved := [own for own in copied if Path(own).name == Path(name).name]:
        return f"write {quote(moved[0])}"
    is_input = os.path.isfile(home / name) and not _is_compiled(home / name)  # noqa: PTH113
    return "if it is an input, add it to 'sources'" * is_input


def is_outside_code(word: str) -> bool:
    """Return whether a word is the absolute path of a source file, or of a folder to build."""
    paths = (word, *(f"{word}/{name}" for name in folders.MAKEFILES))
    existing = filter(os.path.isfile, paths)
    return word.startswith("/") and any(folders.is_code(Path(path)) for path in existing)


def text_of(path: Path) -> str:
    """Return the start of a file that may be a script or a makefile, or "" if it is unreadable."""
    return _start(path, 2**20).decode(errors="replace")


def _start(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""


def _is_compiled(path: Path) -> bool:
    is_fortran_module = path.suffix in (".mod", ".smod")
    return _start(path, 8).startswith(_GZIP if is_fortran_module else _COMPILED)


def _is_litter(path: Path) -> bool:
    """Return whether a file is a temporary one or a study, whose edits must not count."""
    if path.suffix in (".yaml", ".yml"):
        # Without its zero bytes, UTF-16 reads like ASCII.
        text = _start(path, 2**16).replace(b"\0", b"")
        return any(map(set(_KEY.findall(text)).issuperset, _STUDY_KEYS))
    return bool(_TEMPORARY.fullmatch(path.name))


def _make_targets(folder: Path, names: list[str]) -> set[str]:
    """Return the names of the files for which a makefile has a recipe of their own."""
    targets: set[str] = set()
    for makefile in (Path(name) for name in names if Path(name).name in folders.MAKEFILES):
        made = makefiles.targets(text_of(folder / makefile))
        targets.update(os.path.normpath(makefile.parent / word) for word in made)
    return targets


def _matches(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(name, f"{pattern}/*")


def _is_output(folder: Path) -> bool:
    """Return whether a folder is hidden, or was written by kernelwatt or by a build tool."""
    if folder.name in ("results", "reports"):
        return folder.parent.resolve() == Path.cwd() or (folder.parent / "results/runs").is_dir()
    if folder.name.startswith("."):
        return folder.name not in _KEPT_HIDDEN_FOLDERS
    markers = (folder / name for name in _MARKERS)
    return folder.name in _GENERATED_FOLDERS or any(map(os.path.exists, markers))


def _is_in_output(name: str, pattern: str, folder: Path) -> bool:
    """Return whether a glob's wildcards have led into a folder that `walk` leaves out."""
    steps = (s for s in (Path(name), *Path(name).parents[:-1]) if s.name not in Path(pattern).parts)
    return any((folder / step).is_dir() and _is_output(folder / step) for step in steps)


def _leads_back(folder: Path, top: Path) -> bool:
    """Return whether a symbolic link leads to a folder from which it would be reached again."""
    inside = (parent for parent in folder.parents if parent.is_relative_to(top))
    return folder.is_symlink() and any(p.resolve().is_relative_to(folder.resolve()) for p in inside)
