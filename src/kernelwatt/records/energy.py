"""The schema of a record's `energy` field."""

from typing import NotRequired

from typing_extensions import TypedDict

from kernelwatt.records.ranges import Amount, Fraction, Positive

GPU, MODULE, HOST = "gpu", "module", "host"
"""The values of `Energy.covers`."""


class Consumption(TypedDict):
    """The energy and the power of a GPU or of the host while some work was repeated."""

    joules_per_unit: Positive
    uncertainty_j: Amount
    power_w: Positive


class Loop(Consumption):
    """The energy, power and conditions of the cell's device while some work was repeated."""

    utilisation: Fraction | None
    window_s: Positive
    runs: Positive
    sm_clock_mhz: float | None
    memory_clock_mhz: float | None
    temperature_c: int | None
    throttle_reasons: list[str] | None
    other_processes: int | None
    sampled_power_w: NotRequired[Amount]
    """The mean of the power sensor's readings, as a check of the energy counter's `power_w`."""
    sampled_power_uncertainty_w: NotRequired[Amount]
    """How far that mean may be off because the power varied and the readings lag behind it."""
    paused_s: NotRequired[Amount]
    """The part of `window_s` that pauses added. Energy, power and utilisation leave it out."""
    host: NotRequired[Consumption]
    """For a GPU cell, the host's energy over the same window."""


class Host(TypedDict):
    """What the host's energy covers, and the host's state before the loops."""

    zones: list[str]
    """The RAPL zones that were summed, such as "package-0" and "package-0/dram"."""
    idle_power_w: Positive
    busy_cores: Amount
    """How many cores other work kept busy while the idle power was measured."""


class Energy(TypedDict):
    """The result of an energy measurement."""

    source: str
    """How the energy was read: "counter", "sampled power" or "polled power"."""
    covers: NotRequired[str]
    """What the values include: the "gpu" alone; its whole "module", with a CPU and memory; or, for
    a CPU cell, the "host"."""
    gpus: NotRequired[int]
    """The number of GPUs whose energy and power are summed, if it is more than one."""
    host: NotRequired[Host]
    host_reason: NotRequired[str]
    """Why a GPU cell's record lacks the host's energy."""
    idle_power_w: Positive
    total: Loop
    """The loop of whole passes, from `allocate` to `free`, or of a program's whole processes."""
    kernel: NotRequired[Loop]
    """The loop of runs alone, with the energy of any `restore` loop subtracted."""
    restore: NotRequired[Loop]
    """The loop that only restores the input, for a backend whose run overwrites it."""
