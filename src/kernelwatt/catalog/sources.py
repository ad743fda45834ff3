"""Find all the files that a source file imports, includes or names, without running it."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.catalog import contents, folders, mentions, parse_cache, plugin_files
from kernelwatt.catalog.importer import is_plugin_module
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.catalog.plugin_files import PluginFiles
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.shipped import PACKAGE

HEADER, HEADER_SOURCE = "kernelwatt.cuh", "runtimes/cuda/interface.cuh"
"""The name by which a plugin's CUDA C includes kernelwatt's header, and that header's path."""

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?\s*#\s*include\s*"([^"\0]+)"', re.MULTILINE)
_LIBRARY_INCLUDE = re.compile(rb"^(?:\xef\xbb\xbf)?\s*#\s*include\s*<([\w./-]+)>", re.MULTILINE)
_CUDA_FILE = re.compile(r"[\w./-]+\.(cu|cuh|h|hpp)")
_ANY_FILE = re.compile(r"[^\0\n]{1,200}")

File = tuple[Path, Plugin | None]
"""A path, and the plugin that owns it or None if it is kernelwatt's."""


class Sources(NamedTuple):
    """The files that some code needs, and what they import from other libraries."""

    digests: dict[str, str]
    """The exact SHA-256 of each file, by its path inside the package or as `plugin:NAME/PATH`."""
    imports: frozenset[str]
    """The third-party modules that the files import, and the library headers that they include."""
    required: frozenset[str]
    """The `imports` that must be installed.

    A plugin's imports inside a function, an `if` or a `try` count as optional.
    """
    plugin_imports: frozenset[str]
    """The `imports` that are made by a plugin's Python files."""
    importable: frozenset[str]
    """The names of the plugins' files that may be imported, because what they need is tracked.

    That includes an extension that the plugin builds, but no file whose folder is merely named.
    """
    warnings: tuple[str, ...]


class _Dependencies(NamedTuple):
    files: list[File]
    imports: set[str]
    required: set[str]
    plugin_files: PluginFiles | None = None
    headers: tuple[str, ...] = ()
    """What a C file includes, as it is written between the quotes or the angle brackets."""


def follow(
    roots: Iterable[Path | File], only_plugins: bool = False, include_folders: Sequence[File] = ()
) -> Sources:
    """Return `roots` with every file that they use from this package and from their plugins.

    `only_plugins` leaves out the files of this package. Headers are also looked for in
    `include_folders`.
    """
    found: dict[str, tuple[File, str]] = {}
    imports, required, plugin_imports = set[str](), set[str](), set[str]()
    said, guessed = PluginFiles(), set[str]()
    waiting = [root if isinstance(root, tuple) else (root, None) for root in roots]
    # What is imported, included or named in full comes first. The rest may be unused, so what it
    # imports need not be installed.
    declared: list[File] = []
    guesses: list[File] = []
    is_certain, is_guess = True, False
    while waiting or declared or guesses:
        is_certain &= bool(waiting)
        is_guess |= not (waiting or declared)
        path, plugin = (waiting or declared or guesses).pop()
        path, name = _normalised(path, plugin)
        if name in found or (only_plugins and not plugin) or not os.path.isfile(path):  # noqa: PTH113
            continue
        if not (digest := contents.digest(path)):
            continue
        found[name] = (path, plugin), digest
        direct = _dependencies(path, plugin, digest)
        waiting += direct.files
        waiting += [
            (f / header, owner) for header in direct.headers for f, owner in include_folders
        ]
        imports |= direct.imports
        plugin_imports |= direct.imports if plugin and path.suffix == ".py" else set()
        required |= direct.required if is_certain else set()
        guessed |= {name} if is_guess else set()
        if own := direct.plugin_files:
            said.add(own)
            declared += [(file, plugin) for file in sorted(own.declared)]
            guesses += [(file, plugin) for file in sorted(own.guessed)]
    digests = {
        name: digest
        for name, ((path, plugin), digest) in sorted(found.items())
        if not (plugin and said.is_left_out(path, name in guessed))
    }
    importable = frozenset(
        name for name in found.keys() - guessed if name.startswith(PLUGIN_PREFIX)
    )
    modules = frozenset(imports), frozenset(required), frozenset(plugin_imports)
    return Sources(digests, *modules, importable, tuple(said.warnings))


