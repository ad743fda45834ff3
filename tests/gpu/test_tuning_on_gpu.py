"""Searches on a GPU, among variants that fail in every way that CUDA code can."""

import pytest

import kernelwatt as kw

pytestmark = pytest.mark.gpu

BACKEND = """
    from kernelwatt import Backend

    class Cuda(Backend):
        runtime = "cuda"
        outputs = ("y",)
        tunables = {"block": [32, 2048, 256], "fault": [0, 1, 2, 3, 4]}
        restrictions = ["fault == 0 or block == 32"]

        def allocate(self):
            self.y = self.device.malloc(self.problem.n, "float64")

        def run(self):
            self.device.call("run", self.block, self.y, self.problem.n)
"""
KERNEL = """
    #include "kernelwatt.cuh"
    static_assert(FAULT != 1, "planted");
    __global__ void square(volatile double* y, int64_t n) {
      const int64_t i = thread_index();
      if (FAULT == 2) y[i + (1ll << 40)] = 0;
      while (FAULT == 3) y[0] = 0;
      if (i < n - (FAULT == 4)) y[i] = double(i) * i;
    }
    ENTRY run(int64_t block, double* y, int64_t n) {
      square<<<(n + block - 1) / block, block>>>(y, n);
      return cudaGetLastError();
    }
"""


def test_a_search_outlives_every_fault_and_meters_its_finalists(home):
    home.show_gpus()
    home.squares("ceilings: false", backends="cuda", sizes=1e7, tune="energy", timeout_s=25)
    home.write("squares/cuda.py", BACKEND)
    home.write("squares/cuda.cu", KERNEL)
    home.run()
    cells = kw.load(home.root / "reports/t")
    found = {tuple(row.record["tunables"].values()): row for row in cells.itertuples()}
    for variant, status, cause in [
        ((2048, 0), "failed", "invalid"),
        ((32, 1), "failed", "planted"),
        ((32, 2), "failed", "illegal"),
        ((32, 3), "timeout", "timeout_s"),
        ((32, 4), "wrong", "1 of 10000000"),
    ]:
        assert found[variant].status == status
        assert cause in found[variant].reason.lower()
    assert found[256, 0].winner
    assert found[256, 0].joules_per_unit < found[32, 0].joules_per_unit
    assert "tunables: {cuda: {block: 256, fault: 0}}" in home.output
    assert "Pareto front" in (home.root / "reports/t/index.html").read_text()
    assert home.run() == []


def test_bench_searches_a_kernel_that_cannot_always_launch():
    import cupy as cp

    source = """extern "C" __global__ void twice(const float* x, float* y, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = 2 * x[i];
    }"""
    kernel = cp.RawKernel(source, "twice")

    def twice(x, block):
        y = cp.empty_like(x)
        kernel((-(-x.size // block),), (block,), (x, y, cp.int32(x.size)))
        return y

    cells = kw.bench(
        kw.Function(twice, arrays="cupy", tunables={"block": [32, 2048, 256]}),
        lambda n, dtype, rng: (rng.random(n, dtype),),
        reference=lambda x: 2 * x,
        sizes=1e7,
        tune="time",
    )
    assert list(cells[cells.winner].tunables) == ['{"block": 256}']
    assert list(cells[cells.status == "failed"].tunables) == ['{"block": 2048}']
