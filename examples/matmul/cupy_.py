import cupy as cp

from ._on_gpu import GpuBackend


class Cupy(GpuBackend):
    note = "cupy.dot, which calls cuBLAS. It sums f16 and bf16 in f32, and leaves TF32 off."

    def allocate(self) -> None:
        shape = self.problem.n, self.problem.n
        self.a, self.b, self.c = (cp.empty(shape, self.problem.dtype) for _ in range(3))

    def upload(self) -> None:
        self.a.set(self.problem.factors[0])
        self.b.set(self.problem.factors[1])

    def run(self) -> None:
        cp.dot(self.a, self.b, out=self.c)
