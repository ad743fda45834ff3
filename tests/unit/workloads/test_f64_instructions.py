"""The count of f64 instructions in a plain Numba kernel, and how it is recorded."""

from types import SimpleNamespace

import pytest
from support.backends import opened

from kernelwatt.catalog.discovery import workloads
from kernelwatt.measure.timing import measure
from kernelwatt.runtimes.cuda.ptx import HasMainKernel, count_f64
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.rng.numpy import Numpy
from kernelwatt.workloads.rng.problem import Rng

QUICK = {"name": "adaptive", "budget_s": 0.01}
COUNTED = """
$L__BB0_1:
    cvt.rn.f64.u64 %fd1, %rd1;
    mul.f64 %fd2, %fd1, 0d3CA0000000000000; cvt.rn.f32.f64 %f1, %fd2;
    @!%p1 fma.rn.f64 %fd3, %fd1, %fd2, %fd2;
    { rcp.approx.ftz.f64 %fd4, %fd3; }
"""
NOT_COUNTED = """
    .param .f64 opacity,
    .reg .f64 %fd<5>;
    // first; add.f64 %fd1, %fd1, %fd1;
    ld.param.f64 %fd1, [opacity];
    mov.f64 %fd2, %fd1;
    setp.lt.f64 %p1, %fd1, %fd2;
    selp.f64 %fd3, %fd1, %fd2, %p1;
    atom.global.add.f64 %fd4, [%rd1], %fd3;
    st.global.f64 [%rd1], %fd3;
    add.f32 %f1, %f1, %f1;
    add.s64 %rd1, %rd1, 8;
"""


def with_kernel(inspect_asm):
    class Inspected(Numpy, HasMainKernel):
        main_kernel = SimpleNamespace(overloads={(): SimpleNamespace(inspect_asm=inspect_asm)})

    return Inspected


def usage_of(backend_class):
    outcome = measure(backend_class, Rng(1000, "f32"), HostRuntime(), QUICK, 0)
    assert outcome["status"] == "ok"
    return outcome["usage"]


def test_only_arithmetic_and_conversions_count():
    assert (count_f64(COUNTED), count_f64(NOT_COUNTED)) == (5, 0)


def test_a_timed_cell_records_the_count_even_if_it_is_zero():
    assert usage_of(with_kernel(lambda _: COUNTED))["f64_instructions"] == 5
    assert usage_of(with_kernel(lambda _: NOT_COUNTED))["f64_instructions"] == 0
    assert "f64_instructions" not in usage_of(Numpy)


def test_the_ptx_is_read_once_after_the_last_pass():
    events = []

    class Watched(with_kernel(lambda _: events.append("read") or COUNTED)):
        def free(self):
            events.append("free")

    usage_of(Watched)
    assert events.index("read") == len(events) - 1 > 0


def test_unreadable_ptx_fails_no_cell(caplog):
    assert "f64_instructions" not in usage_of(with_kernel(None))
    assert "PTX could not be read" in caplog.text


@pytest.mark.gpu
@pytest.mark.parametrize("generator", [None, "xorwow"])
@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize("workload", ["rng", "slab"])
def test_a_gpu_cell_records_the_count(workload, precision, generator, builds):
    backend_class, device = opened(workload, "numba_cuda", precision, builds)
    problem = workloads()[workload].problem(10**6, precision, generator=generator)
    count = measure(backend_class, problem, device, QUICK, 0)["usage"]["f64_instructions"]
    assert (count == 0) == ((workload, precision, generator) == ("rng", "f32", "xorwow"))
