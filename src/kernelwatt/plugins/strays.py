"""Code that a cell ran, but that its record's name does not cover. An edit would go unseen."""

import sys
from collections.abc import Collection
from pathlib import Path

from kernelwatt.errors import PLUGINS_PACKAGE, BadInput


def refuse(followed: Collection[Path], first_path: list[str]) -> None:
    """`first_path` is Python's path before any plugin could add to it."""
    known = [Path(entry).resolve() for entry in first_path]
    added = [Path(entry).resolve() for entry in sys.path if entry not in first_path]
    added = [folder for folder in added if not any(map(folder.is_relative_to, known))]
    real = {path.resolve() for path in followed}
    for name, module in list(sys.modules.items()):
        is_own = name.startswith(f"{PLUGINS_PACKAGE}.")
        file = (is_own or added) and getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or (path := Path(file).resolve()) in real:
            continue
        is_installed = any(map(path.is_relative_to, known))
        if is_own or (not is_installed and any(map(path.is_relative_to, added))):
            raise BadInput(
                f"{file} is imported in a way that cannot be followed, so an edit to it would go"
                " unseen: import it plainly, from the plugin's folder, PYTHONPATH or a package"
            )
