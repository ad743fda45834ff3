"""Find the executable of a profiler, or say how to install it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.records.kinds import PROFILE

NAMES = PROFILE.protocols
INSTALL = {
    "nsys": "conda install -c conda-forge nsight-compute",
    "ncu": "conda install -c conda-forge nsight-compute",
    "nvprof": "conda install -c conda-forge cuda-nvprof",
}
NVPROF_UNSUPPORTED_FROM = 80
"""The first GPU architecture that nvprof does not support: compute capability 8.0."""
SYSTEM_FOLDERS = (Path("/usr/local/cuda"), Path("/opt/nvidia"))
# Where an executable can be below an installation's root. {} stands for its name.
_PATH_PATTERNS = (
    *("bin/{}", "{}", "host/target-linux-*/{}"),
    *("nsight-systems*/bin/{}", "nsight-systems*/*/bin/{}"),
    *("nsight-compute*/{}", "nsight-compute*/host/target-linux-*/{}"),
    *("nsight-compute/*/{}", "nsight-compute/*/host/target-linux-*/{}"),
)


class Tool(NamedTuple):
    """An installed profiler."""

    path: str
    version: str


@cache
def find(name: str) -> Tool | None:
    """Return the first executable of this profiler that prints its version, or None.

    It is not enough that the file exists: the CUDA toolkit ships stubs for the tools that it leaves
    out.
    """
    for path in _candidates(name):
        try:
            process = subprocess.run(
                [path, "--version"], capture_output=True, text=True, errors="replace", timeout=30
            )
        except (OSError, subprocess.TimeoutExpired):
            continue
        version = re.search(r"[Vv]ersion (\d[\w.-]*)", process.stdout)
        if version and process.returncode == 0:
            return Tool(str(path.absolute()), version[1])
    return None


def skip_reason(name: str, architecture: int) -> str:
    """Return why the profiler cannot run here on a GPU architecture (90 for sm_90), or ""."""
    if name == "nvprof" and architecture >= NVPROF_UNSUPPORTED_FROM:
        return "nvprof does not support compute capability 8.0 and later: use nsys and ncu"
    if not find(name):
        return f"{name} is not installed: put it on PATH, or run `{INSTALL[name]}`"
    return ""


def _candidates(name: str) -> Iterator[Path]:
    """Yield possible executables: on PATH, then in the CUDA, conda and Nsight folders."""
    if on_path := shutil.which(name):
        yield Path(on_path)
    variables = "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"
    roots = [Path(os.environ[variable]) for variable in variables if os.environ.get(variable)]
    for other_tool in filter(None, map(shutil.which, ("ncu", "nvcc"))):
        roots += Path(other_tool).resolve().parents[:2]
    for root in [*roots, Path(sys.prefix), *SYSTEM_FOLDERS]:
        for pattern in _PATH_PATTERNS:
            yield from sorted(root.glob(pattern.format(name)), reverse=True)  # newest first
