"""OpenCL's devices among the others, and the cells that are planned for them."""

import json
from pathlib import Path

import pytest
from support import needs

from kernelwatt.catalog.environment import environment
from kernelwatt.config import loader, study
from kernelwatt.execution.cell_process import environment_for
from kernelwatt.measure.process import failure
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.jobs import job_for
from kernelwatt.records.kinds import CELL, ENERGY
from kernelwatt.runtimes import devices, registry
from kernelwatt.runtimes.cuda import platform as cuda
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.opencl import discovery
from kernelwatt.runtimes.opencl.discovery import Listing, SearchResult

OPENCL = [registry.platforms()["opencl"]]
H100 = Device(
    "gpu",
    "NVIDIA H100",
    8 * 10**10,
    platform="cuda",
    uuid="GPU-2",
    architecture=90,
    cuda=13,
    extra="cuda13",
)
LISTINGS = [
    Listing("gpu", "NVIDIA H100", "GPU-1", 8 * 10**10, "NVIDIA CUDA 580"),
    Listing("gpu", "NVIDIA H100", "GPU-2", 8 * 10**10, "NVIDIA CUDA 580"),
    Listing("gpu", "Radeon RX 7600", "GPU-7", 8 * 10**9, "AMD 3602"),
    Listing("gpu", "Radeon RX 7600 (radeonsi)", "GPU-7", 8 * 10**9, "rusticl 24"),
    *[Listing("cpu", "pthread-skylake", "", 10**10, "PoCL 5")] * 2,
    Listing("gpu", "Radeon RX 7600 (radeonsi, navi33)", "", 8 * 10**9, "Clover 22"),
]


@pytest.fixture
def mixed_machine(monkeypatch):
    needs.modules("pyopencl", "cupy")
    monkeypatch.setattr(discovery, "search", lambda: SearchResult(LISTINGS))
    monkeypatch.setattr(cuda, "gpu_models", lambda: [H100])
    environment.cache_clear()
    yield
    environment.cache_clear()


def cells(experiment):
    text = f"name: t\nexperiments: {{workload: scan, {experiment}}}"
    return expand(study.load([loader.parse(text, Path("s.yaml"))]))


@pytest.mark.cuda
def test_each_device_is_found_once_whoever_lists_it(mixed_machine):
    host, gpu, radeon = devices.select("auto", OPENCL)
    assert (host, gpu, radeon.name) == (devices.host(), H100, "Radeon RX 7600")
    assert [discovery.listing_for(d) for d in (host, gpu, radeon)] == [
        LISTINGS[4],
        LISTINGS[1],
        LISTINGS[2],
    ]
    assert devices.select("radeon") == [radeon]


@pytest.mark.cuda
def test_a_gpu_that_only_opencl_sees_needs_no_nvidia_driver(mixed_machine, monkeypatch):
    monkeypatch.setattr(cuda, "gpu_models", lambda: [Device("gpu", "gpu", absent="no GPU")])
    monkeypatch.setattr(discovery, "search", lambda: SearchResult(LISTINGS[2:4]))
    assert [device.name for device in devices.select("gpu", OPENCL)] == ["Radeon RX 7600"]


@pytest.mark.cuda
def test_another_vendors_gpu_runs_opencl_cells_and_skips_the_rest_with_a_reason(mixed_machine):
    found = cells("backends: [cupy, pyopencl], sizes: 5, energy: 5, profilers: {nsys: 5}")
    radeon = {
        (c.kind.name, c.backend.name): c.skip_reason for c in found if "Radeon" in c.device.name
    }
    assert {key for key, skip_reason in radeon.items() if not skip_reason} == {
        ("cell", "pyopencl"),
        ("ceiling", "opencl_copy"),
        ("ceiling", "opencl_load_store"),
    }
    assert radeon["cell", "cupy"] == "CUDA does not run on this device"
    assert "only from NVIDIA" in radeon["energy", "pyopencl"]
    assert "runs on OpenCL" in radeon["profile", "pyopencl"]
    assert [c.skip_reason for c in found if (c.kind, c.device) == (ENERGY, H100)] == ["", ""]


@pytest.mark.cuda
def test_max_n_may_name_a_kind_of_device(mixed_machine):
    found = cells("backends: [numpy, pyopencl], sizes: 9, max_n: {CPU: 5, numpy: 9}")
    skipped = [(c.backend.name, c.device.kind) for c in found if "max_n" in c.skip_reason]
    assert skipped == [("pyopencl", "cpu")]


@pytest.mark.cuda
def test_a_job_on_a_gpu_that_cuda_missed_hides_no_gpu(mixed_machine, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    found = [cell for cell in cells("backends: pyopencl, sizes: 5") if cell.kind == CELL]
    settings = [environment_for(job_for(cell, tmp_path)) for cell in found]
    assert [own.get("CUDA_VISIBLE_DEVICES") for own in settings] == ["", "GPU-2", None]


def test_a_pyopencl_that_cannot_be_imported_is_named(tmp_path, monkeypatch):
    needs.modules("pyopencl")
    (tmp_path / "pyopencl.py").write_text("raise ImportError('libOpenCL.so.1 is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert discovery.search.__wrapped__() == SearchResult(
        [], "pyopencl does not load (ImportError)"
    )


def test_a_study_without_opencl_loads_none_of_its_drivers(monkeypatch):
    monkeypatch.setattr(discovery, "search", lambda: pytest.fail("it asked OpenCL"))
    assert cells("backends: [numpy, cub], sizes: 5")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("error in run: out of memory", "skipped"),
        ("cudaErrorMemoryAllocation: out of memory", "skipped"),
        ("[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY", "skipped"),
        ("clEnqueueNDRangeKernel failed: MEM_OBJECT_ALLOCATION_FAILURE", "skipped"),
        ("error in run: Memory Object Allocation Failure", "skipped"),
        ("error in run: Invalid Buffer Size", "skipped"),
        ("error in run: an illegal memory access was encountered", "failed"),
    ],
)
def test_running_out_of_memory_is_a_skip_in_any_librarys_words(text, status):
    assert json.loads(failure(RuntimeError(text)))["status"] == status
