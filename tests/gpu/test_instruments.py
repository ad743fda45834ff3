"""The meter and the profilers, on real hardware."""

import subprocess
import sys
import time
from contextlib import closing

import pytest
from support import needs
from support.backends import opened

from kernelwatt.measure import energy
from kernelwatt.measure.power.meter import Meter
from kernelwatt.measure.profilers import executables, reader
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.host import rapl
from kernelwatt.workloads.slab.problem import Slab

pytestmark = pytest.mark.gpu


def test_restoring_is_subtracted_and_another_process_is_seen(builds):
    from kernelwatt.runtimes.cuda import nvml

    backend_class, device = opened("slab", "cuda_tuned", "f32", builds)

    class WithInput(backend_class):
        def upload(self):
            for _ in range(10):
                self.device.flush_cache()

    def energy_of(backend):
        with closing(Meter(nvml.__name__, devices.gpus()[0].uuid)) as meter:
            protocol = {"name": "sustained", "budget_s": 1.0}
            return energy.measure(backend, Slab(10**9, "f32"), device, protocol, meter)["energy"]

    plain = energy_of(backend_class)
    code = "import cupy; cupy.cuda.runtime.free(0); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        restored = energy_of(WithInput)
        other.communicate(b"\n")
    joules = plain["kernel"]["joules_per_unit"]
    assert restored["restore"]["joules_per_unit"] > 0.2 * joules
    assert restored["kernel"]["joules_per_unit"] == pytest.approx(joules, rel=0.1)
    assert plain["kernel"]["power_w"] > plain["idle_power_w"] > 0
    assert plain["kernel"]["sampled_power_w"] == pytest.approx(plain["kernel"]["power_w"], rel=0.05)
    assert restored["total"]["other_processes"] == plain["total"]["other_processes"] + 1
    print("RAPL:", rapl.skip_reason() or plain["host"], plain["kernel"].get("host", ""))
    assert plain.get("host_reason", "") == rapl.skip_reason() or plain["covers"] == "module"


def test_a_gpu_that_is_metered_twice_counts_twice():
    from kernelwatt.runtimes.cuda import nvml

    def watts(*uuids):
        with closing(Meter(nvml.__name__, *uuids)) as meter:
            protocol = {"name": "sustained", "budget_s": 1.0}
            found = energy.of_program(lambda: time.sleep(0.037), 1, protocol, meter, 0.037)
        print(found)
        assert found.get("gpus", 1) == len(uuids)
        return found["total"]["power_w"]

    uuid = devices.gpus()[0].uuid
    assert watts(uuid, uuid) == pytest.approx(2 * watts(uuid), rel=0.15)


def test_a_study_profiles_one_marked_run(checkout):
    for tool in ("nsys", "ncu"):
        if skip_reason := executables.skip_reason(tool, 0):
            needs.lacking(skip_reason)
    checkout.show_gpus()
    checkout.env["MY_TOKEN"] = "not for the report"
    checkout.study("cuda", "1e8", profilers="{nsys: 1e8, ncu: 1e8}")
    checkout.run()
    nsys, ncu = checkout.bundle("profile")
    assert nsys["profile"]["phases"]["run"]["launches"] == 1
    assert (len(nsys["profile"]["kernels"]), nsys["profile"]["copies"]) == (2, [])  # with seeding
    native, _ = reader.read(checkout.root / nsys["profile"]["native_report"])
    assert native["kernels"] == nsys["profile"]["kernels"]
    if ncu["status"] == "skipped":
        pytest.skip(ncu["reason"])
    [kernel] = ncu["profile"]["kernels"]
    assert kernel["metrics"]["lane_efficiency"] > 0.9
    assert (
        b"not for the report" not in (checkout.root / ncu["profile"]["native_report"]).read_bytes()
    )
