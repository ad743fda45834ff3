"""An OpenCL kernel that does nothing but one 16-byte load and store a thread."""

from functools import cache
from typing import Any

import pyopencl as cl

from kernelwatt.workloads.ceilings.copy._buffers import Buffers

SOURCE = """kernel void move(global uint4* to, global const uint4* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}"""


@cache
def move(context: Any) -> Any:
    return cl.Program(context, SOURCE).build().move


class OpenclLoadStore(Buffers):
    runtime = "opencl"

    def run(self) -> None:
        queue, packets = self.words.queue, self.problem.n // 4
        move(queue.context)(queue, (packets,), None, self.words.data, self.source.data)
