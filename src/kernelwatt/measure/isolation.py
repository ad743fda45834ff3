"""Keep one variant of a plugin from passing its compiled code to another in the same process.

A backend may put a tunable into a global variable, which `numba.njit` freezes at its first call.
So each variant needs its own import of the plugin, and its own folder for Numba's cache.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from kernelwatt.api.errors import PLUGINS_PACKAGE


def forget_plugins(problem_module: str, cache: Path) -> dict[str, ModuleType]:
    """Make the plugins' modules load again, except the problem's, and return the present ones."""
    forgotten = {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if name.startswith(f"{PLUGINS_PACKAGE}.") and name != problem_module
        if not str(vars(module).get("__file__")).endswith(".so")  # it cannot be loaded twice
    }
    os.environ["NUMBA_CACHE_DIR"] = str(cache.absolute())
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()
    return forgotten


@contextmanager
def separate_import(problem_module: str, cache: Path) -> Iterator[None]:
    """Let the code inside import the plugins anew. Their present modules are back afterwards."""
    own_cache = Path(os.environ.get("NUMBA_CACHE_DIR", cache))
    own_modules = forget_plugins(problem_module, cache)
    try:
        yield
    finally:
        forget_plugins(problem_module, own_cache)
        sys.modules.update(own_modules)
