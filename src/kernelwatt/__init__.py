"""Checked, repeatable benchmarks of NumPy, Numba, CuPy, CUDA C, OpenCL and MPI.

The names in `__all__` are public, and all modules are internal. Each name is imported on first
use, because most of kernelwatt's own processes need none of them.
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
    from kernelwatt.api.backend import Backend
    from kernelwatt.api.errors import BadInput
    from kernelwatt.api.estimates import Estimate, agrees_with
    from kernelwatt.api.problem import (
        Demand,
        MonteCarlo,
        Problem,
        Verdict,
        choice_parameter,
        file_parameter,
        parameter,
    )
    from kernelwatt.api.tolerances import close_to, exactly
else:
    # Every other public name is in api.problem.
    _MODULES = {
        "Backend": "api.backend",
        "BadInput": "api.errors",
        "Estimate": "api.estimates",
        "agrees_with": "api.estimates",
        "close_to": "api.tolerances",
        "exactly": "api.tolerances",
        "load": "analysis.frame",
    }

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'kernelwatt' has no attribute {name!r}")
        return getattr(import_module(f"kernelwatt.{_MODULES.get(name, 'api.problem')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
