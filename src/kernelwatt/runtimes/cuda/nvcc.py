"""Find nvcc, and the flags with which it builds a .cu file."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.tools import output_of

_REAL = {"f32": "float", "f64": "double", "u32": "unsigned", "bit": "bool"}


class Compiler(NamedTuple):
    path: str
    version: str
    host_version: str


class NoHostCompiler(NoCompiler):
    """There is an nvcc, but no C++ compiler for it to use."""


@cache
def find(architecture: int, newest_cuda: int) -> Compiler:
    """The first nvcc that builds for this card and whose code the driver runs."""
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


def flags(architecture: int, precision: str) -> list[str]:
    """Machine code and no PTX: a driver that is older than nvcc could not read its PTX."""
    return [
        "-O3",
        "-std=c++17",
        f"-gencode=arch=compute_{architecture},code=sm_{architecture}",
        f"-DREAL={_REAL[precision]}",
        "--shared",
        "-Xcompiler=-fPIC",
        *["-Wno-deprecated-gpu-targets"] * (architecture < 75),
    ]


def _candidates() -> Iterator[str]:
    wheels = [Path(folder, "nvidia", "cu13") for folder in sys.path if folder]
    chosen = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    for name in (
        *(str(root / "bin" / "nvcc") for root in wheels + chosen),
        "nvcc",
        "/usr/local/cuda/bin/nvcc",
    ):
        if path := shutil.which(name):
            yield str(Path(path).absolute())
