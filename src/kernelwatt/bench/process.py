"""Share the caller's process: keep its settings, bound a call's time, and report its errors."""

import logging
import os
import random
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.bench.code import is_users_module
from kernelwatt.execution import locks
from kernelwatt.measure.outcomes import is_out_of_memory
from kernelwatt.records.schema import Outcome

QUIET_WAIT_S = 2
"""How long to wait for the machine's lock before saying so."""

logger = logging.getLogger(__name__)
_this_thread = threading.local()


class Timeout(BaseException):
    """A call has taken too long. It is no Exception, so that the function does not catch it."""


@contextmanager
def settings_kept() -> Iterator[None]:
    """Restore the global random states, which the functions advance by an unknown amount."""
    if getattr(_this_thread, "is_measuring", False):  # it would wait for its own lock
        raise BadInput("bench cannot be called by a function that it is measuring")
    with ExitStack() as undo:
        _this_thread.is_measuring = True
        undo.callback(setattr, _this_thread, "is_measuring", False)
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state(legacy=False))
        if "KMP_DUPLICATE_LIB_OK" not in os.environ:  # importing threadpoolctl sets it
            undo.callback(os.environ.pop, "KMP_DUPLICATE_LIB_OK", None)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        yield


@contextmanager
def machine_locked(gpus: list[str]) -> Iterator[None]:
    """Hold `locks.measuring`. A long wait is logged as a warning, which Python shows by default."""
    text = "Waiting for another kernelwatt job on this machine to finish ..."
    notice = threading.Timer(QUIET_WAIT_S, logger.warning, [text])
    with ExitStack() as held:
        notice.start()
        try:
            held.enter_context(locks.measuring(gpus))
        finally:
            notice.cancel()
            notice.join()
        yield


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise Timeout after this time. That needs the main thread, and no alarm of the user's."""
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.getsignal(signal.SIGALRM)
    if not is_main or handler is None or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def expire(*_: Any) -> None:
        raise Timeout(f"still running at timeout_s = {seconds:g}")

    with ExitStack() as undo:
        undo.callback(signal.signal, signal.SIGALRM, handler)
        signal.signal(signal.SIGALRM, expire)
        undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield


def guarded(measure: Callable[[], Outcome]) -> Outcome:
    """Return the outcome of `measure`, or that of whatever it raises, unless that is Ctrl-C."""
    try:
        with np.errstate(**np.geterr()):  # one function's `np.seterr` must not fail the next
            return measure()
    except KeyboardInterrupt:
        raise
    except Timeout as error:
        return Outcome(status="timeout", reason=str(error))
    except BaseException as error:
        reason = describe(error)
        return Outcome(status="skipped" if is_out_of_memory(error) else "failed", reason=reason)


def describe(error: BaseException) -> str:
    """Return an exception's type and message, after the user's function and line that raised it."""
    if isinstance(error, BadInput):
        return str(error)
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users_module(frame.f_globals.get("__name__")):
            place = f"{frame.f_code.co_name}, line {line}: "
    return f"{place}{type(error).__name__}: {error}".removesuffix(": ")
