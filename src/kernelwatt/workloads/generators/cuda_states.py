"""The Python side of xorwow_states and xoroshiro_states, the two generators of plain CUDA C."""

from typing import NamedTuple


class Generator(NamedTuple):
    state_bytes: int
    seed_entry: str
    is_xoroshiro: bool


def generator_named(name: str | None) -> Generator:
    """CUDA C's own is XORWOW."""
    if name == "xoroshiro":
        return Generator(16, "seed_xoroshiro", is_xoroshiro=True)
    return Generator(48, "seed", is_xoroshiro=False)
