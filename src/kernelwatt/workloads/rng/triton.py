"""One Triton kernel that generates and stores, with no generator state in memory."""

import torch
import triton
import triton.language as tl

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.generators.triton_philox import rand2x_f64
from kernelwatt.workloads.rng.problem import Rng

DEVICE = "cuda"
DTYPES = {"f32": torch.float32, "f64": torch.float64}
BLOCK = 2048


@triton.jit(do_not_specialize=["seed"])  # or some seeds would get a kernel of their own
def generate(values: tl.tensor, n: tl.tensor, seed: tl.int64, BLOCK: tl.constexpr) -> None:
    first = tl.program_id(0).to(tl.int64) * BLOCK
    # Interleaving puts the numbers of one Philox call side by side, for a 16-byte store.
    if values.dtype.element_ty.is_fp32():
        a, b, c, d = tl.rand4x(seed, first + tl.arange(0, BLOCK // 4))
        a, b = tl.interleave(a, c), tl.interleave(b, d)
    else:
        a, b = rand2x_f64(seed, first + tl.arange(0, BLOCK // 2))
    i = first + tl.arange(0, BLOCK)
    tl.store(values + i, tl.interleave(a, b), mask=i < n)


class Triton(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10, through tl.rand4x. An f64 number takes 53 bits from tl.randint4x."
    outputs = ("values",)

    def allocate(self) -> None:
        dtype = DTYPES[self.problem.precision]
        self.values = torch.empty(self.problem.n, dtype=dtype, device=DEVICE)

    def run(self) -> None:
        n = self.problem.n
        generate[(triton.cdiv(n, BLOCK),)](self.values, n, self.problem.seed, BLOCK)
