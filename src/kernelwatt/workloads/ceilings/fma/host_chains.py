"""Measure a CPU's peak flop/s with independent chains of multiply-adds, on every core.

The loop is written in LLVM IR, with the widest vectors that the CPU has. Given plain Python, the
compiler may choose narrower ones.
"""

import platform
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.ceilings.fma.problem import STEPS, Fma
from kernelwatt.workloads.ceilings.threads import CORES, on_every_core

_FEATURES = binding.get_host_cpu_features()
VECTOR_BYTES = 64 if _FEATURES.get("avx512f") else 32 if _FEATURES.get("avx") else 16
CHAINS = 12 if platform.machine() == "x86_64" else 24
"""Enough independent chains to hide the FMA latency, and few enough to stay in registers."""


@intrinsic
def count_group(typing: Any, group: Any, factor: Any, term: Any) -> Any:
    """Run `x = x * factor + term` STEPS times on each of CHAINS vectors.

    Each vector's final value minus its starting value is stored in `group`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = VECTOR_BYTES * 8 // group.dtype.bitwidth
        vector = ir.VectorType(context.get_value_type(group.dtype), lanes)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
        alone = [builder.insert_element(vector(None), a, ir.IntType(32)(0)) for a in arguments[1:]]
        factors, terms = (builder.shuffle_vector(value, value, zeros) for value in alone)
        starts = [vector([float(k)] * lanes) for k in range(CHAINS)]  # or LLVM would merge them
        chains = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, cgutils.intp_t(STEPS)):
            for chain in chains:
                product = builder.fmul(builder.load(chain), factors, flags=["contract"])
                builder.store(builder.fadd(product, terms, flags=["contract"]), chain)
        data = context.make_array(group)(context, builder, arguments[0]).data
        output = builder.bitcast(data, vector.as_pointer())
        for k, (chain, start) in enumerate(zip(chains, starts, strict=True)):
            slot = builder.gep(output, [cgutils.intp_t(k)])
            builder.store(builder.fsub(builder.load(chain), start), slot, align=1)

    return numba.void(group, factor, term), generate


@numba.njit(nogil=True)
def count(counts: Array, factor: float, term: float) -> None:
    """Fill `counts`, one group of CHAINS vectors at a time."""
    size = CHAINS * VECTOR_BYTES // counts.itemsize
    for start in range(0, len(counts) - size + 1, size):
        count_group(counts[start : start + size], factor, term)


class HostChains(Backend[Fma]):
    outputs = ("counts",)
    cpu_threads = CORES

    def allocate(self) -> None:
        self.counts = np.empty(self.problem.n, self.problem.dtype)

    def run(self) -> None:
        one = self.problem.dtype(1)
        on_every_core(lambda part: count(part, one, one), self.counts)
