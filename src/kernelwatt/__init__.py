"""Checked, repeatable benchmarks of numerical stacks.

The names in `__all__` are public, and the modules are internal. Each name is imported when it is
first used, since most of kernelwatt's own processes need none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Backend",
    "BadInput",
    "Demand",
    "Estimate",
    "MonteCarlo",
    "Problem",
    "Verdict",
    "agrees_with",
    "choice_parameter",
    "close_to",
    "exactly",
    "file_parameter",
    "load",
    "parameter",
]

if TYPE_CHECKING:
    from kernelwatt.analysis.frame import load
    from kernelwatt.interface import (
        Backend,
        BadInput,
        Demand,
        Estimate,
        MonteCarlo,
        Problem,
        Verdict,
        agrees_with,
        choice_parameter,
        close_to,
        exactly,
        file_parameter,
        parameter,
    )
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'kernelwatt' has no attribute {name!r}")
        home = "analysis.frame" if name == "load" else "interface"
        return getattr(import_module(f"kernelwatt.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