def forget_folders() -> None:
    """Make the next `follow` look again at which files exist."""
    _tree.cache_clear()
    _plugin_dependencies.cache_clear()


@cache
def _normalised(path: Path, plugin: Plugin | None) -> tuple[Path, str]:
    """Return the normalised path and its name. Cached, as all backends share most files."""
    path = Path(os.path.normpath(path))
    return path, name_of(path, plugin)


def name_of(path: Path, plugin: Plugin | None) -> str:
    """Return a file's name in `Sources`. It omits the plugin's location, so a plugin can move."""
    inside = Path(os.path.relpath(path, plugin.folder if plugin else PACKAGE)).as_posix()
    return f"{PLUGIN_PREFIX}{plugin.name}/{inside}" if plugin else inside


def locate(name: str, plugins: Iterable[Plugin]) -> Path:
    """Return the path of the file that `name_of` gave this name."""
    return file_named(name, plugins)[0]


def file_named(name: str, plugins: Iterable[Plugin]) -> File:
    """Return the file that `name_of` gave this name."""
    if not name.startswith(PLUGIN_PREFIX):
        return PACKAGE / name, None
    owner, _, inside = name.removeprefix(PLUGIN_PREFIX).partition("/")
    return next((plugin.folder / inside, plugin) for plugin in plugins if plugin.name == owner)


def changed(digests: dict[str, str], plugins: tuple[Plugin, ...]) -> list[str]:
    """Return the names of the files that were changed or removed since `follow` read them."""
    return [
        name.removeprefix(PLUGIN_PREFIX)
        for name, expected in digests.items()
        if contents.digest(locate(name, plugins)) != expected
    ]


def _dependencies(path: Path, plugin: Plugin | None, content_digest: str) -> _Dependencies:
    """Return what one file needs. `content_digest` is a cache key: an edit misses the cache."""
    return (_plugin_dependencies if plugin else _shipped_dependencies)(path, plugin, content_digest)


def _read_dependencies(path: Path, plugin: Plugin | None, content_digest: str) -> _Dependencies:
    try:
        content = (
            contents.read(path) if path.suffix == ".py" or path.stat().st_size < 2**24 else b""
        )
    except OSError:  # it was removed just now
        content = b""
    if plugin and folders.is_build_file(path):
        own = plugin_files.find(mentions.in_build_file(content), path, plugin)
        return _Dependencies([], set(), set(), own)
    if path.suffix != ".py":
        libraries = {name.decode() for name in _LIBRARY_INCLUDE.findall(content)}
        headers = *libraries, *map(os.fsdecode, _INCLUDE.findall(content))
        return _Dependencies(_included(content, path, plugin), libraries, libraries, None, headers)
    if not plugin:
        return _of_shipped_python(content, path)
    if not (tree := _parsed(content)):
        return _Dependencies([], set(), set())  # the cells that import it will fail, and say why
    own_files = plugin_files.find(mentions.in_python(tree), path, plugin)
    direct = _Dependencies([], set(), set(), own_files)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            direct.files.extend(_named(node.value, path, plugin))
        for module in _imported(node, path, plugin):
            if (files := _files_of(module, plugin)) is not None:
                direct.files.extend(files)
                continue
            parts = module.split(".")  # `import jax.numpy` needs jax
            modules = {".".join(parts[: k + 1]) for k in range(len(parts))}
            direct.imports.update(modules)
            if node in tree.body:
                direct.required.update(modules)
    return direct


