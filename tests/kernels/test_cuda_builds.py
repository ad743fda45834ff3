"""Every CUDA C file builds, with CUDA 13 and with CUDA 12."""

import os
from pathlib import Path

import pytest
from support import needs

from kernelwatt.catalog import sources
from kernelwatt.catalog.declared_tunables import macro_flags
from kernelwatt.catalog.discovery import workloads
from kernelwatt.runtimes import compiling
from kernelwatt.runtimes.cuda import nvcc
from kernelwatt.shipped import PACKAGE

pytestmark = pytest.mark.slow
BUILDS = [
    (str(path.relative_to(PACKAGE)), precision)
    for path in sorted(PACKAGE.rglob("*.cu"))
    for precision in workloads()[path.parent.name].problem.precisions
]


@pytest.mark.parametrize(("main", "precision"), BUILDS)
@pytest.mark.parametrize("architecture", [90, 70])
def test_every_cu_file_builds_without_a_warning(main, precision, architecture, monkeypatch):
    files = {
        name: (PACKAGE / name).read_bytes() for name in sources.follow([PACKAGE / main]).digests
    }
    compiler = needs.compiler().path if architecture == 90 else needs.nvcc_12()
    monkeypatch.setenv("PATH", str(Path(compiler).parent), prepend=os.pathsep)  # conda's own g++
    backend = workloads()[Path(main).parent.name].backends.get(Path(main).stem)
    macros = macro_flags(backend.space.default) if backend else []
    flags = [*nvcc.flags(architecture, precision, macros), "--Werror=all-warnings"]
    # The host code takes two thirds of a build. So each compiler builds the whole library in one
    # precision, a different one for each, and only the device code in the other.
    precisions = workloads()[Path(main).parent.name].problem.precisions
    if precision != precisions[0 if architecture == 90 else -1]:
        flags[flags.index("--shared")] = "--cubin"
    assert compiling.build(compiler, flags, main, files).startswith(b"\x7fELF")
