"""OpenCL's way through the pipeline."""

import json

import pytest
from support import needs

from kernelwatt.runtimes import devices

pytestmark = pytest.mark.slow


def test_a_study_builds_and_measures_on_the_cpus_opencl(checkout):
    needs.modules("pyopencl")
    checkout.skip_page()
    checkout.study("numpy, pyopencl, boost_compute", "1e4", "scan", protocol="[adaptive, batch]")
    checkout.run("--config", "devices=cpu")
    records = checkout.bundle("cell")
    assert [(r["status"], r["device"]) for r in records] == [("ok", devices.host().name)] * 6
    assert len({r["answer"]["last"] for r in records}) == 1
    versions = records[-1]["provenance"]["versions"]
    assert {"boost", "g++", "pyopencl", f"OpenCL on {devices.host().name}"} <= set(versions)
    assert records[-1]["usage"]["cpu_threads"] == devices.host().cores

    checkout.append("runtimes/opencl/interface.hpp", "no C++ at all")
    checkout.run("--config", "devices=cpu", expect=1)
    assert checkout.statuses() == {"numpy": "ok", "pyopencl": "ok", "boost_compute": "failed"}


def test_without_a_driver_a_cell_is_skipped_and_doctor_names_the_fix(checkout, tmp_path):
    needs.modules("pyopencl")
    checkout.env |= {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    command = "solve", "sort", "--backend", "pyopencl", "-n", "5", "--json"
    assert json.loads(checkout.run(*command, module="kernelwatt")) == {
        "status": "skipped",
        "reason": "no OpenCL driver lists this device",
        "answer": {},
    }
    assert "pocl-opencl-icd" in checkout.run("doctor", module="kernelwatt")
