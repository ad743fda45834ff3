"""The schema of a record's `energy` field."""

from typing import NotRequired

from typing_extensions import TypedDict

from kernelwatt.records.ranges import Amount, Fraction, Positive


class Loop(TypedDict):
    """The GPU's energy, power and conditions while some work was repeated without pause."""

    joules_per_unit: Positive
    uncertainty_j: Amount
    power_w: Positive
    utilisation: Fraction | None
    window_s: Positive
    runs: Positive
    sm_clock_mhz: float | None
    memory_clock_mhz: float | None
    temperature_c: int | None
    throttle_reasons: list[str] | None
    other_processes: int | None


class Energy(TypedDict):
    """The result of an energy measurement."""

    source: str
    """How the energy was read: "counter", "sampled power" or "polled power"."""
    idle_power_w: Positive
    total: Loop
    """The loop of whole passes, from `allocate` to `free`."""
    kernel: NotRequired[Loop]
    """The loop of runs alone, with the energy of any `restore` loop subtracted."""
    restore: NotRequired[Loop]
    """The loop that only restores the input, for a backend whose run overwrites it."""
