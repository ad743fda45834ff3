"""What a cell asks Slurm for."""

from pathlib import Path

import pytest
from support import needs
from support.sites import declared

from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.validation import load_backend
from kernelwatt.config import loader, study
from kernelwatt.execution.slurm.request import request
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.identity import blank_record
from kernelwatt.planning.plan import make_plan
from kernelwatt.planning.record_names import name_of
from kernelwatt.records.kinds import CEILING
from kernelwatt.runtimes.host.runtime import HostRuntime


def cells(text, experiment):
    loaded = study.load([loader.parse(f"name: t\nexperiments: {experiment}", Path("s.yaml"))])
    return [c for c in expand(loaded, lambda *_: declared(text)) if c.kind != CEILING]


def requested(text, experiment):
    found = cells(text, experiment)
    return {k: v for k, v in request(found).items() if v is not None}


def test_a_request_follows_its_cells():
    text = "account: lab\nqos: x\noptions: --mail-user='a b'\ngpus: {model: A100, type: a100}"
    assert requested(text, "{workload: sort, backends: cub, sizes: [1e8, 1e9], timeout_s: 90}") == {
        **{"slurm_partition": "gpu", "slurm_account": "lab", "qos": "x", "gres": "gpu:a100:1"},
        **{"slurm_extra": "'--mail-user=a b'", "nodes": 1, "cpus_per_task": 4},
        **{"mem_mb": 26703, "runtime": 13},
    }
    spread = requested(
        text, "{workload: slab, backends: mpi_cuda, sizes: 9, ranks: 6, timeout_s: 1e6}"
    )
    assert (spread["nodes"], spread["gres"], spread["runtime"]) == (2, "gpu:a100:3", 720)
    assert "--exclusive --ntasks-per-node=3" in spread["slurm_extra"]


@pytest.mark.parametrize(("constraint", "nodes", "cpus"), [("milan", 2, 2), ("skylake", 3, 1)])
def test_each_rank_gets_a_physical_core(constraint, nodes, cpus):
    experiment = "{workload: slab, backends: mpi, sizes: 9, ranks: 100}"
    got = requested(f"constraint: {constraint}", experiment)
    assert (got["nodes"], got["cpus_per_task"]) == (nodes, cpus)


@pytest.mark.parametrize(("seeds", "jobs"), [(50, 100), (150, 20)])
def test_sizes_share_a_job_and_in_a_large_study_parameters_too(seeds, jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    axes = f"backends: [numpy, numba_cpu], sizes: [9, 5], params: {{seed: {list(range(seeds))}}}"
    found = cells("qos: a", f"{{workload: rng, {axes}}}")
    tasks = make_plan(study.Study.model_construct(name="t"), found, [], []).tasks.values()
    assert len(tasks) == jobs
    assert len({job["name"] for task in tasks for job in task.jobs}) == 4 * seeds
    assert {len({job["backend_module"] for job in task.jobs}) for task in tasks} == {1}


def test_a_cell_is_named_by_what_can_change_its_measurement_and_by_nothing_else():
    def name(text):
        return name_of(blank_record(*cells(text, "{workload: rng, backends: numpy, sizes: 9}")))

    same = ["account: a", "qos: b", "max_time: 1h", "cpu: {memory: 9G}", "launcher: srun"]
    same.append("options: --mail-type=END")
    others = [
        "partition: gpu",
        "modules: gcc",
        "exclusive: true",
        "cpu: {cores: 4}",
        "constraint: ib",
        "options: --hint=nomultithread",
    ]
    assert len(set(map(name, same))) == 1
    assert len(set(map(name, same[:1] + others))) == 1 + len(others)


@pytest.mark.parametrize("workload", workloads().values(), ids=workloads())
def test_a_cpu_cell_asks_for_its_memory_and_its_threads(workload):
    needs.modules("pyopencl")
    [cpu] = declared("cpu: {memory: 9T, constraint: skylake}")
    n = {"life": 10**5, "nbody": 10**6}.get(workload.name, 10**9)
    problem = workload.problem(n, workload.problem.precisions[-1])
    for backend in (own for own in workload.backends.values() if own.runtime in ("host", "opencl")):
        got = request([Cell(workload, backend, problem, cpu)])
        needed = load_backend(backend.module)(problem, HostRuntime()).footprint()
        assert got["mem_mb"] * 2**20 > needed + 10**9
        is_threaded = backend.name == "numba_cpu" or backend.runtime == "opencl"
        assert got["cpus_per_task"] == (48 if is_threaded else 1)


def test_each_thread_of_a_rank_gets_a_physical_core():
    experiment = "{workload: slab, backends: mpi, sizes: 9, ranks: 100, threads: %d}"
    one, four = (requested("constraint: milan", experiment % count) for count in (1, 4))
    assert (one["nodes"], one["cpus_per_task"]) == (2, 2)
    assert (four["nodes"], four["cpus_per_task"]) == (7, 8)
