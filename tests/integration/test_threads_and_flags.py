"""The threads axis, params that belong together, and a .cu file's own flags, in whole runs."""

import ctypes
import re
import subprocess

import pytest
from support import needs
from support.plugins import PROBLEM

from kernelwatt.catalog import source_hash
from kernelwatt.catalog.discovery import catalog
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.execution import builder
from kernelwatt.planning import builds
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.cuda import libraries
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import cpu

SEES_ITS_THREADS = """
    import os
    import numba
    import numpy as np
    import threadpoolctl
    from kernelwatt import Backend, Problem, Verdict

    class Plain(Backend):
        outputs = ("y",)

        def run(self):
            self.y = np.arange(self.problem.n) ** 2.0

        def download(self):
            pools = {own["num_threads"] for own in threadpoolctl.threadpool_info()}
            return self.y, sorted({len(os.sched_getaffinity(0)), numba.get_num_threads(), *pools})
"""
REPORTS_THREADS = """
    import numpy as np
    from kernelwatt import Problem, Verdict

    class Squares(Problem):
        unit = "square"

        def check(self, result):
            is_right = np.array_equal(result[0], np.arange(self.n) ** 2.0)
            return Verdict({"seen": result[1]}, [] if is_right else ["it is no square"])
"""
ON_GPU = """
    from kernelwatt import Backend

    class Linked(Backend):
        runtime = "cuda"
        outputs = ("y",)
        nvcc_flags = ["-DBASE=40", "-I../common headers", "-Llibs", "-lmine", "-lcurand"]

        def run(self):
            self.device.call("run")
"""
SOURCE = """
    #include <curand.h>
    #include <extra.h>
    extern "C" int mine();
    extern "C" int total() { int v = 0; curandGetVersion(&v); return BASE + EXTRA + mine() + !v; }
"""


def test_a_cell_is_pinned_to_its_threads_and_labelled_by_them(home):
    home.skip_page()
    cores = cpu.usable_cores()
    home.squares(threads=f"[1, {cores}, {cores + 1}]")
    home.write("squares/plain.py", SEES_ITS_THREADS)
    home.write("squares/problem.py", REPORTS_THREADS)
    home.run()
    *measured, too_many = home.cells()
    for cell, count in zip(measured, sorted({1, cores}), strict=True):
        assert (cell["threads"], cell["usage"]["cpu_threads"], cell["format"]) == (count, count, 4)
        assert cell["answer"]["seen"] == [count]
    assert too_many["status"] == "skipped"
    assert too_many["reason"].endswith(f"threads need {cores + 1} cores, and there are {cores}")


def linked_plugin(home):
    home.squares(backends="linked")
    home.write("squares/linked.py", ON_GPU)
    home.write("squares/linked.cu", SOURCE)
    home.write("common headers/extra.h", '#include "deeper/one.h"')
    home.write("common headers/deeper/one.h", "#define EXTRA 1")
    home.write("squares/libs/mine.c", "int mine() { return 1; }")
    compiling = [needs.program("gcc"), "-shared", "mine.c", "-o", "libmine.so"]
    subprocess.run(compiling, cwd=home.root / "squares/libs", check=True)


@pytest.mark.cuda
def test_a_cu_file_is_built_with_its_flags_headers_and_libraries(home, tmp_path):
    needs.compiler()
    linked_plugin(home)
    workload = catalog((Plugin(home.root / "squares"),))["squares"]
    gpu = Device("gpu", "H100", platform="cuda", architecture=90, cuda=13)
    cell = Cell(workload, workload.backends["linked"], workload.problem(10, "f32"), gpu)
    build = cell.planner.job_part(tmp_path)["build"]
    assert builder.build(build) == ""
    assert ctypes.CDLL(build["library"]).total() == 42
    assert build["flags"][-4:] == ["-DBASE=40", "-I../common headers", "-lmine", "-lcurand"]
    hashed = source_hash.code_digests(cell.backend)
    assert {"plugin:squares/../common headers/deeper/one.h", "plugin:squares/libs/libmine.so"} <= {
        *hashed
    }
    assert "libcurand" in cell.planner.environment.versions


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("library", "source", "error"),
    [
        ("nosuch", "", "cannot find -lnosuch"),
        ("cusolver", "int oops = undeclared;", "linked.cu(1): error"),
        ("cusolver", "#include <cusolverDn.h>", None),
    ],
)
def test_without_a_gpu_a_missing_library_hides_no_mistake(
    home, monkeypatch, caplog, library, source, error
):
    needs.compiler()
    monkeypatch.setattr(libraries, "_candidates", lambda *_: [])
    monkeypatch.setattr(devices, "gpus", lambda: [Device("gpu", "gpu", absent="no GPU")])
    folder = f"with_{library}_{len(source)}"
    home.write(f"{folder}/problem.py", PROBLEM)
    home.write(f"{folder}/linked.py", re.sub(r'\["-D.*', f'["-l{library}"]', ON_GPU))
    home.write(f"{folder}/linked.cu", source)
    backend = catalog((Plugin(home.root / folder),))[folder].backends["linked"]
    build = builds.compile_check(folder, backend, devices.gpus()[0], "f32", home.root)
    if error:
        assert error in builder.build(build)
    else:
        assert build is None
        assert "linked.cu was not compiled: found no libcusolver" in caplog.text


@pytest.mark.cuda
def test_without_a_gpu_a_file_that_does_not_compile_fails_until_it_is_corrected(home):
    needs.compiler()
    home.skip_page()
    linked_plugin(home)
    home.edit("common headers/deeper/one.h", "EXTRA 1", "EXTRA undeclared")
    home.run(expect=1)
    [cell] = home.cells()
    assert cell["status"] == "failed"
    assert 'linked.cu(4): error: identifier "undeclared" is undefined' in cell["reason"]
    assert "undeclared" in home.output
    assert str(home.root) not in cell["reason"]
    assert home.solve("linked", expect=1)["reason"] == cell["reason"]
    home.edit("common headers/deeper/one.h", "undeclared", "1")
    home.run()
    assert [cell["status"] for cell in home.cells()] == ["skipped"]
