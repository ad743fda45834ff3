import numpy as np

from kernelwatt import Backend

from .problem import Matmul


class Numpy(Backend[Matmul]):
    note = "NumPy's BLAS. It has no 16-bit product, so each run converts those to f32 and back."
    outputs = ("c",)

    def run(self) -> None:
        blas_type = np.promote_types(self.problem.dtype, np.float32)
        a, b = (factor.astype(blas_type, copy=False) for factor in self.problem.factors)
        self.c = (a @ b).astype(self.problem.dtype, copy=False)
