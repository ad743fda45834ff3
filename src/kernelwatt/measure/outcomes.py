"""The outcomes that every protocol can come to."""

from typing import Any

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem, Verdict
from kernelwatt.api.runtime import Runtime
from kernelwatt.records.schema import Outcome

HEADROOM_BYTES = 2**29
"""For compiled code and the check's temporaries."""


def too_large(backend: type[Backend[Any]], problem: Problem, device: Runtime) -> Outcome | None:
    footprint, available = backend(problem, device).footprint(), device.available_bytes()
    needed = footprint + min(HEADROOM_BYTES, 8 * footprint)
    if needed > available:
        sizes = f"needs {needed / 1e9:.3g} GB, {available / 1e9:.3g} GB are free"
        return {"status": "skipped", "reason": f"too large for memory: {sizes}"}
    if backend.largest_n and problem.n > backend.largest_n:
        return {"status": "skipped", "reason": f"it indexes at most {backend.largest_n:,} items"}
    return None


def judged(verdict: Verdict) -> Outcome:
    return {
        "status": "wrong" if verdict.faults else "ok",
        "reason": "; ".join(verdict.faults),
        "answer": verdict.answer,
    }


def wrong_after(what: str, faults: list[str]) -> Outcome:
    """For a backend that passed its first check, and failed a later one."""
    return judged(Verdict({}, [f"after {what}, {fault}" for fault in faults]))
