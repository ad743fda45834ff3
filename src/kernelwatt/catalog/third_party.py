"""Find the versions of the third-party packages that a plugin imports.

A package whose code can change under one version number, such as an editable install, is
identified by a hash of its files instead.
"""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, TypedDict

from kernelwatt.catalog import parse_cache

_CODE = (".py", ".so", ".cu", ".cuh", ".cl", ".h", ".hpp")


class Editable(TypedDict):
    """A package that is identified by its files."""

    version: str
    places: list[str]
    """Its folders, or its only file."""
    ctime_ns: int
    """When the newest of its files was written."""


class _Identity(NamedTuple):
    versions: dict[str, str]
    places: list[Path]
    imports: list[str]
    ctime_ns: int = 0


def versions(modules: Iterable[str]) -> dict[str, str]:
    """Return the version of each package behind these modules, by the package's name."""
    found = {name: v for top in _reached(modules) for name, v in _identify(top).versions.items()}
    return dict(sorted(found.items()))


def editable(modules: Iterable[str]) -> dict[str, Editable]:
    """Return the packages behind these modules that are identified by their files, by name."""
    return {
        top: Editable(
            version=found.versions[top],
            places=list(map(str, found.places)),
            ctime_ns=found.ctime_ns,
        )
        for top in sorted(_reached(modules))
        if (found := _identify(top)).places
    }


def code_files(places: Iterable[Path]) -> list[Path]:
    """Return the files that identify an editable package."""
    files = [f for p in places for f in ([p] if p.is_file() else sorted(p.rglob("*")))]
    return [file for file in files if file.suffix in _CODE and file.is_file()]


def is_unchanged(package: Editable) -> bool:
    """Return whether a package still has the same files. It may have more, such as its builds."""
    with suppress(OSError):
        files = code_files(map(Path, package["places"]))
        earlier = [file for file in files if file.stat().st_ctime_ns <= package["ctime_ns"]]
        versions = (_content_version(map(Path.read_bytes, own)) for own in (files, earlier))
        return package["version"] in versions
    return False


def _content_version(texts: Iterable[bytes]) -> str:
    digest = hashlib.sha256(b"\0".join(texts)).hexdigest()[:12]
    return f"content {digest}"


def _reached(modules: Iterable[str]) -> set[str]:
    """Return the top-level modules of `modules`, and of what the editable ones import."""
    waiting, found, ignored = list(modules), set(), {"kernelwatt", *sys.stdlib_module_names}
    while waiting:
        top = waiting.pop().partition(".")[0]
        if top.isidentifier() and top not in ignored and top not in found:
            found.add(top)
            waiting += _identify(top).imports
    return found


def counts_by_content(top: str) -> bool:
    """Return whether a top-level module is identified by its files and not by a version."""
    return _identify(top).versions.get(top, "").startswith("content ")


@cache
def _identify(top: str) -> _Identity:
    """Return a top-level module's versions and, if it is editable, its places and imports."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return _Identity({}, [], [])
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    owners = [metadata.distribution(name) for name in _distributions().get(top, [])]
    owners = [owner for owner in owners if _is_release(owner)]
    if any(Path(str(o.locate_file(""))) in place.parents for o in owners for place in places):
        return _Identity({owner.name.casefold(): owner.version for owner in owners}, [], [])
    code = {file: file.read_bytes() for file in code_files(places)}
    imports = [m for file, text in code.items() if file.suffix == ".py" for m in _imports(text)]
    places = places if code else []  # such as a built-in module
    ctime_ns = max((file.stat().st_ctime_ns for file in code), default=0)
    return _Identity({top: _content_version(code.values())}, places, imports, ctime_ns)


def _is_release(owner: metadata.Distribution) -> bool:
    """Return whether a package was installed from an index, not from a folder or a repository."""
    home = Path(str(owner.locate_file(""))).name
    installer, origin = (owner.read_text(name) or "" for name in ("INSTALLER", "direct_url.json"))
    is_direct = "conda" not in installer and ("dir_info" in origin or "vcs_info" in origin)
    return not is_direct and (bool(installer) or home in ("site-packages", "dist-packages"))


def _imports(source: bytes) -> list[str]:
    found: list[str] = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.append(node.module)
    return found


@cache
def _distributions() -> dict[str, list[str]]:
    """Return the distributions behind each top-level module. Finding them reads all file lists."""
    installed = (info for folder in sys.path for info in Path(folder).glob("*.*-info"))
    state = [(str(info), info.stat().st_mtime_ns) for info in installed if info.exists()]
    return parse_cache.parsed(
        "distributions", ascii(state).encode(), lambda: dict(metadata.packages_distributions())
    )
