"""Turn blocks into HTML, and save each of their tables and plots as files."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markupsafe import Markup, escape

from kernelwatt.report.content import Block, Item, aside, cautions
from kernelwatt.report.device_filter import device_id, shown_for
from kernelwatt.report.folder import CAPTIONS, GENERATED
from kernelwatt.report.plots.plot import Plot
from kernelwatt.report.tables import as_csv, as_html, as_latex
from kernelwatt.report.tables.table import Table

MAX_PLOTS = 160
"""No more plots than this are drawn, since drawing takes most of a report's time."""
MAX_STACKED_PANELS = 3
"""A plot with more panels has no version for one column, which would be taller than a page."""
_PLACEHOLDER = re.compile(r"<!--plot (\d+)-->")


class Assets:
    """The plots and tables of one page."""

    def __init__(self, files: dict[str, bytes] | None, has_own_cells: bool) -> None:
        """Start a page with no plots or tables.

        Each file for the generated folder is added to `files`, under its path in that folder. If
        `files` is None, no files are made. If the study has cells of its own, a plot of included
        cells is only there for comparison, and gets no second PDF for one column.
        """
        self._files, self._has_own_cells = files, has_own_cells
        self._plots: list[Plot] = []
        self._names: Counter[str] = Counter()

    def html(self, items: Iterable[Item], level: int = 3) -> Markup:
        """Return the items' HTML. A plot gets a placeholder, which `with_plots` replaces."""
        return Markup("\n".join(self._item(item, level) for item in items))

    def with_plots(self, page: str, room_bytes: int, processes: int) -> str:
        """Draw the plots, and put them on the page in the order they were added, while they fit."""
        from kernelwatt.report.plots.images import draw_all  # matplotlib is slow to import

        pdfs = [self._pdfs(plot) for plot in self._plots]
        widths = [list(own.values()) for own in pdfs]
        drawn = draw_all(list(zip(self._plots, widths, strict=True)), processes)
        on_page, shown, captions = set(_PLACEHOLDER.findall(page)), {}, {}
        for index, (plot, names, images) in enumerate(zip(self._plots, pdfs, drawn, strict=True)):
            caption = ": ".join(filter(None, [plot.title, plot.subject]))
            for name, content in zip(names, images.pdfs, strict=True):
                self.keep(f"figures/{name}.pdf", content)
                captions[f"{name}.pdf"] = f"{caption}. {plot.note}".strip()
            if str(index) in on_page and size(images.html) <= room_bytes:
                shown[str(index)] = images.html
                room_bytes -= size(images.html)
        self.keep(CAPTIONS, json.dumps(captions, indent=1))
        no_room = aside("This page has no room for this plot.")
        return _PLACEHOLDER.sub(lambda place: shown.get(place[1], no_room), page)

    def keep(self, path: str, content: str | bytes) -> None:
        """Save a file under this path in the generated folder."""
        if self._files is not None:
            self._files[path] = (
                content if isinstance(content, bytes) else content.encode(errors="replace")
            )

    def keep_table(self, table: Table) -> str:
        """Save a table as CSV and LaTeX, and return their path without its suffix."""
        path = self._unique(f"tables/{table.name}")
        if self._files is not None:
            self.keep(f"{path}.csv", as_csv.csv(table))
            self.keep(f"{path}.tex", as_latex.latex([table]))
        return path

    def links(self, paths: dict[str, str]) -> Markup:
        """Return links with these texts, to files in the generated folder."""
        form = Markup('<a href="{}/{}">{}</a>')
        found = (form.format(GENERATED, path, text) for text, path in paths.items())
        return Markup() if self._files is None else Markup(" ").join(found)

    def _item(self, item: Item, level: int) -> str:
        if isinstance(item, Block):
            return self._block(item, level)
        if isinstance(item, Table):
            return self._table(item) if item.rows else ""
        if isinstance(item, Plot):
            return self._plot(own) if (own := item.without_empty_panels()).panels else ""
        return escape(item)

    def _block(self, block: Block, level: int) -> str:
        items = (
            item if isinstance(item, str) or item.subject else item._replace(subject=block.subject)
            for item in block.items
        )
        if not (content := self.html(items, min(level + 1, 6)).strip()):
            return ""
        attributes = f' id="{block.anchor}"' if block.anchor else ""
        if block.choice:
            attributes += f' data-choice="{escape(json.dumps(block.choice))}"'
        heading = f"<h{level}>{escape(block.title)}</h{level}>"
        if block.is_pane:
            return f'<section class="pane"{attributes}>{heading}{content}</section>'
        if block.only_for:
            attributes += f' data-device="{device_id(block.only_for)}"'
            attributes += str(shown_for([block.only_for], also_for_all=False))
        else:
            attributes += str(shown_for(_devices(block)))
        attributes += ' class="folded"' * block.is_folded
        return f"<details open{attributes}><summary>{heading}</summary>{content}</details>"

    def _table(self, table: Table) -> str:
        path = self.keep_table(table)
        links = self.links({"CSV": f"{path}.csv", "LaTeX": f"{path}.tex"})
        notes = list(table.notes)
        if (count := len(table.rows)) > as_html.MAX_ROWS:
            notes.append(f"These are the first {as_html.MAX_ROWS} of {count:,} rows.")
        return (
            f'<figure class="table"{shown_for(_devices(table))}>{_caption(table.title, links)}'
            f'<div class="scroll">{as_html.html(table)}</div>'
            f"{aside(' '.join(notes)) if notes else ''}{cautions(table.warnings)}</figure>"
        )

    def _plot(self, plot: Plot) -> str:
        plot = plot._replace(name=self._unique(f"figures/{plot.name}").partition("/")[2])
        if self._files is not None:
            self.keep(f"figures/{plot.name}.csv", plot.csv())
        paths, image, plot = {}, "", plot.drawable()
        if len(self._plots) >= MAX_PLOTS:
            image = aside("This report has too many plots to draw them all.")
        elif plot.panels:
            pdfs = (f"figures/{name}.pdf" for name in self._pdfs(plot))
            paths = dict(zip(["PDF", "PDF for one column"], pdfs, strict=False))
            image = f"<!--plot {len(self._plots)}-->"
            self._plots.append(plot)
        caption = _caption(plot.title, self.links(paths | {"Data": f"figures/{plot.name}.csv"}))
        note = aside(plot.note) if plot.note else ""
        return f'<figure class="plot"{shown_for(_devices(plot))}>{caption}{image}{note}</figure>'

    def _pdfs(self, plot: Plot) -> dict[str, int]:
        """Return the name of each of the plot's PDFs, with its width in a journal's columns."""
        if self._files is None:
            return {}
        is_included = any(point.bundle for line in plot.lines for point in line.points)
        if 1 < len(plot.panels) <= MAX_STACKED_PANELS and not (is_included and self._has_own_cells):
            return {plot.name: 2, f"{plot.name}-column": 1}
        return {plot.name: min(len(plot.panels), 2)}

    def _unique(self, name: str) -> str:
        """Number a repeated name. The result cannot clash, as our names hold no full stop."""
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name]}"


def size(markup: str) -> int:
    """Return the number of bytes that this HTML takes in the page."""
    return len(markup.encode(errors="replace"))


def _caption(title: str, links: Markup) -> str:
    return f'<figcaption><b>{escape(title)}</b> <span class="files">{links}</span></figcaption>'


def _devices(item: Item) -> Iterator[str]:
    """Yield the devices that an item is about. An empty name stands for any device."""
    if isinstance(item, Block):
        yield from (device for own in item.items for device in _devices(own))
    elif isinstance(item, Table):
        yield from (row.device for row in item.rows)
    elif isinstance(item, Plot):
        yield from (line.device for line in item.lines if line.name and line.points)
