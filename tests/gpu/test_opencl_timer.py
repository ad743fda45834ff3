"""OpenCL's timer, on a GPU."""

import time

import pytest
from support.backends import opened

from kernelwatt.catalog.discovery import ceilings
from kernelwatt.measure.timing import measure
from kernelwatt.runtimes import devices
from kernelwatt.workloads.ceilings.copy.problem import Copy

pytestmark = pytest.mark.gpu


def test_a_delay_in_launching_stays_out_of_the_sample(builds):
    _, device = opened("scan", "pyopencl", "u32", builds)
    held = min(device.time(lambda: time.sleep(2e-3), 2e-3) for _ in range(20))
    assert 0 <= held < 2e-4


def test_opencl_and_cuda_agree_on_a_card_and_on_the_time_of_a_copy(builds):
    assert devices.gpus()[0].listing.uuid == devices.gpus()[0].uuid
    seconds = []
    for way in ("load_store", "opencl_load_store"):
        kind, device = opened("copy", way, "u32", builds, ceilings)
        outcome = measure(kind, Copy(10**8, "u32"), device, {"name": "fixed", "budget_s": 1}, 0)
        seconds.append(outcome["timing"]["kernel_s"])
    assert seconds[1] == pytest.approx(seconds[0], rel=0.1)
