"""Render plots to SVG, PNG and PDF, with the settings that all of them share."""

import base64
import io
import multiprocessing
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

MAX_SVG_BYTES = 150_000
MAX_PROCESSES = 4
"""This is low because a report may be rendered on a cluster's shared login node."""
_SETTINGS: Any = {
    "text.parse_math": False,  # names come from users
    "svg.fonttype": "none",
    "svg.hashsalt": "kernelwatt",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_UNDATED = {"svg": ["Date", "Creator"], "pdf": ["CreationDate"], "png": ["Software"]}


class RenderedPlot(NamedTuple):
    """A plot as an image for the page, and as a PDF (empty unless it was asked for)."""

    url: str
    """A data URL of an SVG, or of a PNG if the SVG would be too large."""
    pdf: bytes


class Plot(NamedTuple):
    """A plot that has not been drawn yet. It costs nothing until it is rendered."""

    draw: Callable[[Figure], None]
    height_in: float = 5

    def render(self, with_pdf: bool = False) -> RenderedPlot:
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a browser has more fonts than we do
            figure = Figure(figsize=(10, self.height_in), layout="constrained")
            self.draw(figure)
            kind, image = "svg+xml", _saved(figure, "svg")
            figure.set_layout_engine(None)  # laying out is half the work
            if len(image) > MAX_SVG_BYTES:
                kind, image = "png", _saved(figure, "png")
            url = f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
            return RenderedPlot(url, _saved(figure, "pdf") if with_pdf else b"")


_inherited: list[tuple[Plot, bool]] = []


def render_all(plots: list[Plot], with_pdf: bool, processes: int) -> list[RenderedPlot]:
    """Render the plots, in up to `processes` processes.

    A plot cannot be pickled, so the processes are forked. Forking is unsafe while other threads
    run, so in that case this process renders them all.
    """
    processes = min(processes, len(plots) // 2, MAX_PROCESSES)
    if processes < 2 or threading.active_count() > 1:
        return [plot.render(with_pdf) for plot in plots]
    _inherited[:] = [(plot, with_pdf) for plot in plots]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_render_inherited, range(len(plots))))


def _render_inherited(index: int) -> RenderedPlot:
    return Plot.render(*_inherited[index])


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=130, metadata=dict.fromkeys(_UNDATED[kind]))
    return file.getvalue()
