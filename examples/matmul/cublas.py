"""kernelwatt builds cublas.cu with these flags, and `device.call` runs its ENTRY functions."""

from ._on_gpu import GpuBackend


class Cublas(GpuBackend):
    note = "cublasGemmEx from C++. It sums f16 and bf16 in f32, and leaves TF32 off."
    nvcc_flags = ("-lcublas",)

    def allocate(self) -> None:
        self.device.call("create_handle")
        shape = self.problem.n, self.problem.n
        self.a, self.b, self.c = (self.device.malloc(shape, self.problem.dtype) for _ in range(3))

    def upload(self) -> None:
        self.device.copy(self.a, self.problem.factors[0])
        self.device.copy(self.b, self.problem.factors[1])

    def run(self) -> None:
        self.device.call("multiply", self.a, self.b, self.c, self.problem.n)
