"""A small copy of matplotlib's font, which makes a PDF three times as quick to write.

Each PDF embeds a subset of its font, and most of its time would go into reading the whole font.
"""

import string
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager

CHARACTERS = frozenset(string.printable + "µ×÷±–…°\N{NO-BREAK SPACE}")


@contextmanager
def small_font() -> Iterator[Path]:
    """Yield the path of a temporary font that has only `CHARACTERS`."""
    options = subset.Options(layout_features=[], hinting=False, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(sorted(CHARACTERS)))
    with (
        tempfile.TemporaryDirectory(prefix="kernelwatt-font-") as folder,
        subset.load_font(font_manager.findfont("DejaVu Sans"), options) as font,
    ):
        subsetter.subset(font)
        subset.save_font(font, path := Path(folder, "font.ttf"), options)
        yield path
