"""One Triton kernel, in which each program takes a share of the particles through every layer."""

import torch
import triton
import triton.language as tl

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.generators.triton_philox import rand2x_f64
from kernelwatt.workloads.slab.problem import Slab, Tally

DEVICE = "cuda"
DTYPES = {"f32": tl.float32, "f64": tl.float64}
BLOCK = 256


@triton.jit(do_not_specialize=["n", "share", "layers", "seed"])
def follow(
    counts: tl.tensor,
    depth: tl.tensor,
    n: tl.int64,
    share: tl.int32,
    layers: tl.int32,
    opacity: tl.float64,  # without the annotation, Triton would pass a float as f32
    thickness: tl.float64,
    seed: tl.int64,
    REAL: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Add the number transmitted and the draws to `counts`, and the depths to `depth`."""
    ROWS: tl.constexpr = 4 if REAL.is_fp32() else 2  # the numbers from one Philox call
    minus_path, limit = tl.full((), -1 / opacity, REAL), tl.full((), thickness, REAL)
    first = tl.program_id(0).to(tl.int64) * share
    alive = tl.minimum(n - first, share).to(tl.int32)
    draws, total = tl.zeros((), tl.int64), tl.zeros((), tl.float64)
    for _ in range(layers):
        absorbed, depths = tl.zeros((BLOCK,), tl.int32), tl.zeros((BLOCK,), REAL)
        for start in range(0, alive, ROWS * BLOCK):
            i = start + tl.arange(0, BLOCK)
            u = tl.rand4x(seed, first + i) if REAL.is_fp32() else rand2x_f64(seed, first + i)
            for row in tl.static_range(ROWS):
                distance = tl.log(u[row]) * minus_path  # u = 0 gives infinity, so it survives
                inside = (distance < limit) & (i + row * BLOCK < alive)
                absorbed += inside.to(tl.int32)
                depths += tl.where(inside, distance, 0)
        draws += alive
        alive -= tl.sum(absorbed)
        total += tl.sum(depths)
        first += n  # each layer has its own n counters of the generator
    tl.atomic_add(counts, alive.to(tl.int64))
    tl.atomic_add(counts + 1, draws)
    tl.atomic_add(depth, total)


class Triton(Backend[Slab]):
    runtime = "cuda"
    note = (
        "Philox4x32-10, through tl.rand4x, in one kernel. An f64 number takes 53 bits from"
        " tl.randint4x. No random number is written to memory."
    )
    outputs = ("counts", "depth")
    largest_n = 2**46

    def allocate(self) -> None:
        self.counts = torch.empty(2, dtype=torch.int64, device=DEVICE)
        self.depth = torch.empty(1, dtype=torch.float64, device=DEVICE)

    def run(self) -> None:
        slab, real = self.problem, DTYPES[self.problem.precision]
        share = triton.cdiv(slab.n, self.device.stride_grid(slab.n).blocks)
        medium = slab.layers, float(slab.opacity), float(slab.thickness)
        outputs = self.counts.zero_(), self.depth.zero_()
        launch = follow[(triton.cdiv(slab.n, share),)]
        launch(*outputs, slab.n, share, *medium, slab.seed, real, BLOCK, num_warps=8)

    def download(self) -> Tally:
        transmitted, draws = self.counts.tolist()
        return Tally(transmitted, draws, self.depth.item())
