"""What every figure shares."""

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

LARGEST_SVG_BYTES = 150_000
MOST_PROCESSES = 4
"""It may be a login node."""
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


class Drawn(NamedTuple):
    url: str
    """An SVG, or a PNG if it has too many points."""
    pdf: bytes


class Drawing(NamedTuple):
    """It costs nothing until it is drawn."""

    draw: Callable[[Figure], None]
    height_in: float = 5

    def drawn(self, with_pdf: bool = False) -> Drawn:
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a browser has more fonts than we do
            figure = Figure(figsize=(10, self.height_in), layout="constrained")
            self.draw(figure)
            kind, image = "svg+xml", _saved(figure, "svg")
            figure.set_layout_engine(None)  # laying out is half the work
            if len(image) > LARGEST_SVG_BYTES:
                kind, image = "png", _saved(figure, "png")
            url = f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
            return Drawn(url, _saved(figure, "pdf") if with_pdf else b"")


_inherited: list[tuple[Drawing, bool]] = []


def draw_all(drawings: list[Drawing], with_pdf: bool, processes: int) -> list[Drawn]:
    """A drawing cannot be pickled, so the processes are forked, which is unsafe beside threads."""
    processes = min(processes, len(drawings) // 2, MOST_PROCESSES)
    if processes < 2 or threading.active_count() > 1:
        return [drawing.drawn(with_pdf) for drawing in drawings]
    _inherited[:] = [(drawing, with_pdf) for drawing in drawings]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_draw_inherited, range(len(drawings))))


def _draw_inherited(index: int) -> Drawn:
    return Drawing.drawn(*_inherited[index])


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=130, metadata=dict.fromkeys(_UNDATED[kind]))
    return file.getvalue()
