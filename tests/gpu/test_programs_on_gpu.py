"""Whole programs on a GPU: the example's CUDA backend, and MPI ranks that each use the GPU."""

import os

import pytest
from support import needs

from kernelwatt.records import bundle

pytestmark = pytest.mark.gpu

RANKS_C = r"""
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

/* Each rank opens a context on the GPU that it sees. This needs no CUDA compiler. */
int main(int argc, char **argv) {
    int rank, gpus = 0, total;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!driver || ((int (*)(int))dlsym(driver, "cuInit"))(0)) return 1;
    if (((int (*)(int *))dlsym(driver, "cuDeviceGetCount"))(&gpus)) return 2;
    if (((int (*)(void **, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, 0)) return 3;
    MPI_Allreduce(&gpus, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("gpus = %d\n", total);
    MPI_Finalize();
}
"""
RANKS_AND_EXPERIMENTS = r"""
  ranks:
    answer: {gpus: 'gpus = (\d+)'}
    check: {expect: {gpus: 2}}
    backends:
      mpi: {runtime: mpi_cuda, sources: ranks.c, build: mpicc ranks.c -ldl, command: ./a.out}
experiments:
  - {workload: t, backends: cuda, sizes: 2048, energy: 2048, profilers: {nsys: 2048}}
  - {workload: t, backends: cuda, sizes: 300, params: {steps: 2}, profilers: {ncu: 300}}
  - {workload: ranks, sizes: 1, ranks: 2, budget_s: 0.1}
"""


def test_programs_are_timed_metered_and_profiled(checkout):
    needs.program("make")
    checkout.show_gpus()
    checkout.skip_page()
    if os.geteuid() == 0:
        checkout.env |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    checkout.run("new", "t", "--program", module="kernelwatt")
    example = checkout.root / "t/study.yaml"
    programs = example.read_text().partition("\nexperiments:")[0]
    example.write_text(programs + RANKS_AND_EXPERIMENTS)
    (checkout.root / "t/ranks.c").write_text(RANKS_C)
    (checkout.root / "study.yaml").write_text("name: t\nextends: t/study.yaml")
    with checkout.start() as run:
        print(run.communicate(timeout=600)[0])
    records = bundle.read(checkout.root / "reports/t/records.jsonl")
    for record in records:
        print(*(record[key] for key in ("workload", "n", "kind", "status", "reason")))
        for key in record.keys() & {"answer", "usage", "mpi", "energy"}:
            print(f"  {key}: {str(record[key])[:700]}")
        print("  versions:", record.get("provenance", {}).get("versions"))
        if timing := record.get("timing"):
            print(f"  kernel_s: {timing['kernel_s']:.6f}, total_s: {timing['total_s']:.3f}")
        if profile := record.get("profile"):
            print("  kernels:", profile["kernels"], "breakdown:", profile.get("breakdown"))
    assert [record["status"] for record in records] == ["ok"] * 6
    timed, energy, nsys, _, ncu, ranks = records
    assert 0 < timed["timing"]["kernel_s"] < timed["timing"]["total_s"]
    assert "nvcc" in timed["provenance"]["versions"]
    assert energy["energy"]["total"]["joules_per_unit"] > 0
    assert [kernel["calls"] for kernel in nsys["profile"]["kernels"]] == [100]
    assert nsys["profile"]["breakdown"]["kernels_s"] > 0
    assert ncu["profile"]["kernels"][0]["metrics"]["occupancy"] > 0
    assert (ranks["ranks"], ranks["answer"]) == (2, {"gpus": 2})
