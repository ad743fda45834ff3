"""Write on the CPU with non-temporal stores.

They bypass the cache, so a cache line is not read from memory before it is overwritten.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from kernelwatt.api.problem import Array
from kernelwatt.workloads.ceilings.threads import on_every_core
from kernelwatt.workloads.ceilings.write.host_memset import HostMemset
from kernelwatt.workloads.ceilings.write.problem import WORD

LINE_WORDS, LINE_BYTES = 16, 64


@intrinsic
def stream_line(typing: Any, address: Any) -> Any:
    """Fill the 64-byte cache line at `address` with WORD, by one non-temporal vector store."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line = ir.VectorType(ir.IntType(32), LINE_WORDS)
        pointer = builder.inttoptr(arguments[0], line.as_pointer())
        store = builder.store(line([WORD] * LINE_WORDS), pointer, align=LINE_BYTES)
        store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    return numba.void(numba.intp), generate


@numba.njit(nogil=True)
def stream(words: Array) -> None:
    """Fill `words` with WORD: whole cache lines by non-temporal stores, the rest by plain ones."""
    start = numba.intp(words.ctypes.data)
    head = min(-start % LINE_BYTES // words.itemsize, len(words))
    lines = (len(words) - head) // LINE_WORDS
    for line in range(lines):
        stream_line(start + head * words.itemsize + line * LINE_BYTES)
    for i in range(len(words) - lines * LINE_WORDS):  # before the first line, and after the last
        words[i if i < head else i + lines * LINE_WORDS] = WORD


class HostStream(HostMemset):
    def run(self) -> None:
        on_every_core(stream, self.words)
