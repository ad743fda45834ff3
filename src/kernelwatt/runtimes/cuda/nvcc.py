"""Find nvcc, and build a .cu file into a shared library."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

_REAL = {"f32": "float", "f64": "double", "u32": "unsigned"}
_HIDDEN_FLAGS = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")  # a record states all its flags


class Compiler(NamedTuple):
    path: str
    version: str
    host_version: str


class NoCompiler(Exception):
    """Says what is missing."""


class NoHostCompiler(NoCompiler):
    """There is an nvcc, but no C++ compiler for it to use."""


@cache
def find(architecture: int, newest_cuda: int) -> Compiler:
    """The first nvcc that builds for this card and whose code the driver runs."""
    for path in _candidates():
        version = re.search(r"V((\d+)\.\d+\.\d+)", _ask(path, "--version"))
        targets = _ask(path, "--list-gpu-code").split()
        if version and int(version[2]) <= newest_cuda and f"sm_{architecture}" in targets:
            host = _ask(os.environ.get("NVCC_CCBIN", "g++"), "-dumpfullversion", "-dumpversion")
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
    ]


def build(nvcc: str, options: list[str], main: str, files: dict[str, bytes]) -> bytes:
    """Build `main`, one of `files`, and return the library. Raises CalledProcessError.

    It works on a copy under relative names, since nvcc hands paths to a shell.
    """
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        # A wheel's nvcc looks for its libraries in lib64, but they lie in lib.
        (folder / "lib").symlink_to(Path(nvcc).resolve().parents[1] / "lib")
        subprocess.run(
            [nvcc, *options, "-Llib", "-o", "library.so", main],
            cwd=folder,
            env={k: v for k, v in os.environ.items() if k not in _HIDDEN_FLAGS},
            check=True,
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return (folder / "library.so").read_bytes()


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


def _ask(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""
