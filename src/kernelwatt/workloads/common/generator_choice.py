"""The `generator` parameter of rng and slab, which selects a random number generator.

With it, a study can compare two backends on the same generator.
"""

from dataclasses import dataclass, field

from kernelwatt.api.errors import unknown
from kernelwatt.api.problem import MonteCarlo, TextParameter

GENERATORS = ("xoroshiro", "xorwow")
OFFERED_BY = ("cuda", "numba_cuda")
"""The backends that can switch generators. Any other is skipped if a study names one."""


def _read(text: str) -> str | None:
    word = text.strip().casefold()
    if word not in ("own", *GENERATORS):
        raise unknown("generator", text, ("own", *GENERATORS))
    return None if word == "own" else word


_MEANING = f"{' or '.join(GENERATORS)}, for {' and '.join(OFFERED_BY)}; own for the default"


@dataclass(frozen=True)
class GeneratorChoice(MonteCarlo):
    """A problem whose generator a study may name. None leaves the choice to the backend."""

    # This field is keyword-only, so that a subclass's positional parameters directly follow `seed`.
    generator: str | None = field(
        default=None,
        kw_only=True,
        metadata={"parameter": TextParameter(None, _read, False, _MEANING)},
    )

    def __post_init__(self) -> None:
        if self.generator is not None:
            self.settle(generator=_read(self.generator))

    def _skip_reason(self, backend: str) -> str:
        if not self.generator or backend in OFFERED_BY:
            return ""
        return f"it has only its own generator: {self.generator} is for {' and '.join(OFFERED_BY)}"
