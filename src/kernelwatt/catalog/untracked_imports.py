"""Fail a cell that imported code which no hash covers.

An edit to such code would not make the cell stale.
"""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from kernelwatt.api.errors import PLUGINS_PACKAGE, BadInput
from kernelwatt.catalog import third_party


def check(
    tracked: Collection[Path],
    versions: Collection[str],
    initial_path: list[str],
    initial_modules: Collection[str],
) -> None:
    """Raise BadInput if this process has imported a module that no hash covers.

    Args:
        tracked: The files that the source hash covers.
        versions: The names of the packages that the environment hash covers.
        initial_path: `sys.path` before any plugin was imported.
        initial_modules: The names in `sys.modules` at that time.
    """
    known = [Path(entry).resolve() for entry in initial_path]
    added = [Path(entry).resolve() for entry in sys.path if entry not in initial_path]
    real = {path.resolve() for path in tracked}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if name in initial_modules or not isinstance(file, str) or _INSTALLED.search(file):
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
"""The names of kernelwatt's own modules. multiprocessing imports the main one as __mp_main__."""
_INSTALLED = re.compile(r"/(site|dist)-packages/")
_STANDARD = (
    Path(os.__file__).resolve().parent,
    Path(os.__file__).resolve().with_name("lib-dynload"),
)
