"""Take a cell's samples from the timer of a `SelfTimed` backend."""

from collections.abc import Callable
from typing import NamedTuple

from kernelwatt.api.self_timed import SelfTimed
from kernelwatt.runtimes.base import TimedRuntime

MIN_STEPS = 50
"""A kernel must last this many steps of the timer, which is then off by 2% at most."""


class OwnTimer(NamedTuple):
    """A `sampling.Clock` that reads the backend's own timer."""

    backend: SelfTimed
    device: TimedRuntime

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        self.backend.kernel_s = 0
        work()
        return self.backend.kernel_s

    def synchronize(self) -> None:
        self.device.synchronize()

    def skip_reason(self, protocol: str) -> str:
        """Return why the timer cannot time runs like the backend's last one, or ""."""
        if protocol == "batch":
            return "its own timer gives its kernel time, and the batch protocol uses the host's"
        if self.backend.kernel_s < MIN_STEPS * (step_s := self.backend.timer_step_s):
            return (
                f"its own timer counts in steps of {1e3 * step_s:g} ms, and the kernel must take"
                f" {MIN_STEPS} of them: take a larger n"
            )
        return ""
