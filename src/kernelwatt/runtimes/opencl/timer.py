"""Time work on an OpenCL GPU by the GPU's own clock."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl

from kernelwatt.runtimes.base import hold_s

# This kernel keeps the GPU busy while the host queues a run. An OpenCL kernel cannot read a clock,
# so it runs a chain of dependent steps, whose speed is measured beforehand.
_SOURCE = """kernel void spin(global uint* out, uint turns) {
    uint x = turns;
    for (uint turn = 0; turn < turns; ++turn) x = (x ^ x >> 7) * 2654435761u + turn;
    *out = x;
}"""
_TRIAL_TURNS, _TRIALS = 100_000, 5


class Timer:
    """Measures the time from the end of one kernel to the start of another, around the work.

    It uses kernels because not every driver gives a timestamp to a marker.
    """

    def __init__(self, queue: Any) -> None:
        self._queue = queue
        self._kernel = cl.Program(queue.context, _SOURCE).build().spin
        self._out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 4)
        trials = [self._spin(_TRIAL_TURNS) for _ in range(_TRIALS)]
        queue.finish()
        self._turns_per_s = (
            _TRIAL_TURNS * 1e9 / min(t.profile.end - t.profile.start for t in trials)
        )

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """Return the GPU's seconds for `work`, which takes the host about `enqueue_s` to queue.

        The first kernel keeps the GPU busy until the host has queued the work and the second
        kernel, so that the time leaves out the launch.
        """
        before = self._spin(int(hold_s(enqueue_s) * self._turns_per_s))
        work()
        after = self._spin(0)
        self._queue.finish()
        return float(after.profile.start - before.profile.end) / 1e9

    def _spin(self, turns: int) -> Any:
        return self._kernel(self._queue, (1,), (1,), self._out, np.uint32(turns))
