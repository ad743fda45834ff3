"""For each workload and device: who is fastest, who is cheapest, by how much, and from what n."""

from collections.abc import Container, Iterable
from itertools import pairwise
from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings, Standing
from kernelwatt.analysis.groups import setting, shown
from kernelwatt.analysis.readings import Reading, Readings
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record

Race = list[Reading]
"""Each backend's best cell of one setting, size and device. The winner comes first."""


class Reign(NamedTuple):
    backend: str
    first_n: int
    last_n: int
    is_cut_short: bool = False
    """Whether it ends because its backend was not measured at the next size."""


class Win(NamedTuple):
    race: Race
    reigns: list[Reign]
    """Over the sizes at which the winner had a rival, if there are several."""

    @property
    def best(self) -> Reading:
        return self.race[0]

    @property
    def tied(self) -> Race:
        """The others whose difference from the best is within its interval."""
        return _tied(self.race)

    @property
    def runner_up(self) -> Reading | None:
        return next((reading for reading in self.race[1:] if reading not in self.tied), None)


class Headline(NamedTuple):
    kernel: Win
    standing: Standing
    total: Win
    energy: Win | None
    total_energy: Win | None
    variant: str
    """The parameters that tell its problem from the workload's others."""


def headlines(readings: Readings, ceilings: Ceilings) -> list[Headline]:
    """The study's own first, and cards before hosts. Included bundles share a device's line."""

    def line(cell: Record) -> tuple[bool, bool, str, str]:
        return "origin" in cell, cell["device_kind"] != "gpu", cell["workload"], cell["device"]

    found, by_workload = [], group_by(readings.cells, lambda cell: cell["workload"])
    scopes = "joules_per_unit", "total_joules_per_unit"
    for _, cells in sorted(group_by(readings.cells, line).items()):
        metered = {setting(c)[1:] for c in cells if any(readings.read(c, of) for of in scopes)}
        kernel = _win(_races(cells, "kernel_s", readings), metered=metered)
        assert kernel
        best = kernel.best.cell
        own = [cell for cell in cells if setting(cell) == setting(best)]
        total = _win(_races(own, "total_s", readings), best["n"])
        assert total
        alike = [cell for cell in cells if setting(cell)[1:] == setting(best)[1:]]
        energy, total_energy = (_win(_races(alike, scope, readings)) for scope in scopes)
        variant = _variant(best, by_workload[best["workload"]])
        found.append(
            Headline(kernel, ceilings.standing(best), total, energy, total_energy, variant)
        )
    return found


def _variant(cell: Record, others: list[Record]) -> str:
    return ", ".join(
        f"{name} = {shown(value)}"
        for name, value in sorted(cell["params"].items())
        if value is not None and any(other["params"].get(name) != value for other in others)
    )


def _races(cells: Iterable[Record], quantity: str, readings: Readings) -> list[Race]:
    read = (reading for cell in cells if (reading := readings.read(cell, quantity)))
    ordered = sorted(read, key=lambda reading: reading.value)
    races = group_by(ordered, lambda reading: (setting(reading.cell), reading.cell["n"])).values()
    return [[own[0] for own in group_by(race, _backend).values()] for race in races]


def _win(races: list[Race], n: int | None = None, metered: Container[object] = ()) -> Win | None:
    """At the largest n that more than half of the fullest field reached.

    Of the problems that the same backend wins there, one that is `metered` comes first.
    """
    adaptive = [race for race in races if race[0].cell["protocol"]["name"] == "adaptive"]
    if not (races := adaptive or races):
        return None
    by_setting = group_by(races, lambda race: setting(race[0].cell))
    fullest = max(map(len, races))

    def merit(race: Race) -> tuple[object, ...]:
        cell = race[0].cell
        is_wanted = cell["n"] == n if n else 2 * len(race) > fullest
        is_first = cell["precision"] != "f64"
        sizes = len(by_setting[setting(cell)])
        return is_wanted, cell["n"], is_first, len(race), sizes, cell.get("measured_at", "")

    first = max(races, key=merit)
    alike = (r for r in races if merit(r)[:3] == merit(first)[:3])
    alike = (r for r in alike if _backend(r[0]) == _backend(first[0]))
    chosen = max(alike, key=lambda race: (setting(race[0].cell)[1:] in metered, merit(race)))
    return Win(chosen, _reigns(by_setting[setting(chosen[0].cell)], _backend(chosen[0])))


def _reigns(races: list[Race], winner: str) -> list[Reign]:
    """With as few changes of winner as the ties allow."""
    contested = [race for race in races if race[1:] and winner in map(_backend, race)]
    spans: list[tuple[list[str], int, int]] = []
    for race in sorted(contested, key=lambda race: -race[0].cell["n"]):
        n, leaders = race[0].cell["n"], [_backend(r) for r in (race[0], *_tied(race))]
        if spans and (still := [name for name in spans[0][0] if name in leaders]):
            spans[0] = still, n, spans[0][2]
        else:
            spans.insert(0, (leaders, n, n))
    reigns = [Reign(winner if winner in own else own[0], low, high) for own, low, high in spans]
    fields = {race[0].cell["n"]: set(map(_backend, race)) for race in contested}
    for k, (reign, following) in enumerate(pairwise(reigns.copy())):
        reigns[k] = reign._replace(is_cut_short=reign.backend not in fields[following.first_n])
    return reigns if contested[1:] else []


def _tied(race: Race) -> Race:
    return [reading for reading in race[1:] if not reading.differs_from(race[0])]


def _backend(reading: Reading) -> str:
    return reading.cell["backend"]
