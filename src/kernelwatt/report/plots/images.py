"""Turn plots into the SVG that the page holds, and into PDF files."""

import multiprocessing
import re
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
from markupsafe import escape
from matplotlib.markers import MarkerStyle

from kernelwatt.report.device_filter import shown_for
from kernelwatt.report.plots.drawing import MAX_LEGEND_ENTRIES, SETTINGS, Drawing
from kernelwatt.report.plots.fonts import small_font
from kernelwatt.report.plots.plot import Line, Panel, Plot, Point

MAX_PROCESSES = 4
"""This is low because a report may be rendered on a cluster's shared login node."""
_DASH_ARRAYS = {"-": "none", "--": "3.7 1.6", "-.": "6.4 1.6 1 1.6", ":": "1 1.65"}


class Images(NamedTuple):
    """One plot, drawn."""

    html: str
    """An SVG for each panel, and the legend."""
    pdfs: list[bytes]
    """A PDF for each of the widths that were asked for."""


def draw_all(plots: list[tuple[Plot, list[int]]], processes: int) -> list[Images]:
    """Draw each plot, with a PDF for each of its widths in columns, in up to so many processes.

    A plot cannot be pickled, so the processes are forked. Forking is unsafe while other threads
    run, so in that case this process draws them all.
    """
    processes = min(processes, len(plots) // 2, MAX_PROCESSES)
    # The style "default" replaces that of a caller's own plots.
    style = matplotlib.style.context(["default", SETTINGS])
    with style, warnings.catch_warnings(), small_font() as font:
        _inherited[:] = [(plot, widths, font) for plot, widths in plots]
        warnings.filterwarnings("ignore", "Glyph")  # a browser has more fonts than we do
        if processes < 2 or threading.active_count() > 1:
            return list(map(_draw, range(len(plots))))
        with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
            return list(pool.map(_draw, range(len(plots))))


_inherited: list[tuple[Plot, list[int], Path]] = []


def _draw(index: int) -> Images:
    plot, widths, font = _inherited[index]
    drawing = Drawing(plot, font)
    panels = "".join(_svg(plot, k, drawing) for k in range(len(plot.panels)))
    keys = "".join(map(_legend_entry, plot.legend[: 2 * MAX_LEGEND_ENTRIES]))
    html = f'<div class="panels">{panels}</div><ul class="legend">{keys}</ul>'
    return Images(html, list(map(drawing.pdf, widths)))


def _svg(plot: Plot, index: int, drawing: Drawing) -> str:
    """Return one panel as an element of the page, with a circle to point at over each marker."""
    panel = plot.panels[index]
    # The ids of markers are hashes, and must differ from other panels'.
    matplotlib.rcParams["svg.hashsalt"] = f"{plot.name} {index}"
    found = re.search(r'(?s)(viewBox="[^"]*").*?</defs>(.*)</svg>', drawing.svg(index))
    assert found
    body = re.sub(r"<[^>]*>", lambda tag: _slimmed(tag[0], panel), re.sub(r">\s+<", "><", found[2]))
    for line in (line for line in panel.lines if line.marker):
        circles = (
            _circle(drawing, index, point, panel.describe(line, point)) for point in line.points
        )
        body += f'<g class="points"{shown_for([line.device])}>{"".join(circles)}</g>'
    label = escape(f"{panel.title}: {panel.y.label} against {panel.x.label}")
    element = f'<svg {found[1]} role="group" aria-label="{label}">{body}</svg>'
    return f"<div{shown_for(line.device for line in panel.lines if line.name)}>{element}</div>"


def _circle(drawing: Drawing, index: int, point: Point, text: str) -> str:
    x, y = drawing.svg_position(index, point.x, point.y)
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4"><title>{escape(text)}</title></circle>'


def _slimmed(tag: str, panel: Panel) -> str:
    """Return a tag without its group's id, its font's name and needless digits."""
    if line := re.match(r'<g id="line(\d+)-', tag):
        return f"<g{shown_for([panel.lines[int(line[1])].device])}>"
    tag = re.sub(r'^<g id="[^"]*"|font-family: [^;"]*;?', lambda m: "<g" * (m[0][0] == "<"), tag)
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", tag).split())


def _legend_entry(line: Line) -> str:
    shapes = ""
    if line.dashes != "none":
        dashes = _DASH_ARRAYS.get(line.dashes) or " ".join(map(str, line.dashes[1]))
        shapes += f'<path d="M-10 0H10" stroke="{line.colour}" stroke-dasharray="{dashes}"/>'
    if line.marker:
        marker: Any = MarkerStyle(line.marker)
        [corners, *_] = marker.get_path().to_polygons(marker.get_transform().frozen().scale(60))
        points = " ".join(f"{x / 10:.1f},{-y / 10:.1f}" for x, y in corners)
        shapes += f'<polygon points="{points}" fill="{line.colour}"/>'
    key = f'<svg viewBox="-10 -5 20 10" aria-hidden="true">{shapes}</svg>'
    return f"<li{shown_for([line.device])}>{key}{escape(line.name)}</li>"
