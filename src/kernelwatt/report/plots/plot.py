"""A plot as data. Its image, its PDF, its CSV file and its points' texts are all made from it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kernelwatt.analysis.csv_writer import rows_text
from kernelwatt.report.formats import SIZE, Format
from kernelwatt.report.plots.styles import INK
from kernelwatt.report.tables.as_csv import number

MAX_ROWS = 24
"""The most rows of a sideways panel."""


class Axis(NamedTuple):
    """What one axis of a panel shows. Its ticks carry the unit."""

    label: str
    format: Format = SIZE
    is_log: bool = True
    categories: Sequence[str] = ()
    """If it is set, a point's x is an index into these names."""
    spans: tuple[float, ...] = ()
    """Values that the axis covers even if no point has them, such as 0 and 1 for a share."""

    def text(self, value: float) -> str:
        return self.categories[round(value)] if self.categories else self.format.text(value)


N_AXIS = Axis("Size n")


class Point(NamedTuple):
    """One value, with the 95% interval of its y."""

    x: float
    y: float
    interval: tuple[float, float] | None = None
    note: str = ""
    bundle: str = ""
    """The included bundle that the value came from."""
    is_hollow: bool = False
    is_ringed: bool = False


class Line(NamedTuple):
    """A series of points. Without a marker it is a curve, and its intervals form a band."""

    name: str
    """Its text in the legend. A line without one only guides the eye."""
    points: Sequence[Point]
    colour: str = INK
    marker: str = ""
    dashes: Any = "-"
    """A matplotlib line style. "none" leaves the points unjoined."""
    device: str = ""
    """If it is set, the page hides the line while another device is selected."""


class Panel(NamedTuple):
    """One pair of axes, as wide as a journal's column."""

    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    is_sideways: bool = False
    """Whether x's categories run down the side, as in a bar chart."""

    def can_show(self, point: Point) -> bool:
        is_x_shown = point.x > 0 or bool(self.x.categories) or not self.x.is_log
        return is_x_shown and (point.y > 0 or not self.y.is_log)

    def describe(self, line: Line, point: Point) -> str:
        """Return what a reader sees on pointing at a point."""
        value = f"{self.y.label}: {self.y.text(point.y)}"
        if point.interval:
            value += f" (95% interval {' to '.join(map(self.y.text, point.interval))})"
        origin = point.bundle and f"From {point.bundle}"
        parts = line.name, f"{self.x.label}: {self.x.text(point.x)}", value, point.note, origin
        return "\n".join(filter(None, parts))


class Plot(NamedTuple):
    """A plot that has not been drawn yet, with the name of its files."""

    name: str
    title: str
    panels: Sequence[Panel]
    note: str = ""
    subject: str = ""
    """What was measured. The page says that above the plot, and the PDF's caption adds it."""
    shares_y: bool = False

    @property
    def lines(self) -> list[Line]:
        return [line for panel in self.panels for line in panel.lines]

    @property
    def legend(self) -> list[Line]:
        """The first line of each name. A line that has a row to itself is named there instead."""
        named: dict[str, Line] = {}
        rows = {name for panel in self.panels if panel.is_sideways for name in panel.x.categories}
        for line in self.lines:
            named.setdefault(line.name, line)
        return [line for name, line in named.items() if name and name not in rows]

    def without_empty_panels(self) -> "Plot":
        """Return the plot without the panels in which no named line has a point."""
        panels = [p._replace(lines=[line for line in p.lines if line.points]) for p in self.panels]
        return self._replace(panels=[p for p in panels if any(line.name for line in p.lines)])

    def drawable(self) -> "Plot":
        """Return the plot without the points that a logarithmic axis cannot show, and say so."""
        panels = [
            panel._replace(
                lines=[
                    line._replace(points=[point for point in line.points if panel.can_show(point)])
                    for line in panel.lines
                ]
            )
            for panel in self.panels
        ]
        is_whole = all(
            p.can_show(at) for p in self.panels for line in p.lines for at in line.points
        )
        note = "" if is_whole else "Values of 0 or less cannot be drawn on a logarithmic axis."
        return self._replace(
            panels=panels, note=f"{self.note} {note}".strip()
        ).without_empty_panels()

    def csv(self) -> str:
        """Return the text of a CSV file with a row for each point."""
        headings = ["Panel", "Series", "x quantity", "x", "x category", "y quantity", "y"]
        return rows_text([[*headings, "y low", "y high", "Bundle", "Note"], *self._rows()])

    def _rows(self) -> Iterator[list[object]]:
        for panel in self.panels:
            x_name, y_name = (
                f"{axis.label} ({axis.format.unit})" if axis.format.unit else axis.label
                for axis in (panel.x, panel.y)
            )
            for line in (line for line in panel.lines if line.name):
                for point in line.points:
                    x = [None, panel.x.text(point.x)] if panel.x.categories else [point.x, None]
                    y = point.y, *(point.interval or (None, None))
                    values = x_name, *x, y_name, *y, point.bundle, point.note
                    yield [panel.title, line.name, *map(number, values)]


def level(y: float, across: Sequence[float]) -> Line:
    """Return a horizontal guide at `y`, over the range of these x values."""
    return Line("", [Point(min(across), y), Point(max(across), y)])


def in_rows(title: str, axis: Axis, lines: list[Line]) -> Panel:
    """Return a panel with a row for each of the first lines, which have one point each."""
    shown = [line for line in lines if line.points][:MAX_ROWS]
    rows = [own._replace(points=[own.points[0]._replace(x=k)]) for k, own in enumerate(shown)]
    names = Axis("Backend", categories=[line.name for line in shown])
    return Panel(
        title, names, axis, [row._replace(dashes="none") for row in rows], is_sideways=True
    )
