"""OpenCL's buffers, timer and copy kernels, on a real driver."""

import pytest
from support.backends import assert_ok, opened

from kernelwatt.catalog.discovery import ceilings
from kernelwatt.measure.timing import measure
from kernelwatt.workloads.ceilings.copy.problem import Copy
from kernelwatt.workloads.scan.problem import Scan

on_cpu_and_gpu = pytest.mark.parametrize("where", ["@cpu", pytest.param("", marks=pytest.mark.gpu)])


@on_cpu_and_gpu
def test_a_buffer_above_the_drivers_limit_is_out_of_memory(where, builds):
    _, device = opened("scan", f"pyopencl{where}", "u32", builds)
    with pytest.raises(MemoryError, match="the driver allows"):
        device.malloc(2**42, "uint32")


@on_cpu_and_gpu
def test_the_timer_waits_for_all_queued_work(where, builds):
    backend_class, device = opened("scan", f"pyopencl{where}", "u32", builds)
    backend, fills = backend_class(Scan(10**7, "u32"), device), []
    backend.allocate()
    seconds = device.time(lambda: fills.extend(backend.sums.fill(1).events), 0)
    assert seconds > (fills[-1].profile.end - fills[-1].profile.start) / 1e9 > 0


@on_cpu_and_gpu
@pytest.mark.parametrize("method", ["opencl_copy", "opencl_load_store"])
def test_the_copy_backends_pass_and_a_short_copy_fails(method, where, builds):
    backend_class, device = opened("copy", method + where, "u32", builds, ceilings)
    assert assert_ok(backend_class, Copy(4104, "u32"), device) == {}

    class Short(backend_class):
        def run(self):
            self.words[:-1] = self.source[:-1]

    protocol = {"name": "adaptive", "budget_s": 0.01}
    assert measure(Short, Copy(4104, "u32"), device, protocol, 0)["status"] == "wrong"
