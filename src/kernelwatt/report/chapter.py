"""What the report shows of one workload: its sections, its precisions, and its source."""

from pathlib import PurePath
from typing import NamedTuple

from kernelwatt.analysis.groups import Setting, setting
from kernelwatt.analysis.headlines import Headline
from kernelwatt.analysis.lines import lines_of_code
from kernelwatt.records.key import group_by
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import Record
from kernelwatt.report.canvas import Drawing
from kernelwatt.report.series_figures import precisions


class Code(NamedTuple):
    """A backend's source, beside its speed in one of the first table's lines."""

    cell: Record
    slowdown: float | None
    """None if it was not in that line's race."""
    lines: dict[str, int]
    """By file. Empty if its source is not at hand."""

    @property
    def own_lines(self) -> int:
        """Of the files that are named after it."""
        stems = {name: PurePath(name).stem.rstrip("_") for name in self.lines}
        return sum(
            count for name, count in self.lines.items() if stems[name] == self.cell["backend"]
        )


class Chapter(NamedTuple):
    workload: str
    settings: list[Setting]
    """The study's own first, and of those the featured ones."""
    featured: set[Setting]
    """Those of its first lines in the first table, and the one with the most cells."""
    precisions: list[tuple[Setting, str, Drawing]]
    codes: list[Code]
    texts: dict[str, str]


def chapters(cells: list[Record], headlines: list[Headline], listings: Listings) -> list[Chapter]:
    """Of ok cells."""
    found = []
    for workload, own in group_by(cells, lambda cell: cell["workload"]).items():
        lines = [line for line in headlines if line.kernel.best.cell["workload"] == workload]
        by_origin = group_by(lines, lambda line: "origin" in line.kernel.best.cell).values()
        featured = {setting(first.kernel.best.cell) for first, *_ in by_origin}
        by_setting = group_by(own, setting)
        featured.add(max(by_setting, key=lambda key: len(by_setting[key])))
        settings = sorted(by_setting, key=lambda s: (bool(s.origin), s not in featured))
        codes = _codes(own, lines, listings)
        texts = {name: listings["texts"][name] for code in codes for name in code.lines}
        found.append(Chapter(workload, settings, featured, _precisions(own), codes, texts))
    return found


def _precisions(cells: list[Record]) -> list[tuple[Setting, str, Drawing]]:
    groups = group_by(cells, lambda cell: (setting(cell)._replace(precision=""), cell["device"]))
    return [(*key, drawing) for key, own in groups.items() if (drawing := precisions(own))]


def _codes(cells: list[Record], lines: list[Headline], listings: Listings) -> list[Code]:
    """Each backend once: in its first race, or else at its largest n."""
    placed: dict[str, tuple[Record, float | None]] = {}
    for race in (line.kernel.race for line in lines):
        for reading in race:
            placed.setdefault(
                reading.cell["backend"], (reading.cell, reading.value / race[0].value)
            )
    for cell in sorted(cells, key=lambda cell: ("origin" in cell, -cell["n"])):
        placed.setdefault(cell["backend"], (cell, None))
    files_of, texts = listings["files_of"].get(cells[0]["workload"], {}), listings["texts"]
    return [
        Code(cell, slowdown, {f: lines_of_code(f, texts[f]) for f in files_of.get(backend, [])})
        for backend, (cell, slowdown) in placed.items()
    ]
