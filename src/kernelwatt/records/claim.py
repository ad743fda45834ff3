"""A claim from a study, with every default filled in, as the planner passes it to the report."""

from typing import Any, Literal, TypedDict

ClaimKind = Literal["ratio", "order", "crossover", "exponent", "value"]
KINDS: tuple[ClaimKind, ...] = ("ratio", "order", "crossover", "exponent", "value")

ANY_SIZE = [1, 2**62]
"""The `sizes` of an operand that does not restrict n."""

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
    "host_joules_per_unit": ("host's kernel energy", "J"),
    "total_host_joules_per_unit": ("host's energy for a whole run", "J"),
    "power_w": ("whole run's power", "W"),
    "utilisation": ("whole run's utilisation", "%"),
    "accesses": ("most memory accesses", ""),
    "f64_instructions": ("f64 instructions", ""),
}
"""The quantities that a claim can be about, each with its label in the report and its unit."""


class Operand(TypedDict):
    """One term of a claim, such as a ratio's numerator: which cells to use, and which quantity.

    If it lists several backends or numbers of ranks or threads, the best one at each size is used.
    """

    workload: str
    backends: list[str]
    precision: str
    params: dict[str, Any]
    """Every parameter of the workload that has a value. An input file is given by its SHA-256."""
    ranks: list[int | None]
    """None means as many ranks as the size n. The list is empty unless a backend uses MPI."""
    threads: list[int | None]
    """The thread counts of its CPU cells. None selects cells whose study set no count."""
    protocol: str
    device: str
    """One of auto, cpu and gpu, or words of a model's name, such as H100."""
    sizes: list[int]
    """The smallest and the largest n to use."""
    of: str
    """The quantity to read from the cells: a key of QUANTITIES."""


class Published(TypedDict):
    """The value that a claim's source reports for one kind of hardware."""

    hardware: str
    value: float
    bound: str
    """One of <, ≤, > and ≥ if the value is only a bound, and otherwise empty."""
    parts: list[float]
    """The numerator and the denominator if the value was written as 206 / 76, otherwise empty."""


class Claim(TypedDict):
    """A published finding, or a target, to check against the measurements."""

    name: str
    says: str
    source: str
    note: str
    kind: ClaimKind
    operands: list[Operand]
    published: list[Published]
    points: dict[str, list[tuple[int, float]]]
    """Published (n, value) pairs to plot beside the measurements, by their label."""
