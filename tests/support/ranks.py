"""Run as `ranks.py WORKLOAD BACKEND BUILDS` under a launcher: check an MPI backend at many sizes.

Starting ranks is slow, so one start serves many problems.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from kernelwatt.measure.mpi_runtime import MpiBackend, MpiRuntime, Rank
from kernelwatt.measure.passes import Pass
from kernelwatt.runtimes.mpi.world import WORLD
from kernelwatt.workloads.nbody.problem import NBody
from kernelwatt.workloads.slab.problem import Slab
from support import inputs, scenes
from support.backends import assert_ok, opened
from support.independence import look_independent


def nbody(runtime, precision):
    for n in (1, 2, WORLD.size, 31, 257, 1031):
        for softening in (0, 0.01):
            assert_ok(MpiBackend, NBody(n, precision, 3, softening=softening), runtime)
    if precision == "f64":
        with tempfile.TemporaryDirectory() as folder:
            eight = inputs.bodies(Path(folder), inputs.FIGURE_EIGHT)
        problem = NBody(3, "f64", 1000, inputs.PERIOD / 1000, 0, eight)
        positions = assert_ok(MpiBackend, problem, runtime)["positions"]
        assert abs(abs(positions - problem.start[:3].T).max() - 6.40e-5) < 1e-6
    return NBody(100, precision)


def slab(runtime, precision):
    for n in (1, 2, 31, 4097, 1_000_003):
        assert_ok(MpiBackend, Slab(n, precision), runtime)
    if precision == "f32":
        assert look_independent(MpiBackend, Slab(20_000, precision), runtime)
    return Slab(20_000, precision)


def voxel(runtime, precision):
    for n in (1, 2, 31, 1_000_003):
        assert_ok(MpiBackend, scenes.varied("emission", n, precision), runtime)
    if precision == "f32":
        assert look_independent(MpiBackend, scenes.wide_slab(20_000, precision), runtime)
    return scenes.varied("refraction", 20_000, precision)


def lead(runtime, workload, precision):
    problem = {"nbody": nbody, "slab": slab, "voxel": voxel}[workload](runtime, precision)
    one_pass = Pass(MpiBackend, problem, runtime)
    first = one_pass.run_checked()
    one_pass.prepare_sample()
    assert one_pass.check().faults, "the poison missed the output"
    one_pass.backend.run()
    for key, value in one_pass.check().answer.items():
        assert np.allclose(value, first.answer[key], rtol=1e-9), key
    one_pass.free()


workload, backend, builds = sys.argv[1:]
for precision in ("f32", "f64"):
    rank = Rank(*opened(workload, backend, precision, Path(builds)))
    if WORLD.rank:
        rank.serve()
    else:
        lead(MpiRuntime(rank, gpus=0), workload, precision)
        rank.command("stop")
        print(f"{precision} passed on {WORLD.size} ranks")
