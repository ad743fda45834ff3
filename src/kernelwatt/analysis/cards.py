"""Card against card: what each model is, and how one backend's time differs between them."""

from typing import NamedTuple

from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import Setting, label, machine, setting
from kernelwatt.analysis.readings import Reading, Readings, interval, joined
from kernelwatt.analysis.versus import cores
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Hardware, Record


class Card(NamedTuple):
    origin: str
    name: str
    hardware: Hardware
    cores: int | None
    clock_mhz: int | None
    """The highest that was read."""
    ceilings: dict[str, Record]


class Duel(NamedTuple):
    """One backend on two models, at the largest n that it ran on both."""

    first: Reading
    second: Reading

    @property
    def ratio(self) -> float:
        return self.first.value / self.second.value

    @property
    def interval(self) -> tuple[float, float] | None:
        return interval(self.ratio, joined(self.first.reach, self.second.reach))

    @property
    def is_same_source(self) -> bool:
        """A hash also covers the budget, which does not matter here."""
        cells = self.first.cell, self.second.cell
        files = [cell.get("provenance", {}).get("sources") for cell in cells]
        hashes = {cell["source_hash"] for cell in cells}
        return len(hashes) == 1 or (files[0] is not None and files[0] == files[1])


class Contest(NamedTuple):
    setting: Setting
    series: dict[str, dict[str, list[Record]]]
    """By backend and model, in order of size."""
    duels: list[Duel]


def cards(cells: list[Record], ceilings: Ceilings) -> list[Card]:
    """Of ok cells: a line for each model, from one machine."""
    found = []
    for name, all_cells in _by_model(cells).items():
        own = _of_one_machine([c for c in all_cells if machine(c) in ceilings.best] or all_cells)
        hardware = own[0].get("provenance", {}).get("hardware", {})
        read = (state.get("sm_clock_mhz") for cell in own for state in cell.get("conditions", []))
        clock_mhz = max(filter(None, read), default=None)
        limits = ceilings.best.get(machine(own[0]), {})
        found.append(
            Card(own[0].get("origin", ""), name, hardware, cores(hardware), clock_mhz, limits)
        )
    return found


def contests(readings: Readings) -> list[Contest]:
    found = []
    for shared, cells in group_by(readings.cells, lambda c: setting(c)._replace(origin="")).items():
        series, duels = {}, []
        for backend, own in group_by(cells, label).items():
            by_model = {name: _of_one_machine(there) for name, there in _by_model(own).items()}
            first, *others = list(by_model.values()) or [[]]
            if met := [duel for other in others if (duel := _duel(first, other, readings))]:
                series[backend] = by_model
                duels += met
        if duels:
            found.append(Contest(shared, series, duels))
    return found


def _by_model(cells: list[Record]) -> dict[str, list[Record]]:
    """The study's own first."""
    on_cards = [cell for cell in cells if cell["device_kind"] == "gpu"]
    on_cards.sort(key=lambda cell: ("origin" in cell, cell["device"]))
    return group_by(on_cards, lambda cell: cell["device"])


def _of_one_machine(cells: list[Record]) -> list[Record]:
    """The study's own, or else those of the bundle that has the most of today's source."""
    groups = group_by(sorted(cells, key=lambda cell: cell["n"]), machine).values()

    def merit(own: list[Record]) -> tuple[bool, int, int, int]:
        current = sum(not cell.get("source_changed") for cell in own)
        return "origin" not in own[0], current, len(own), own[-1]["n"]

    return max(groups, key=merit)


def _duel(first: list[Record], second: list[Record], readings: Readings) -> Duel | None:
    theirs = {cell["n"]: cell for cell in second}
    if not (common := [cell for cell in first if cell["n"] in theirs]):
        return None
    one, other = (readings.read(cell, "kernel_s") for cell in (common[-1], theirs[common[-1]["n"]]))
    return Duel(one, other) if one and other else None
