"""Draw a `Plot` with matplotlib, and save it in several layouts.

Lines and texts go straight onto the figure, at positions in points. matplotlib's own axes, ticks
and layout would take three times as long.
"""

import io
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from kernelwatt.report.plots.fonts import CHARACTERS
from kernelwatt.report.plots.plot import Line, Panel, Plot
from kernelwatt.report.plots.scales import Scale, shortened, x_scale, y_scale

COLUMN = 85 / 25.4 * 72
"""The width of one panel. A journal's column is about 85 mm wide."""
AXES_HEIGHT, ROW_HEIGHT, LINE_HEIGHT, CHARACTER_WIDTH, KEY_WIDTH = 118, 12, 10, 4.35, 24
MAX_LEGEND_ENTRIES, MAX_LABEL, TITLE_WIDTH = 24, 50, 50
SETTINGS: Any = {
    "text.parse_math": False,  # names come from users
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_RING: Any = {"ls": "none", "marker": "o", "ms": 10, "mfc": "none", "mec": "#A3122A"}
_UNDATED = {"svg": ["Date", "Creator", "Format", "Type"], "pdf": ["CreationDate"]}
_GAP = math.nan, math.nan

XY = tuple[float, float]


class Drawing:
    """A plot's panels, which are drawn once and then arranged for each file.

    All of them have the same size and margins. A position is from a panel's lower left corner.
    """

    def __init__(self, plot: Plot, small_font: Path) -> None:
        self._plot, self._small_font = plot, small_font
        self._scales = [_scales(plot, panel) for panel in plot.panels]
        titles = [textwrap.wrap(shortened(p.title, 140), TITLE_WIDTH) for p in plot.panels]
        is_sideways = plot.panels[0].is_sideways
        self._left = max(_width(up.ticks.values()) for _, up in self._scales) + (
            7 if is_sideways else 20
        )
        self._right = COLUMN - 13
        self._scales = [
            (self._thinned(p, x), y) for p, (x, y) in zip(plot.panels, self._scales, strict=True)
        ]
        self._bottom = 16 + max(self._tick_height(across) for across, _ in self._scales)
        rows = max(2, *(len(panel.x.categories) for panel in plot.panels))
        is_wrapped = any("\n" in text for _, up in self._scales for text in up.ticks.values())
        row_height = ROW_HEIGHT + 7 * is_wrapped
        self._top = self._bottom + (row_height * rows if is_sideways else AXES_HEIGHT)
        self._height = self._top + 9 + LINE_HEIGHT * max(map(len, titles))
        self._panels = [list(self._artists(k, "\n".join(own))) for k, own in enumerate(titles)]

    def position(self, index: int, x: float, y: float) -> XY:
        """Return where a value lies in one of the panels. One beyond an axis is put at its end."""
        across, up = self._scales[index]
        if self._plot.panels[index].is_sideways:
            x, y = y, x
        return self._across(across, x), self._up(up, y)

    def svg_position(self, index: int, x: float, y: float) -> XY:
        """Return the same in the panel's SVG, whose y runs downwards."""
        across, up = self.position(index, x, y)
        return across, self._height - up

    def svg(self, index: int) -> str:
        """Return one panel as SVG, without a legend."""
        return _saved("svg", (COLUMN, self._height), [((0, 0), self._panels[index])]).decode()

    def pdf(self, columns: int) -> bytes:
        """Return all the panels as a PDF that is so many columns wide, with the legend below."""
        legend_height, legend = self._legend(columns * COLUMN)
        height = legend_height + self._height * -(-len(self._panels) // columns)
        parts = [
            ((k % columns * COLUMN, height - (k // columns + 1) * self._height), artists)
            for k, artists in enumerate(self._panels)
        ]
        return _saved("pdf", (columns * COLUMN, height), [*parts, ((0, 0), legend)])

    def _across(self, scale: Scale, value: float) -> float:
        return self._left + scale.fraction(value) * (self._right - self._left)

    def _up(self, scale: Scale, value: float) -> float:
        return self._bottom + scale.fraction(value) * (self._top - self._bottom)

    def _is_crowded(self, scale: Scale) -> bool:
        ticks = [(self._across(scale, tick), _width([text])) for tick, text in scale.ticks.items()]
        return any(
            b - a < (wide + next_wide) / 2 + 2 for (a, wide), (b, next_wide) in pairwise(ticks)
        )

    def _thinned(self, panel: Panel, scale: Scale) -> Scale:
        """Return a horizontal scale of numbers with so few ticks that their labels do not touch."""
        while (panel.is_sideways or not panel.x.categories) and self._is_crowded(scale):
            scale = scale._replace(ticks=dict(list(scale.ticks.items())[::-2][::-1]))
        return scale

    def _tick_height(self, scale: Scale) -> float:
        """Return the height of the ticks' labels, which are turned upright if they would touch."""
        if not self._is_crowded(scale):
            return LINE_HEIGHT
        return max(_width(scale.ticks.values()) + 3, LINE_HEIGHT + 1)

    def _artists(self, index: int, title: str) -> Iterator[Artist]:
        panel, (across, up) = self._plot.panels[index], self._scales[index]
        left, right, bottom, top = self._left, self._right, self._bottom, self._top
        xs = {self._across(across, tick): text for tick, text in across.ticks.items()}
        ys = {self._up(up, tick): text for tick, text in up.ticks.items()}
        grid = [end for x in xs for end in ((x, bottom), (x, top), _GAP)]
        grid += [end for y in ys for end in ((left, y), (right, y), _GAP)]
        yield _path(grid, color="#E6E9ED", lw=0.6)
        yield _path([(left, top), (left, bottom), (right, bottom)], color="black", lw=0.6)
        angle = 90 * (self._tick_height(across) > LINE_HEIGHT)
        yield from (self._text(x, bottom - 3, t, va="top", rotation=angle) for x, t in xs.items())
        yield from (self._text(left - 3, y, t, ha="right", va="center") for y, t in ys.items())
        yield self._text(COLUMN / 2, top + 6, title, size=8)
        x_label = (panel.y if panel.is_sideways else panel.x).label
        yield self._text((left + right) / 2, 5, shortened(x_label, MAX_LABEL))
        if not panel.is_sideways:
            label = shortened(panel.y.label, 36)
            yield self._text(3, (bottom + top) / 2, label, ha="left", va="center", rotation=90)
        for k, line in enumerate(panel.lines):
            for part, artist in enumerate(self._line(index, line)):
                artist.set_gid(f"line{k}-{part}")  # by which the page can hide it
                yield artist

    def _line(self, index: int, line: Line) -> Iterator[Artist]:
        places = [self.position(index, point.x, point.y) for point in line.points]
        ends = [
            [self.position(index, p.x, y) for y in p.interval] for p in line.points if p.interval
        ]
        if ends and line.marker:
            bars = [
                end for low, high in ends if math.dist(low, high) > 2 for end in (low, high, _GAP)
            ]
            yield from [_path(bars, color=line.colour, lw=0.8)] if bars else []
        elif ends:
            outline = [low for low, _ in ends] + [high for _, high in reversed(ends)]
            yield Polygon(outline, color=line.colour, alpha=0.15, lw=0)
        yield _path(places, **_look(line))
        if hollow := [at for at, point in zip(places, line.points, strict=True) if point.is_hollow]:
            yield _path(hollow, **_look(line) | {"ls": "none", "mfc": "white"})
        if ringed := [at for at, point in zip(places, line.points, strict=True) if point.is_ringed]:
            yield _path(ringed, **_RING)

    def _legend(self, width: float) -> tuple[float, list[Artist]]:
        lines = self._plot.legend[:MAX_LEGEND_ENTRIES]
        labels = [shortened(line.name, MAX_LABEL) for line in lines]
        entry_width = KEY_WIDTH + _width(labels) + 6
        across = max(min(int(width / entry_width), len(lines)), 1)
        height, artists = 5 + LINE_HEIGHT * -(-len(lines) // across), list[Artist]()
        for k, (line, label) in enumerate(zip(lines, labels, strict=True)):
            x = max(width - across * entry_width, 4) / 2 + k % across * entry_width
            y = height - 2 - LINE_HEIGHT * (k // across + 0.5)
            artists.append(_path([(x + dx, y) for dx in (0, 10, 20)], markevery=[1], **_look(line)))
            artists.append(self._text(x + KEY_WIDTH, y, label, ha="left", va="center"))
        return height if lines else 0, artists

    def _text(self, x: float, y: float, text: str, size: float = 7, **look: Any) -> Text:
        font = FontProperties(
            fname=self._small_font if set(text) <= CHARACTERS else None, size=size
        )
        return Text(x, y, text, fontproperties=font, **{"ha": "center", **look})


def _scales(plot: Plot, panel: Panel) -> tuple[Scale, Scale]:
    """Return the scales of a panel's horizontal axis and of its vertical one."""
    x = x_scale(panel.x, panel.lines, panel.is_sideways)
    y = y_scale(panel.y, plot.lines if plot.shares_y else panel.lines)
    return (y, x._replace(low=x.high, high=x.low)) if panel.is_sideways else (x, y)


def _saved(kind: str, size: XY, parts: Iterable[tuple[XY, list[Artist]]]) -> bytes:
    """Return a file of this size in points, with each list of artists moved to its position."""
    figure = Figure((size[0] / 72, size[1] / 72), dpi=72)
    for corner, artists in parts:
        transform = Affine2D().translate(*corner)
        for artist in artists:
            artist.set_transform(transform)
            artist.set_zorder(1)  # they are drawn in the order of the list
            figure.add_artist(artist)
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata=dict.fromkeys(_UNDATED[kind]))
    for artist in list(figure.artists):
        artist.remove()
    return file.getvalue()


def _path(points: Sequence[XY], **look: Any) -> Line2D:
    return Line2D([x for x, _ in points], [y for _, y in points], **look)


def _look(line: Line) -> dict[str, Any]:
    size = 6 if line.marker == "*" else 2.5 if line.points[30:] else 4
    look = {"color": line.colour, "marker": line.marker, "ls": line.dashes, "ms": size}
    return look | {"lw": 1 if line.name else 0.6}


def _width(texts: Iterable[str]) -> float:
    return CHARACTER_WIDTH * max(
        (len(line) for text in texts for line in text.split("\n")), default=0
    )
