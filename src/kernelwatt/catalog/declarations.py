"""Find the backends in a folder by parsing its files, so that planning imports no GPU library."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, unknown
from kernelwatt.catalog import contents
from kernelwatt.names import identifier
from kernelwatt.runtimes import registry
from kernelwatt.shipped import PACKAGE

LITERAL_ATTRIBUTES = ("workload", "runtime", "note")
_OF_BACKEND = (*LITERAL_ATTRIBUTES, "nvcc_flags", "restrictions")
_RESERVED_NAMES = ("all", "cpu", "gpu")
"""In a study's `backends` and `max_n`, these words do not name a backend."""


class Attribute(NamedTuple):
    """A class attribute's text, and its file and line.

    For one of `LITERAL_ATTRIBUTES` the text is its value, and for any other its source code.
    """

    text: str
    place: str


class Declaration(NamedTuple):
    """What the source says about one subclass of `Backend`, including what it inherits."""

    path: Path
    name: str
    line: int
    attributes: dict[str, Attribute]
    has_run: bool
    uses_cpu_threads: bool
    ancestors: frozenset[tuple[Path, str]]
    """The file and the name of each class that it extends, directly or not."""

    @property
    def place(self) -> str:
        """The file and line of the class, for messages."""
        return f"{self.path}:{self.line}"

    def value(self, attribute: str, default: str) -> str:
        """Return the value of one of `LITERAL_ATTRIBUTES`."""
        return self.attributes[attribute].text if attribute in self.attributes else default


def backends_in(folder: Path) -> list[Declaration]:
    """Return the backend of each file that has one. Files that start with `_` are helpers.

    Raises:
        BadInput: A file has two backends, a syntax error, or a name or runtime that cannot be used.
    """
    paths = sorted(p for p in folder.glob("[!._]*.py") if p.is_file() and p.name != "problem.py")
    classes = {path: _backend_classes(path) for path in paths}
    extended_in_folder = {a for own in classes.values() for cls in own for a in cls.ancestors}
    backends = []
    for path, own in classes.items():
        extended_in_file = {ancestor for cls in own for ancestor in cls.ancestors}
        # A class that has `run` is a backend even if another file extends it.
        leaves = [
            cls
            for cls in own
            if (path, cls.name) not in (extended_in_file if cls.has_run else extended_in_folder)
        ]
        if leaves[1:]:
            advice = f"{leaves[1].name} needs a file of its own, whose name is the backend's"
            raise BadInput(f"{leaves[1].place}: a second backend in one file: {advice}")
        backends += leaves
    for backend in backends:
        _validate(backend)
    return backends


def _validate(backend: Declaration) -> None:
    stem = backend.path.stem
    if (
        not re.fullmatch(r"[A-Za-z0-9][\w-]*", stem, re.ASCII)
        or identifier(stem) in _RESERVED_NAMES
    ):
        advice = "rename the file with letters, digits and _, and not all, cpu or gpu"
        raise BadInput(f"{backend.place}: {stem!r} cannot name a backend: {advice}")
    stated = backend.attributes.get("runtime")
    if stated and stated.text not in (known := registry.by_runtime()):
        raise BadInput(f"{stated.place}: {unknown('runtime', stated.text, known)}")
    for platform in (
        registry.platforms().values() if backend.value("runtime", "host") == "host" else ()
    ):
        suffix = platform.source_suffix
        if suffix and platform.builds_for_plugins and backend.path.with_suffix(suffix).is_file():
            advice = f'it has a {suffix} file, so it needs runtime = "{platform.name}"'
            raise BadInput(f"{backend.place}: {advice}")


