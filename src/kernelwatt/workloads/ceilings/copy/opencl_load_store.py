"""Copy with an OpenCL kernel in which each work-item loads and stores 16 bytes."""

from functools import cache
from typing import Any

import pyopencl as cl

from kernelwatt.workloads.ceilings.copy._buffers import CopyBackend

SOURCE = """kernel void move(global uint4* to, global const uint4* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}"""


@cache
def move(context: Any) -> Any:
    """Build the copy kernel, once per OpenCL context."""
    return cl.Program(context, SOURCE).build().move


class OpenclLoadStore(CopyBackend):
    runtime = "opencl"

    def run(self) -> None:
        queue, packets = self.words.queue, self.problem.n // 4
        move(queue.context)(queue, (packets,), None, self.words.data, self.source.data)
