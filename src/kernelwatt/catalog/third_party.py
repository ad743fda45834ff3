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

_CODE = (".py", ".so", ".cu", ".cuh", ".cl", ".h", ".hpp")


def versions(modules: Iterable[str]) -> dict[str, str]:
    """Return the version of each package behind these modules, by the package's name."""
    found: dict[str, str] = {}
    waiting, seen = list(modules), {"kernelwatt", *sys.stdlib_module_names}
    while waiting:
        if (top := waiting.pop().partition(".")[0]) not in seen and top.isidentifier():
            seen.add(top)
            own, imports = _identify(top)
            found |= own
            waiting += imports
    return dict(sorted(found.items()))


def counts_by_content(top: str) -> bool:
    """Return whether a top-level module is identified by its files and not by a version."""
    return _identify(top)[0].get(top, "").startswith("content ")


@cache
def _identify(top: str) -> tuple[dict[str, str], list[str]]:
    """Return a top-level module's versions and, if its files identify it, what it imports."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return {}, []
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    owners = [metadata.distribution(name) for name in _distributions().get(top, [])]
    owners = [owner for owner in owners if _is_release(owner)]
    if any(Path(str(o.locate_file(""))) in place.parents for o in owners for place in places):
        return {owner.name.casefold(): owner.version for owner in owners}, []
    files = [f for p in places for f in ([p] if p.is_file() else sorted(p.rglob("*")))]
    code = {file: file.read_bytes() for file in files if file.suffix in _CODE and file.is_file()}
    digest = hashlib.sha256(b"\0".join(code.values())).hexdigest()[:12]
    imports = [m for file, text in code.items() if file.suffix == ".py" for m in _imports(text)]
    return {top: f"content {digest}"}, imports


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


_distributions = cache(metadata.packages_distributions)
