"""A mixin for a shipped backend whose library times its own kernel."""

from typing import ClassVar


class SelfTimed:
    """Marks a backend whose `run` is one library call that also allocates, uploads and downloads.

    Its kernel time is what the library's own timer reports, and the whole call counts towards its
    total time. The kernel's energy cannot be told from the call's, so only whole passes are
    metered. This class is not for plugins.
    """

    timer_step_s: ClassVar[float]
    """The resolution of the library's timer."""
    kernel_s: float = 0
    """The kernel time of the last run, which `run` must set."""
