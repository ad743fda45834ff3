"""A shipped backend that uses PyTorch, Triton or JAX is skipped, or is set up as a plugin's is."""

from types import SimpleNamespace

import pytest

from kernelwatt import shipped
from kernelwatt.api.arrays import PluginArrays
from kernelwatt.catalog import environment, packages
from kernelwatt.catalog.discovery import workloads
from kernelwatt.config import loader, study
from kernelwatt.execution.cell_process import environment_for
from kernelwatt.measure import process
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.jobs import job_for
from kernelwatt.runtimes.device import Device

FRAMEWORKS = {"torch", "triton", "jax"}
CUDA_13 = {"jax": "1", "jax-cuda13-plugin": "2", "torch": "3", "triton": "4"}


@pytest.fixture
def cell_with(monkeypatch, request):
    """Return a function that plans a cell of slab as if only some distributions were installed."""

    def plan(backend, installed, torch_cuda=13, extra="cuda13"):
        base = {"numpy": "2.0", "cupy": "14", "nvidia-ml-py": "13"}
        monkeypatch.setattr(packages, "version", (base | installed).get)
        monkeypatch.setattr(packages, "_cuda_of_torch", lambda: torch_cuda)
        environment.environment.cache_clear()
        gpu = Device("gpu", request.node.name, platform="cuda", uuid="GPU-1", extra=extra)
        slab = workloads()["slab"]
        return Cell(slab, slab.backends[backend], slab.problem(10, "f32"), gpu)

    return plan


@pytest.mark.parametrize(
    ("backend", "installed", "torch_cuda", "extra", "cause", "fix"),
    [
        ("torch", {}, None, "cuda13", "not installed", "extra torch"),
        ("triton", {"torch": "1"}, 13, "cuda13", "not installed", "extra triton"),
        ("jax", {}, None, "cuda13", "not installed", "extra jax"),
        ("jax", {}, None, "cuda12", "not installed", "extra jax-cuda12"),
        ("torch", CUDA_13, 0, "cuda13", "without CUDA", "extra torch"),
        ("triton", CUDA_13, 0, "cuda13", "without CUDA", "extra torch"),
        ("jax", {"jax": "1"}, None, "cuda13", "without CUDA", "extra jax"),
        ("torch", CUDA_13, 13, "cuda12", "needs CUDA 12", "extra torch with cuda12"),
        ("jax", CUDA_13, 13, "cuda12", "needs CUDA 12", "extra jax-cuda12 in place of jax"),
    ],
)
def test_a_framework_that_cannot_use_the_gpu_names_its_extra(
    cell_with, backend, installed, torch_cuda, extra, cause, fix
):
    reason = cell_with(backend, installed, torch_cuda, extra).skip_reason
    assert cause in reason
    assert reason.endswith(fix)


def test_pmcx_names_the_extra_mcx(monkeypatch):
    monkeypatch.setattr(packages, "version", {}.get)
    assert packages.skip_reason(frozenset(["pmcx"]), "cuda13").endswith("extra mcx")


@pytest.mark.parametrize(
    ("line", "expected"),
    [("cuda: Optional[str] = None", 0), ("cuda: str | None = '13.0'", 13), ("", None)],
)
def test_pytorchs_cuda_is_read_without_importing_it(tmp_path, monkeypatch, line, expected):
    (tmp_path / "torch-9.dist-info").mkdir()
    (tmp_path / "torch-9.dist-info/METADATA").write_text("Name: torch\nVersion: 9\n")
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/version.py").write_text(f"__all__ = ['cuda']\n{line}\nhip = None\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert packages._cuda_of_torch.__wrapped__() == expected


@pytest.mark.parametrize(
    ("backend", "versions"),
    [
        ("torch", {"torch", "triton"}),
        ("triton", {"torch", "triton"}),
        ("jax", {"jax", "jax-cuda13-plugin"}),
        ("cupy", set()),
    ],
)
def test_only_their_jobs_get_the_plugins_runtime_and_the_versions(
    cell_with, tmp_path, backend, versions
):
    cell, is_framework = cell_with(backend, CUDA_13), backend in FRAMEWORKS
    job = job_for(cell, tmp_path)
    assert cell.skip_reason == ""
    assert job["record"]["provenance"]["versions"].keys() & CUDA_13.keys() == versions
    assert (backend in job["preload"]) == is_framework
    settings = environment_for(job)
    jax_settings = settings.get("JAX_PLATFORMS"), settings.get("XLA_PYTHON_CLIENT_PREALLOCATE")
    assert jax_settings == (("cuda,cpu", "false") if is_framework else (None, None))
    job["target"]["platform"] = "host"
    assert isinstance(process.open_device(job), PluginArrays) == is_framework


@pytest.mark.parametrize("own_streams", [True, None])
def test_a_shipped_backend_with_its_own_streams_gets_the_hosts_clock(monkeypatch, own_streams):
    backend = SimpleNamespace(own_streams=own_streams)
    monkeypatch.setattr(process.validation, "load_backend", lambda _: backend)
    gpu = SimpleNamespace(has_own_memory=True, by_host_clock=False)
    process.load_shipped({"backend_module": ""}, gpu)
    assert gpu.by_host_clock == bool(own_streams)


def test_jax_declares_its_own_streams():
    for name in ("rng", "slab"):
        assert workloads()[name].backends["jax"].declaration.value("own_streams", "") == "True"


@pytest.mark.parametrize(("name", "expected"), [("default", set()), ("transport", FRAMEWORKS)])
def test_transport_measures_them_and_the_default_study_does_not(name, expected):
    cells = expand(study.load([loader.read(shipped.studies()[name])]))
    assert {cell.backend.name for cell in cells} & FRAMEWORKS == expected
