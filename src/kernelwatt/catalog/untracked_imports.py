"""Code that a cell ran, but that its record's name does not cover. An edit would go unseen."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from kernelwatt.api.errors import PLUGINS_PACKAGE, BadInput
from kernelwatt.catalog import third_party


def refuse(
    followed: Collection[Path],
    versions: Collection[str],
    first_path: list[str],
    first_modules: Collection[str],
) -> None:
    """The last two are Python's path and modules before any plugin was imported."""
    known = [Path(entry).resolve() for entry in first_path]
    added = [Path(entry).resolve() for entry in sys.path if entry not in first_path]
    real = {path.resolve() for path in followed}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if name in first_modules or not isinstance(file, str) or _INSTALLED.search(file):
            continue
        top, path = name.partition(".")[0], Path(file).resolve()
        if path in real or top in (*versions, *_OURS) or top in sys.stdlib_module_names:
            continue
        is_on_path = any(map(path.is_relative_to, known))
        if (
            top == PLUGINS_PACKAGE
            or (is_on_path and third_party.counts_by_content(top) and path.parent not in _STANDARD)
            or (not is_on_path and any(map(path.is_relative_to, added)))
        ):
            raise BadInput(
                f"{file} is imported in a way that cannot be followed, so an edit to it would go"
                " unseen: import it plainly, from the plugin's folder, PYTHONPATH or a package"
            )


_OURS = ("kernelwatt", "__mp_main__")
"""The second is what multiprocessing calls our main module."""
_INSTALLED = re.compile(r"/(site|dist)-packages/")
_STANDARD = (
    Path(os.__file__).resolve().parent,
    Path(os.__file__).resolve().with_name("lib-dynload"),
)