def _backend_classes(path: Path, importers: tuple[Path, ...] = ()) -> list[Declaration]:
    """Return the subclasses of `Backend` in a file.

    `importers` lists the files whose imports led here, so that a circular import ends the search.
    """
    if path in importers or not (tree := _syntax_tree(path)):
        return []
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    bases = {_last_name(base) for node in classes for base in node.bases}
    root = Declaration(path, "", 0, {}, False, False, frozenset())
    known = {"Backend": root}
    for name, alias, module in _imported_names(tree):
        if module.partition(".")[0] == PACKAGE.name and name == "Backend":
            known[alias] = root
        elif alias in (*bases, "*") and (source := _source_of(module, path)).is_file():
            for cls in _backend_classes(source, (*importers, path)):
                if name in (cls.name, "*"):
                    known[alias if name == cls.name else cls.name] = cls
    own, may_use_threads = [], b"cpu_threads" in contents.read(path)
    for node in classes:
        if parents := [known[name] for name in map(_last_name, node.bases) if name in known]:
            inherited = {k: v for parent in reversed(parents) for k, v in parent.attributes.items()}
            stated = dict(_attributes(node, path))
            if "tunables" in stated:  # its first values replace any that it would inherit
                inherited = {k: v for k, v in inherited.items() if k in _OF_BACKEND}
            known[node.name] = Declaration(
                path,
                node.name,
                node.lineno,
                inherited | stated,
                any(parent.has_run for parent in parents) or _defines_run(node),
                any(parent.uses_cpu_threads for parent in parents)
                or (may_use_threads and _uses_cpu_threads(node)),
                frozenset(a for p in parents for a in (*p.ancestors, (p.path, p.name))),
            )
            own.append(known[node.name])
    return own


def _source_of(module: str, importer: Path) -> Path:
    """Return the path where a module that `importer` takes base classes from would be.

    It is either among the shipped workloads or in the same folder as `importer`.
    """
    if module.startswith(f"{PACKAGE.name}.workloads."):
        return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    return importer.with_name(f"{module}.py")


def _syntax_tree(path: Path) -> ast.Module | None:
    try:
        return _parse(contents.read(path), path)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


@cache
def _parse(content: bytes, path: Path) -> ast.Module | None:
    """Parse a file. A syntax error counts only if the file looks as if it held a backend."""
    try:
        return ast.parse(content)
    except (SyntaxError, ValueError) as error:
        if b"class" not in content or not (b"Backend" in content or b"def run(self" in content):
            if content.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise BadInput(f"{path}:1: Python reads no UTF-16: save it as UTF-8") from None
            return None
        line, text = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise BadInput(f"{path}:{line}: {type(error).__name__}: {text}") from None


def _imported_names(tree: ast.Module) -> Iterator[tuple[str, str, str]]:
    """Yield (name, alias, module) for each import. The name is "*" for a whole module."""
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module:
            yield from ((a.name, a.asname or a.name, node.module) for a in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (("*", "*", alias.name) for alias in node.names)


def _last_name(base: ast.expr) -> str:
    """Return "Backend" for a base that is written as `Backend`, `kw.Backend` or `Backend[P]`."""
    base = base.value if isinstance(base, ast.Subscript) else base
    return getattr(base, "id", None) or getattr(base, "attr", "")


def _defines_run(node: ast.ClassDef) -> bool:
    return any(isinstance(item, ast.FunctionDef) and item.name == "run" for item in node.body)


def _uses_cpu_threads(node: ast.ClassDef) -> bool:
    used = (item for item in ast.walk(node) if isinstance(item, ast.Name | ast.Attribute))
    return any(_last_name(item) == "cpu_threads" for item in used)


def _attributes(node: ast.ClassDef, path: Path) -> Iterator[tuple[str, Attribute]]:
    for item in node.body:
        match item:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                place = f"{path}:{item.lineno}"
                if value is None:
                    continue
                if name not in LITERAL_ATTRIBUTES:
                    yield name, Attribute(ast.unparse(value), place)
                    continue
                if not (isinstance(value, ast.Constant) and isinstance(value.value, str)):
                    why = "it is read without importing the file"
                    raise BadInput(f"{place}: write {name} as plain text in quotes: {why}")
                yield name, Attribute(value.value, place)
