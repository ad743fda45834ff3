"""Choose one problem for each workload and device, and find its winners.

The report's overview and the console both show these headlines.
"""

from collections.abc import Callable
from typing import NamedTuple

from kernelwatt.analysis import units
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import DEFAULT_PROTOCOL, label, param_text, setting
from kernelwatt.analysis.measurements import Measurements, energies_of
from kernelwatt.analysis.ranking import Ranking, rank_cells, sizes_to_rank
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class Headline(NamedTuple):
    """The problem that stands for one workload on one device, with its ranking by kernel time."""

    kernel: Ranking
    cells: list[Record]
    """The timed cells of that setting and device, at every size. Some may be unranked."""
    parameters: str
    """Which of the workload's sets of parameters this is, or "" if it has only one."""

    @property
    def cell(self) -> Record:
        """The fastest cell."""
        return self.kernel.best.cell

    def total(self, measurements: Measurements) -> Ranking:
        """Rank the same cells by total time."""
        return rank_cells(self.kernel.cells, "total_s", measurements)

    def energies(self, measurements: Measurements) -> list[Ranking | None]:
        """Rank by the energy of the kernel, and by that of a whole run.

        The energy is the GPU's or, on a CPU, the host's. It may have been measured at another n.
        """
        kernel, total = (self._energy(scope, measurements) for scope in energies_of(self.cell))
        # Only the total is known for the programs that have their own timer.
        return [None if is_of_program(self.cell) else kernel, total]

    def _energy(self, quantity: str, measurements: Measurements) -> Ranking | None:
        metered = [cell for cell in self.cells if measurements.read(cell, quantity)]
        if not (sizes := sizes_to_rank(metered)):
            return None
        return rank_cells((c for c in metered if c["n"] == sizes[0]), quantity, measurements)


def headlines(measurements: Measurements) -> list[Headline]:
    """Return a headline for each device and workload that has a ranked cell.

    The study's own come first, and GPUs before CPUs.
    """

    def row(cell: Record) -> tuple[bool, bool, str, str]:
        return "origin" in cell, cell["device_kind"] != "gpu", cell["device"], cell["workload"]

    groups = (cells for _, cells in sorted(group_by(measurements.timed, row).items()))
    return [_headline(cells, measurements) for cells in groups if any(map(is_ranked, cells))]


def outcome(ranking: Ranking, name: Callable[[Record], str] = label) -> str:
    """Say who wins, as in "cuda wins, 2.00× ahead of cupy"."""
    winners = [name(winner.cell) for winner in ranking.winners]
    if not ranking.places[1:]:
        return f"{winners[0]} has no rival"
    said = f"{units.listed(winners)} are tied" if winners[1:] else f"{winners[0]} wins"
    if ranking.runner_up and ranking.lead:
        said += f"; {winners[0]} is" if winners[1:] else ","
        said += f" {units.ratio(ranking.lead)} ahead of {name(ranking.runner_up.cell)}"
    return said


def _headline(cells: list[Record], measurements: Measurements) -> Headline:
    """Choose among the settings of one workload and device.

    A setting must have more than half as many backends as the fullest. The largest n then decides,
    then a precision other than f64, and then the most backends and sizes. If the winner also wins
    a setting whose energy was measured, that is preferred. The fastest of the rest is taken.
    """
    options = [
        Headline(rank_cells((c for c in own if c["n"] == n), "kernel_s", measurements), own, "")
        for own in group_by(cells, setting).values()
        for n in sizes_to_rank(own)[:1]
    ]
    options = [o for o in options if o.cell["protocol"]["name"] == DEFAULT_PROTOCOL] or options
    most = max(map(_backend_count, options))

    def size(option: Headline) -> tuple[bool, int, bool]:
        cell = option.cell
        return 2 * _backend_count(option) > most, cell["n"], cell["precision"] != "f64"

    def detail(option: Headline) -> tuple[int, int, float]:
        sizes = {cell["n"] for cell in option.cells}
        return _backend_count(option), len(sizes), -option.kernel.best.value

    largest = max(map(size, options))
    alike = [option for option in options if size(option) == largest]
    winner = max(alike, key=detail).cell["backend"]
    chosen = max(
        (option for option in alike if option.cell["backend"] == winner),
        key=lambda option: (any(option.energies(measurements)), detail(option)),
    )
    return chosen._replace(parameters=_parameters(chosen, cells))


def _backend_count(option: Headline) -> int:
    by_size = group_by(option.cells, lambda cell: cell["n"]).values()
    return max(len({cell["backend"] for cell in own}) for own in by_size)


def _parameters(chosen: Headline, cells: list[Record]) -> str:
    cell = chosen.cell
    varied = ", ".join(
        f"{name} = {param_text(value)}"
        for name, value in sorted(cell["params"].items())
        if value is not None and any(other["params"].get(name) != value for other in cells)
    )
    problem = setting(cell)._replace(params=""), cell["n"]
    alike = [c for c in cells if (setting(c)._replace(params=""), c["n"]) == problem]
    if (count := len({setting(other).params for other in alike if is_ranked(other)})) < 2:
        return varied
    least_s = min(other["timing"]["kernel_s"] for other in alike if is_ranked(other))
    which = "the shortest time" if chosen.kernel.best.value <= least_s else "one"
    return f"{varied}{': ' if varied else ''}{which} of {count:,} parameter sets"
