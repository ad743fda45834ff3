"""Find a plugin's backends, and what they declare, by reading its files."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.plugin import Plugin

LITERALS = ("workload", "runtime", "note")


class Stated(NamedTuple):
    text: str
    place: str


class Declaration(NamedTuple):
    """A subclass of Backend, with what it inherits."""

    path: Path
    name: str
    line: int
    literals: dict[str, Stated]
    has_run: bool
    bases: frozenset[tuple[Path, str]]

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def backends_in(plugin: Plugin) -> list[Declaration]:
    """One for each file that has one. Any other file is a helper, or none of our business."""
    names = sorted(p for p in plugin.folder.glob("*.py") if p.name[0] not in "._" and p.is_file())
    classes = {path: _classes(path) for path in names if path.name != "problem.py"}
    bases = {base for own in classes.values() for found in own for base in found.bases}
    backends = []
    for path, own in classes.items():
        extended = {base for found in own for base in found.bases}
        leaves = [c for c in own if (path, c.name) not in (extended if c.has_run else bases)]
        if leaves[1:]:
            advice = f"{leaves[1].name} needs a file of its own, whose name is the backend's"
            raise BadInput(f"{leaves[1].place}: a second backend in one file: {advice}")
        backends += leaves
    return backends


def _classes(path: Path, importers: tuple[Path, ...] = ()) -> list[Declaration]:
    if path in importers or not (tree := _tree(path)):
        return []
    root = Declaration(path, "", 0, {}, False, frozenset())
    known = {"Backend": root}
    for name, alias, module in _imported(tree):
        if module.partition(".")[0] == "kernelwatt" and name == "Backend":
            known[alias] = root
        elif (beside := path.with_name(f"{module}.py")).is_file():
            for found in _classes(beside, (*importers, path)):
                if name in (found.name, "*"):
                    known[alias if name == found.name else found.name] = found
    own = []
    for node in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        if parents := [known[name] for name in map(_last_name, node.bases) if name in known]:
            inherited = {k: v for parent in reversed(parents) for k, v in parent.literals.items()}
            known[node.name] = Declaration(
                path,
                node.name,
                node.lineno,
                inherited | dict(_literals(node, path)),
                any(parent.has_run for parent in parents) or _defines_run(node),
                frozenset(b for p in parents for b in (*p.bases, (p.path, p.name))),
            )
            own.append(known[node.name])
    return own


@cache
def _parse(content: bytes, path: Path) -> ast.Module | None:
    try:
        return ast.parse(content)
    except (SyntaxError, ValueError) as error:
        if b"class" not in content or not (b"Backend" in content or b"def run(self" in content):
            if content.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise BadInput(f"{path}:1: Python reads no UTF-16: save it as UTF-8") from None
            return None
        line, text = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise BadInput(f"{path}:{line}: {type(error).__name__}: {text}") from None


def _tree(path: Path) -> ast.Module | None:
    try:
        return _parse(path.read_bytes(), path)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def _imported(tree: ast.Module) -> Iterator[tuple[str, str, str]]:
    """Each name, what it is called here, and its module. A whole module's name is "*"."""
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module:
            yield from ((a.name, a.asname or a.name, node.module) for a in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (("*", "*", alias.name) for alias in node.names)


def _last_name(base: ast.expr) -> str:
    base = base.value if isinstance(base, ast.Subscript) else base
    return getattr(base, "id", None) or getattr(base, "attr", "")


def _defines_run(node: ast.ClassDef) -> bool:
    return any(isinstance(item, ast.FunctionDef) and item.name == "run" for item in node.body)


def _literals(node: ast.ClassDef, path: Path) -> Iterator[tuple[str, Stated]]:
    for item in node.body:
        match item:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                place = f"{path}:{item.lineno}"
                if name not in LITERALS or value is None:
                    continue
                if not (isinstance(value, ast.Constant) and isinstance(value.value, str)):
                    why = "it is read without importing the file"
                    raise BadInput(f"{place}: write {name} as plain text in quotes: {why}")
                yield name, Stated(value.value, place)
