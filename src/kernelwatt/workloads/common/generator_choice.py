"""The `generator` parameter of rng and slab, with which two stacks draw by the same algorithm."""

from dataclasses import dataclass, field

from kernelwatt.api.errors import unknown
from kernelwatt.api.problem import MonteCarlo, TextParameter

GENERATORS = ("xoroshiro", "xorwow")
OFFERED_BY = ("cuda", "numba_cuda")
"""The shipped backends that obey it. The planner skips every other one."""


def _read(text: str) -> str | None:
    word = text.strip().casefold()
    if word not in ("own", *GENERATORS):
        raise unknown("generator", text, ("own", *GENERATORS))
    return None if word == "own" else word


_MEANING = f"{' or '.join(GENERATORS)}, for {' and '.join(OFFERED_BY)}; own leaves each its own"


@dataclass(frozen=True)
class GeneratorChoice(MonteCarlo):
    """A problem whose generator a study may name. None leaves each backend its own."""

    # By keyword only, so that a subclass's parameters follow the seed.
    generator: str | None = field(
        default=None,
        kw_only=True,
        metadata={"parameter": TextParameter(None, _read, False, _MEANING)},
    )

    def __post_init__(self) -> None:
        if self.generator is not None:
            self.settle(generator=_read(self.generator))