def _of_shipped_python(content: bytes, path: Path) -> _Dependencies:
    """Return what one of kernelwatt's files needs: its imports and the CUDA files it names."""

    def parse() -> list[list[str]]:
        nodes = list(ast.walk(tree)) if (tree := _parsed(content)) else []
        texts = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
        modules = [module for node in nodes for module in _imported(node, path, None)]
        return [list(filter(_CUDA_FILE.fullmatch, texts)), modules]

    named, modules = parse_cache.parsed(f"what {name_of(path, None)} needs", content, parse)
    found = {module: _shipped_files_of(module) for module in modules}
    files = [file for own in found.values() for file in own or ()]
    imports = {module for module, own in found.items() if own is None}
    return _Dependencies(
        [*((path.parent / name, None) for name in named), *files], imports, imports
    )


@cache
def _shipped_files_of(module: str) -> list[File] | None:
    files = _files_of(module, None)
    return files and [file for file in files if file[0].is_file()]


def _parsed(content: bytes) -> ast.Module | None:
    try:
        return ast.parse(content)
    except (SyntaxError, ValueError):
        return None


_shipped_dependencies, _plugin_dependencies = cache(_read_dependencies), cache(_read_dependencies)


def _included(content: bytes, path: Path, plugin: Plugin | None) -> list[File]:
    names = list(map(os.fsdecode, _INCLUDE.findall(content)))
    if not plugin:
        return [(path.parent / name, None) for name in names]
    names += map(os.fsdecode, _LIBRARY_INCLUDE.findall(content))
    own: list[File] = [(f / name, plugin) for name in names for f in {path.parent, plugin.folder}]
    return own + [(PACKAGE / HEADER_SOURCE, None)] * (HEADER in names)


def _named(text: str, path: Path, plugin: Plugin) -> list[File]:
    """Return the files that a plugin's string may refer to, as a path or in an `#include`."""
    included = _included(text.encode(errors="replace"), path, plugin) if "#" in text else []
    if not (_ANY_FILE.fullmatch(text) and text.strip("/") and text.isprintable()):
        return included
    # The string may be only the last part of `here / "data" / "table.txt"`, or a library's stem.
    name = text.lstrip("/")
    names = [name] * ("." in name.strip(".")) + [f"{name}.so", f"lib{name}.so"]
    below = [found for own in names for found in _tree(plugin).get(Path(own).name, [])]
    return included + [
        (found, plugin) for found in (path.parent / name, plugin.folder / name, *below)
    ]


@cache
def _tree(plugin: Plugin) -> dict[str, list[Path]]:
    """Return a plugin's files by name, without run outputs and Python environments."""
    found: dict[str, list[Path]] = {}
    for path in folders.walk(plugin.folder, with_builds=True):
        found.setdefault(path.name, []).append(path)
    return found


def _files_of(module: str, plugin: Plugin | None) -> list[File] | None:
    """Return the files that importing a module may run, or None for a third-party module."""
    if plugin and f"{module}.".startswith(f"{plugin.package}."):
        root, parts = plugin.folder, module.split(".")[2:]
    elif module.partition(".")[0] == PACKAGE.name:
        root, parts, plugin = PACKAGE, module.split(".")[1:], None
    else:
        return None
    # Leave out the top-level __init__.py. kernelwatt's holds the version number, which changes no
    # result.
    targets = [root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
    paths = [path for t in targets for path in (t.with_suffix(".py"), t / "__init__.py")]
    if plugin:  # compiled extensions
        paths += [path for t in targets for path in t.parent.glob(f"{t.name}.*so")]
    return [(path, plugin) for path in paths]


def _imported(node: ast.AST, path: Path, plugin: Plugin | None) -> Iterator[str]:
    """Yield every name that may be a module: `from a import b` gives both a and a.b."""

    def full(module: str) -> str:
        return (
            f"{plugin.package}.{module}"
            if plugin and is_plugin_module(module, path, plugin)
            else module
        )

    if isinstance(node, ast.Import):
        yield from (full(alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = full(node.module or "") if not node.level else ""
        if node.level:
            package, root = (plugin.package, plugin.folder) if plugin else (PACKAGE.name, PACKAGE)
            base = [package, *Path(os.path.relpath(path, root)).parts][: -node.level]
            module = ".".join([*base, *filter(None, [node.module])])
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names if alias.name != "*")
