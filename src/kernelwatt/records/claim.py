"""A claim, as the planner hands it to the report. docs/claims.md describes every key."""

from typing import Any, Literal, TypedDict

ClaimKind = Literal["ratio", "order", "crossover", "exponent", "value"]
KINDS: tuple[ClaimKind, ...] = ("ratio", "order", "crossover", "exponent", "value")

ANY_SIZE = [1, 2**62]

QUANTITIES = {
    "kernel_s": ("kernel time", "s"),
    "total_s": ("total time", "s"),
    "with_transfers_s": ("kernel time with transfers", "s"),
    "enqueue_s": ("time to enqueue", "s"),
    "free_s": ("time to free", "s"),
    "unsynchronised_free_s": ("time to free, unsynchronised", "s"),
    "rate": ("rate", "/s"),
    "joules_per_unit": ("kernel energy", "J"),
    "total_joules_per_unit": ("whole run's energy", "J"),
    "power_w": ("whole run's power", "W"),
    "utilisation": ("whole run's utilisation", "%"),
    "accesses": ("most memory accesses", ""),
    "f64_instructions": ("f64 instructions", ""),
}
"""What a claim can be about: each one's name in the report, and its unit."""


class Operand(TypedDict):
    """Some cells, of which the best counts at each size, and what is read from them."""

    workload: str
    backends: list[str]
    precision: str
    params: dict[str, Any]
    """All of them, with files by their content."""
    ranks: list[int | None]
    """None stands for n. Empty unless a backend uses MPI."""
    protocol: str
    device: str
    """auto, cpu, gpu or words of a model's name."""
    sizes: list[int]
    """The least and the greatest n."""
    of: str


class Published(TypedDict):
    hardware: str
    value: float
    bound: str
    """<, ≤, > or ≥, if the value is only a bound."""
    parts: list[float]
    """The two figures whose quotient it is, if it was given as one."""


class Claim(TypedDict):
    name: str
    says: str
    source: str
    note: str
    kind: ClaimKind
    sides: list[Operand]
    published: list[Published]
    points: dict[str, list[tuple[int, float]]]
