import numpy as np
import torch

from ._on_gpu import GpuBackend

TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}

torch.set_float32_matmul_precision("highest")  # "high" would use TF32, which has f16's digits


class Torch(GpuBackend):
    note = "torch.matmul, which calls cuBLAS, with TF32 off."

    def allocate(self) -> None:
        n, dtype = self.problem.n, TYPES[self.problem.precision]
        self.a, self.b, self.c = (torch.empty(n, n, dtype=dtype, device="cuda") for _ in range(3))

    def upload(self) -> None:
        for tensor, array in zip((self.a, self.b), self.problem.factors, strict=True):
            # from_numpy does not take bfloat16, so hand it the bytes.
            tensor.copy_(torch.from_numpy(array.view(np.uint8)).view(tensor.dtype))

    def run(self) -> None:
        torch.matmul(self.a, self.b, out=self.c)
