"""Choose the planner for a backend."""

from typing import Any

from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.programs.entries import ProgramBackend
from kernelwatt.planning.planner import Planner
from kernelwatt.planning.program_planner import ProgramPlanner
from kernelwatt.planning.python_planner import PythonPlanner


def planner_for(backend: BackendEntry) -> type[Planner[Any, Any]]:
    """Return the class that plans this backend's cells."""
    return ProgramPlanner if isinstance(backend, ProgramBackend) else PythonPlanner
