"""Build a backend's .cu or .cpp file into a shared library."""

import os
import subprocess
import tempfile
from pathlib import Path

# nvcc would add flags from these variables that the record does not list, so they are unset.
_HIDDEN_FLAGS = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


class NoCompiler(Exception):
    """A compiler or a header is not installed. The message says which."""


def build(compiler: str, options: list[str], main: str, files: dict[str, bytes]) -> bytes:
    """Compile `main`, one of `files`, and return the library, or raise CalledProcessError.

    The files are copied to a temporary folder and named by relative paths, because nvcc passes
    paths through a shell.
    """
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        if main.endswith(".cu"):  # a wheel's nvcc looks in lib64, but its libraries lie in lib
            (folder / "lib").symlink_to(Path(compiler).resolve().parents[1] / "lib")
        subprocess.run(
            [compiler, main, *options, "-Llib", "-o", "library.so"],
            cwd=folder,
            env={k: v for k, v in os.environ.items() if k not in _HIDDEN_FLAGS},
            check=True,
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return (folder / "library.so").read_bytes()
