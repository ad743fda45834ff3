"""The test suite loads on a machine that has none of the optional packages."""

import os
import subprocess
import sys

from support.paths import importing_from

from kernelwatt.shipped import ROOT

OPTIONAL = ["cupy", "jax", "mpi4py", "playwright", "pynvml", "pyopencl", "torch", "triton"]


def test_no_test_file_imports_an_optional_package_when_it_loads(tmp_path):
    for name in OPTIONAL:  # these files hide the installed packages
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--all", "--collect-only", "-qq"],
        cwd=ROOT,
        env=os.environ | importing_from(tmp_path),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
