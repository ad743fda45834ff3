"""Put plots and tables on the page, save each as a file, and keep the page within its size."""

import json
import re
from collections import Counter

from markupsafe import Markup

from kernelwatt.report.folder import CAPTIONS, GENERATED
from kernelwatt.report.plots.canvas import Plot, render_all
from kernelwatt.report.tables.html_table import HtmlTable, text_of

MAX_ROWS = 250
PAGE_BYTES, PLOT_BYTES = 9_900_000, 45_000
BUDGET_BYTES = {
    **{"plots": 3_700_000, "sections": 4_600_000, "claims": 700_000, "gpus": 500_000},
    **{"energy": 300_000, "limits": 700_000, "profiles": 600_000, "sources": 600_000},
    "precisions": 400_000,
}
"""The most bytes that each part of the page may take, for the parts that grow with a study.

Plots are rendered last, so each counts as `PLOT_BYTES`, a typical size.
"""
_PLACEHOLDER = re.compile(r"<!--plot (\d+)-->")


class Assets:
    """The plots and tables of one page."""

    def __init__(self, files: dict[str, bytes] | None) -> None:
        """Start a page with no plots or tables.

        Each file for the generated folder is added to `files`, under its path in that folder. If
        `files` is None, no files are made.
        """
        self._files = files
        self._captions: dict[str, str] = {}
        self._plots: list[tuple[str, str, Plot]] = []
        self._names: Counter[str] = Counter()
        self._used_bytes: Counter[str] = Counter()

    def plot(self, caption: str, plot: Plot, name: str, title: str) -> Markup:
        """Return the HTML of a plot, with a placeholder that `with_plots` replaces by the image.

        `title` says what the plot shows to a reader who sees nothing else. It is the image's alt
        text, and starts the caption of its PDF.
        """
        name = self._unique(f"figures/{name}")
        self._captions[name.partition("/")[2]] = f"{text_of(title)}. {text_of(caption)}".strip()
        self._plots.append((f"{name}.pdf", text_of(title), plot))
        form = '<figure><div class="scroll"><!--plot {}--></div><figcaption>{} {}'
        parts = len(self._plots) - 1, Markup(caption), self._link(f"{name}.pdf")
        return Markup(f"{form}</figcaption></figure>").format(*parts)

    def with_plots(self, page: str, processes: int) -> str:
        """Render the plots into their placeholders, from the top, while the page has room."""
        plots = [plot for *_, plot in self._plots]
        rendered = render_all(plots, self._files is not None, processes)
        for (path, *_), one in zip(self._plots, rendered, strict=True):
            self.keep(path, one.pdf)
        self.keep(CAPTIONS, json.dumps(self._captions, indent=1).encode())
        left = PAGE_BYTES - _size(page)

        def image(place: re.Match[str]) -> str:
            nonlocal left
            index = int(place[1])
            tag = Markup('<img src="{}" alt="{}">').format(
                rendered[index].url, self._plots[index][1]
            )
            if _size(tag) > left:
                return '<p class="aside">This report has no room for this plot.</p>'
            left -= _size(tag)
            return tag

        return _PLACEHOLDER.sub(image, page)

    def table(self, rows: str, name: str, style: str = "") -> Markup:
        """Return the HTML of a sortable table with these rows, and save all of them as CSV."""
        table = HtmlTable.of(rows)
        path = self._unique(f"tables/{name}") + ".csv"
        self.keep(path, table.csv().encode())
        count = len(table.body)
        more = f"The first {MAX_ROWS} of {count:,} rows. " if count > MAX_ROWS else ""
        form = '<div class="table {}"><div class="scroll"><table>{}</table></div>'
        form += '<p class="aside file">{}{}</p></div>'
        return Markup(form).format(style, Markup(table.sortable(MAX_ROWS)), more, self._link(path))

    def keep(self, path: str, content: bytes) -> None:
        """Save a file under this path in the generated folder."""
        if self._files is not None:
            self._files[path] = content

    def has_room(self, part: str) -> bool:
        """Return whether this part of the page is still within its budget."""
        return self._used_bytes[part] < BUDGET_BYTES[part]

    def charge_to_budget(self, markup: str, *parts: str) -> Markup:
        """Count the markup's size against the budgets of these parts, and return the markup."""
        size = _size(markup) + PLOT_BYTES * len(_PLACEHOLDER.findall(markup))
        self._used_bytes.update(dict.fromkeys(parts, size))
        return Markup(markup)

    def _unique(self, name: str) -> str:
        """Number a repeated name. The result cannot clash, as our names hold no full stop."""
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name]}"

    def _link(self, path: str) -> Markup:
        if self._files is None:
            return Markup()
        kind = path.rpartition(".")[2].upper()
        return Markup('<a href="{}/{}">{}</a>').format(GENERATED, path, kind)


def _size(markup: str) -> int:
    return len(markup.encode(errors="replace"))
