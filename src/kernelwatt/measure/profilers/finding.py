"""Find a profiler, or say what to do about its absence."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

NAMES = ("nsys", "nvprof", "ncu")
INSTALL = {
    "nsys": "conda install -c conda-forge nsight-compute",
    "ncu": "conda install -c conda-forge nsight-compute",
    "nvprof": "conda install -c conda-forge cuda-nvprof",
}
NVPROF_ENDS = 80
"""The first architecture that nvprof does not support."""
SYSTEM_FOLDERS = (Path("/usr/local/cuda"), Path("/opt/nvidia"))
_INSIDE = (
    *("bin/{}", "{}", "host/target-linux-*/{}"),
    *("nsight-systems*/bin/{}", "nsight-systems*/*/bin/{}"),
    *("nsight-compute*/{}", "nsight-compute*/host/target-linux-*/{}"),
    *("nsight-compute/*/{}", "nsight-compute/*/host/target-linux-*/{}"),
)


class Tool(NamedTuple):
    path: str
    version: str


@cache
def find(name: str) -> Tool | None:
    """The first that states its version: the toolkit ships stubs for tools that it left out."""
    for path in _candidates(name):
        try:
            said = subprocess.run([path, "--version"], capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired):
            continue
        version = re.search(rb"[Vv]ersion (\d[\w.-]*)", said.stdout)
        if version and said.returncode == 0:
            return Tool(str(path.absolute()), version[1].decode())
    return None


def skip_reason(name: str, architecture: int) -> str:
    """Why the tool cannot profile a card of this architecture here, or ""."""
    if name == "nvprof" and architecture >= NVPROF_ENDS:
        return "nvprof does not support compute capability 8.0 and later: use nsys and ncu"
    if not find(name):
        return f"{name} is not installed: put it on PATH, or run `{INSTALL[name]}`"
    return ""


def _candidates(name: str) -> Iterator[Path]:
    if on_path := shutil.which(name):
        yield Path(on_path)
    variables = "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"
    roots = [Path(os.environ[variable]) for variable in variables if os.environ.get(variable)]
    for neighbour in filter(None, map(shutil.which, ("ncu", "nvcc"))):
        roots += Path(neighbour).resolve().parents[:2]
    for root in [*roots, Path(sys.prefix), *SYSTEM_FOLDERS]:
        for pattern in _INSIDE:
            yield from sorted(root.glob(pattern.format(name)), reverse=True)  # newest first
