"""Choose between xorwow_states.cuh and xoroshiro_states.cuh, for the plain CUDA C backends."""

from typing import NamedTuple


class Generator(NamedTuple):
    """What a backend needs to allocate, seed and select one of the CUDA C generators."""

    state_bytes: int
    """The size of one thread's state."""
    seed_entry: str
    """The name of the ENTRY function that seeds the states."""
    is_xoroshiro: bool


def generator_named(name: str | None) -> Generator:
    """Return the generator that a problem's `generator` parameter names. The default is XORWOW."""
    if name == "xoroshiro":
        return Generator(16, "seed_xoroshiro", is_xoroshiro=True)
    return Generator(48, "seed", is_xoroshiro=False)
