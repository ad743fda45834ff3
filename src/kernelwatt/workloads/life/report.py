"""Life's part of the report: a picture of the final grid."""

import base64
import binascii
from contextlib import suppress

from kernelwatt.api.errors import BadInput
from kernelwatt.records.schema import Record
from kernelwatt.records.section_writer import SectionWriter


def section(cells: list[Record], report: SectionWriter) -> None:
    """Show the picture of the largest grid that has one."""
    with_picture = (cell for cell in cells if "picture" in cell)
    if not (cell := max(with_picture, key=lambda cell: cell["n"], default=None)):
        return
    picture, scale = cell["picture"], cell["picture"]["scale"]
    with suppress(binascii.Error, BadInput):  # an included bundle may hold anything
        report.image(f"The final grid at n = {cell['n']:,}", base64.b64decode(picture["png"]))
    black = f"A pixel is black if any of its {scale} × {scale} cells is alive."
    sentences = [
        f"It shows {picture['width']} × {picture['height']} cells, from column {picture['left']}"
        f" and row {picture['top']}.",
        black if scale > 1 else "Live cells are black.",
        *(f"The whole grid's {name} is {value}." for name, value in cell.get("answer", {}).items()),
    ]
    report.text(" ".join(sentences))
