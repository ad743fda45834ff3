"""Compare the variants of one backend on one problem, and name the winner.

Only cells count here. The quick times of a search's trials never decide anything.
"""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import key_in_bundle
from kernelwatt.analysis.measurements import (
    MeasuredValue,
    Measurements,
    energies_of,
    quotient,
)
from kernelwatt.analysis.ranking import rank
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.kinds import SEARCH
from kernelwatt.records.schema import Record
from kernelwatt.records.search import Trial

MAX_DISAGREEMENT = 2
"""The summary warns if the trials misjudged two finalists' ratio by more than this factor."""


class MeasuredVariant(NamedTuple):
    """A ranked cell of one variant."""

    time: MeasuredValue
    energy: MeasuredValue | None
    """In joules per unit of work: the GPU's or, for a CPU cell, the host's."""

    @property
    def cell(self) -> Record:
        return self.time.cell

    @property
    def is_default(self) -> bool:
        return not Axes.of(self.cell).tunables


@dataclass(frozen=True)
class Tuning:
    """The ranked variants of one backend for one problem on one device, fastest first."""

    variants: list[MeasuredVariant]
    search: Record | None
    """The search that chose them, or None if the study listed them."""

    @cached_property
    def objective(self) -> str:
        """What decides the winner. It is "energy" only if that was asked for and measured."""
        is_asked = self.search and self.search["protocol"]["name"] == "energy"
        return "energy" if is_asked and any(own.energy for own in self.variants) else "time"

    @cached_property
    def winner(self) -> MeasuredVariant:
        return self._winners[0]

    @cached_property
    def tied(self) -> list[MeasuredVariant]:
        """The other variants that do not differ significantly from the winner."""
        return self._winners[1:]

    @cached_property
    def default(self) -> MeasuredVariant | None:
        return next((own for own in self.variants if own.is_default), None)

    def value(self, variant: MeasuredVariant) -> MeasuredValue | None:
        """Return a variant's time or its energy, whichever is the objective."""
        return variant.energy if self.objective == "energy" else variant.time

    def gain(self, variant: MeasuredVariant) -> MeasuredValue | None:
        """Return the default's time or energy divided by a variant's."""
        own, default = self.value(variant), self.default and self.value(self.default)
        return quotient(default, own) if own and default else None

    @property
    def pareto_front(self) -> list[MeasuredVariant]:
        """The metered variants that no other beats in both time and energy, fastest first."""
        front: list[MeasuredVariant] = []
        least_j = float("inf")
        for own in self.variants:
            if own.energy and own.energy.value < least_j:
                front.append(own)
                least_j = own.energy.value
        return front

    @property
    def summary(self) -> str:
        """A few sentences on what was tried, and on what the winner gains."""
        tried = f"{len(self.variants)} variants were measured."
        if self.search:
            trials, count = self.search["trials"], self.search["search"]["variants"]
            rejected = sum(trial["status"] != "ok" for trial in trials)
            tried = f"{len(trials)} of {count:,} variants were tried"
            tried += f", and {rejected} rejected." if rejected else "."
            if self.search["protocol"]["name"] != self.objective:
                tried += " No energy could be measured, so the fastest wins."
            if self._disagrees_with_trials(trials):
                tried += " Their quick times were far off, so a better one may have been missed."
        ties = f" It ties with {count} more." if (count := len(self.tied)) else ""
        return f"{tried} {self._verdict()}{ties}"

    @cached_property
    def _winners(self) -> list[MeasuredVariant]:
        by_cell = {id(own.cell): own for own in self.variants}
        ranking = rank(filter(None, map(self.value, self.variants)))
        return [by_cell[id(winner.cell)] for winner in ranking.winners]

    def _disagrees_with_trials(self, trials: list[Trial]) -> bool:
        """Return whether the finalists compare very differently in full than in their trials."""
        ratios = [
            own.time.value / trial["kernel_s"]
            for own in self.variants
            for trial in trials
            if trial["tunables"] == own.cell["tunables"] and "kernel_s" in trial
        ]
        return bool(ratios) and max(ratios) > MAX_DISAGREEMENT * min(ratios)

    def _verdict(self) -> str:
        winner, cell = self.winner, self.winner.cell
        takes = units.seconds(winner.time.value)
        if self.objective == "energy" and winner.energy:
            takes += f" and {units.prefixed(winner.energy.value, 'J', 3)} per {cell['unit']}"
        if winner.is_default:
            return f"The default wins, with {takes}."
        if not (gain := self.gain(winner)):
            return f"The winner takes {takes}. The default has no ranked {self.objective}."
        ratio = gain.value
        better = f"{ratio:.2f} times as fast as"
        if self.objective == "energy":
            better = f"{1 - 1 / ratio:.1%} less energy than"
        doubt = ", which is within the noise" if self.default in self.tied else ""
        return f"The winner takes {takes}: {better} the default{doubt}."

    @property
    def line_to_paste(self) -> str:
        """The key of an experiment, or the argument of `bench`, that selects the winner."""
        cell = self.winner.cell
        if cell.get("provenance", {}).get("shared_process"):
            values = {k: _as_tuple(v) for k, v in cell["tunables"].items()}
            return f"tunables={ {cell['backend']: values}!r}"
        pairs = ", ".join(f"{name}: {_as_yaml(own)}" for name, own in cell["tunables"].items())
        return f"tunables: {{{cell['backend']}: {{{pairs}}}}}"


def tunings(records: list[Record], measurements: Measurements | None = None) -> list[Tuning]:
    """Return a `Tuning` for each search, and for each cell of which a study lists variants."""
    if not any(SEARCH.matches(r) or ("tunables" in r and Axes.of(r).tunables) for r in records):
        return []
    measurements = measurements or Measurements(records)
    searches = (own for own in SEARCH.select(measurements.records) if "search" in own)
    searches_of = group_by(searches, family)
    tunable = (cell for cell in measurements.cells if "tunables" in cell)
    found = []
    for (key, _), cells in group_by(tunable, lambda c: (family(c), c["protocol"]["name"])).items():
        all_finalists = []
        for search in searches_of.get(key, []):
            all_finalists += (finalists := search["search"]["finalists"])
            if own := [cell for cell in cells if cell["tunables"] in finalists]:
                found.append(Tuning(_variants(own, measurements), search))
        if cells[1:] and any(cell["tunables"] not in all_finalists for cell in cells):
            found.append(Tuning(_variants(cells, measurements), None))
    return found


def family(record: Record) -> Hashable:
    """Return what the records of all variants of one cell, and of their search, have in common."""
    origin, key = key_in_bundle(record, "kind", "protocol", "repeat")
    return origin, key._replace(axes=key.axes._replace(tunables=""))


def _variants(cells: list[Record], measurements: Measurements) -> list[MeasuredVariant]:
    scopes = energies_of(cells[0])
    # A program that has its own timer has only the energy of its whole process.
    scope = next((own for own in scopes if any(measurements.read(c, own) for c in cells)), None)
    return [
        MeasuredVariant(time, measurements.read(time.cell, scope) if scope else None)
        for time in sorted(map(measurements.kernel, cells), key=lambda time: time.value)
    ]


def _as_yaml(value: object) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"-?[A-Za-z_][\w.=-]*", value)
    is_plain = is_word and str(value).casefold() not in ("null", "true", "false")
    text = str(value) if is_plain else json.dumps(value, ensure_ascii=False)
    return "".join(own if own.isprintable() else f"\\U{ord(own):08x}" for own in text)


def _as_tuple(value: object) -> object:
    """Return a value as `bench` was given it. JSON has turned its tuples into lists."""
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value
