"""What is slow to make, and so is made once for all workers."""

import compileall
import fcntl
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from kernelwatt.shipped import ROOT


@contextmanager
def locked(path):
    """Hold `path`, which may not exist yet, against the other workers."""
    with Path(f"{path}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(path)


def folder(name):
    """Hold the shared folder of this name."""
    return locked(Path(os.environ["_KERNELWATT_TEST_SHARED"], name))


def compiled_source():
    """A copy of src/ with its bytecode, which stays valid in any copy that keeps files' times."""
    with folder("src") as source:
        if not source.exists():
            shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
            compileall.compile_dir(source, quiet=1)
    return source


def save_ceilings(root):
    """Keep the CPU's ceilings from the first run that measures each of them.

    Those of a conda environment have other names, and would lie unused in the next test's folder.
    """
    with folder("ceilings") as saved:
        for path in root.glob("results/records/*-host_*.json"):
            saved.mkdir(exist_ok=True)
            if not (saved / path.name).exists() and b'"conda":"envs/' not in path.read_bytes():
                shutil.copy(path, saved)


def restore_ceilings(root):
    """Spare the runs in `root` from measuring them again."""
    with folder("ceilings") as saved:
        if saved.exists():
            shutil.copytree(saved, root / "results/records")
