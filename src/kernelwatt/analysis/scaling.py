"""Strong scaling: how the time of one problem falls as a backend gets more ranks or threads."""

from typing import NamedTuple

from kernelwatt.analysis import mpi
from kernelwatt.analysis.groups import count_text, label
from kernelwatt.analysis.measurements import Measurements, combined_half_width, interval
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.schema import Record


class ScalingStep(NamedTuple):
    """One count's speed-up and parallel efficiency over the lowest count that was measured."""

    record: Record
    workers: int
    """The number of ranks or of threads."""
    speed_up: float
    efficiency: float
    half_width: float | None
    """That of the 95% interval of both values' logarithms, or None for the lowest count."""

    @property
    def speed_up_interval(self) -> tuple[float, float] | None:
        return interval(self.speed_up, self.half_width)

    @property
    def efficiency_interval(self) -> tuple[float, float] | None:
        return interval(self.efficiency, self.half_width)

    @property
    def communicating(self) -> float | None:
        return mpi.communicating(self.record)


class Scaling(NamedTuple):
    """The cells that differ only in one axis, with the lowest count first."""

    axis: str
    label: str
    """The cells' label without that axis."""
    steps: list[ScalingStep]

    @property
    def baseline(self) -> str:
        """The count that the speed-ups are relative to, such as "1 thread"."""
        return count_text(self.steps[0].workers, self.axis)


def over_ranks(cells: list[Record], measurements: Measurements) -> list[Scaling]:
    """Return the scalings of one setting's ranked MPI cells, even those with one rank count."""
    return _scalings([cell for cell in cells if "mpi" in cell], "ranks", measurements)


def over_threads(cells: list[Record], measurements: Measurements) -> list[Scaling]:
    """Return the scalings of one setting's ranked cells that ran with several thread counts."""
    found = _scalings([cell for cell in cells if "threads" in cell], "threads", measurements)
    return [scaling for scaling in found if scaling.steps[1:]]


def _scalings(cells: list[Record], axis: str, measurements: Measurements) -> list[Scaling]:
    def workers(cell: Record) -> int:
        return int(getattr(Axes.of(cell), axis))

    def step(cell: Record, base: Record) -> ScalingStep:
        speed_up = base["timing"]["kernel_s"] / cell["timing"]["kernel_s"]
        efficiency = speed_up * workers(base) / workers(cell)
        times = [] if cell is base else [measurements.read(c, "kernel_s") for c in (base, cell)]
        widths = [time.half_width if time else None for time in times]
        half_width = combined_half_width(*widths) if widths else None
        return ScalingStep(cell, workers(cell), speed_up, efficiency, half_width)

    without_axis = {axis: Axes._field_defaults[axis]}
    ordered = sorted(cells, key=lambda cell: (cell["n"], workers(cell)))
    groups = group_by(ordered, lambda c: (label(c, **without_axis), c["device"], c["n"]))
    return [
        Scaling(axis, name, [step(cell, own[0]) for cell in own])
        for (name, _, _), own in groups.items()
    ]
