"""OpenCL's timer, on a GPU."""

import time

import pytest
from support.backends import opened

from kernelwatt.catalog.discovery import ceilings
from kernelwatt.measure.timing import measure
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.opencl.discovery import listing_for
from kernelwatt.workloads.ceilings.copy.problem import Copy

pytestmark = pytest.mark.gpu


def test_a_delay_in_launching_stays_out_of_the_sample(builds):
    _, device = opened("scan", "pyopencl", "u32", builds)
    held = min(device.time(lambda: time.sleep(2e-3), 2e-3) for _ in range(20))
    assert 0 <= held < 2e-4


def test_opencl_and_cuda_find_the_same_gpu_and_time_a_copy_alike(builds):
    assert listing_for(devices.gpus()[0]).uuid == devices.gpus()[0].uuid
    seconds = []
    for method in ("load_store", "opencl_load_store"):
        backend_class, device = opened("copy", method, "u32", builds, ceilings)
        outcome = measure(
            backend_class, Copy(10**8, "u32"), device, {"name": "fixed", "budget_s": 1}, 0
        )
        seconds.append(outcome["timing"]["kernel_s"])
    assert seconds[1] == pytest.approx(seconds[0], rel=0.1)
