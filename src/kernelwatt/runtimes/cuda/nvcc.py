"""Find nvcc, and choose the flags with which it builds a .cu file."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.tools import output_of

_REAL = {"f32": "float", "f64": "double", "u32": "unsigned", "bit": "bool"}
_REAL |= {"f16": "__half", "bf16": "__nv_bfloat16"}
_HEADERS = {"f16": "cuda_fp16.h", "bf16": "cuda_bf16.h"}
"""The header that declares a precision's type."""


class Compiler(NamedTuple):
    """An installed nvcc, with its version and that of its host C++ compiler."""

    path: str
    version: str
    host_version: str


class NoHostCompiler(NoCompiler):
    """nvcc is installed, but the C++ compiler that it needs is not."""


@cache
def find(architecture: int, newest_cuda: int) -> Compiler:
    """Return the first nvcc that can build for the GPU, and whose code the driver can run.

    Args:
        architecture: The GPU's architecture, such as 90 for sm_90.
        newest_cuda: The newest major version of CUDA that can be used, such as 13.

    Raises:
        NoCompiler: There is no such nvcc, or it has no host compiler.
    """
    for path in _candidates():
        version = re.search(r"V((\d+)\.\d+\.\d+)", output_of(path, "--version"))
        targets = output_of(path, "--list-gpu-code").split()
        if version and int(version[2]) <= newest_cuda and f"sm_{architecture}" in targets:
            host = output_of(
                os.environ.get("NVCC_CCBIN", "g++"), "-dumpfullversion", "-dumpversion"
            )
            if not host:
                raise NoHostCompiler("nvcc needs g++, which is not installed")
            return Compiler(path, version[1], host)
    raise NoCompiler(f"found no nvcc of CUDA {newest_cuda} or older for sm_{architecture}")


def flags(architecture: int, precision: str, own: Sequence[str] = ()) -> list[str]:
    """Return the flags that build a shared library for one GPU architecture and precision.

    The library holds machine code and no PTX, which a driver older than nvcc could not read. The
    backend's `own` flags come last, and may replace the optimisation, standard and architecture.
    """
    replaceable = {
        "-O3": r"-O\d?$|--optimize",
        "-std=c++17": r"--?std",
        f"-gencode=arch=compute_{architecture},code=sm_{architecture}": (
            r"-arch\b|-gencode|--gpu-architecture|--generate-code"
        ),
    }
    return [
        *(
            flag
            for flag, others in replaceable.items()
            if not any(re.match(others, w) for w in own)
        ),
        f"-DREAL={_REAL[precision]}",
        *([f"--pre-include={_HEADERS[precision]}"] if precision in _HEADERS else []),
        "--shared",
        "-Xcompiler=-fPIC",
        *(["-Wno-deprecated-gpu-targets"] if architecture < 75 else []),
        *own,
    ]


def _candidates() -> Iterator[str]:
    """Yield each nvcc: from pip's wheels, CUDA_HOME, CUDA_PATH, PATH and /usr/local/cuda."""
    wheels = [Path(folder, "nvidia", "cu13") for folder in sys.path if folder]
    chosen = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    for name in (
        *(str(root / "bin" / "nvcc") for root in wheels + chosen),
        "nvcc",
        "/usr/local/cuda/bin/nvcc",
    ):
        if path := shutil.which(name):
            yield str(Path(path).absolute())
