"""Put figures and tables on the page, and keep a file of each."""

import json
import re
from collections import Counter

from markupsafe import Markup

from kernelwatt.report.canvas import Drawing, draw_all
from kernelwatt.report.folder import CAPTIONS, GENERATED
from kernelwatt.report.grid import Grid, text_of

MOST_ROWS = 250
PAGE_BYTES, FIGURE_BYTES = 9_900_000, 45_000
ROOM_BYTES = {
    **{"drawn": 3_700_000, "sections": 4_600_000, "claims": 700_000, "cards": 500_000},
    **{"energy": 300_000, "limits": 700_000, "profiles": 600_000, "sources": 600_000},
    "precisions": 400_000,
}
"""For the parts that grow with a study. A figure counts as a usual one, as it is drawn last."""
_PLACE = re.compile(r"<!--figure (\d+)-->")


class Exhibits:
    def __init__(self, files: dict[str, bytes] | None) -> None:
        """`files` gets them by their path in the generated folder. None spares making them."""
        self._files = files
        self._captions: dict[str, str] = {}
        self._figures: list[tuple[str, str, Drawing]] = []
        self._names: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()

    def figure(self, caption: str, drawing: Drawing, name: str, title: str) -> Markup:
        """`title` says what it shows, and of what, to a reader who sees nothing else."""
        name = self._unique(f"figures/{name}")
        self._captions[name.partition("/")[2]] = f"{text_of(title)}. {text_of(caption)}".strip()
        self._figures.append((f"{name}.pdf", text_of(title), drawing))
        form = '<figure><div class="scroll"><!--figure {}--></div><figcaption>{} {}'
        parts = len(self._figures) - 1, Markup(caption), self._link(f"{name}.pdf")
        return Markup(f"{form}</figcaption></figure>").format(*parts)

    def with_figures(self, page: str, processes: int) -> str:
        """Draw them into their places, from the top for as long as the page has room."""
        drawings = [drawing for *_, drawing in self._figures]
        drawn = draw_all(drawings, self._files is not None, processes)
        for (path, *_), one in zip(self._figures, drawn, strict=True):
            self.keep(path, one.pdf)
        self.keep(CAPTIONS, json.dumps(self._captions, indent=1).encode())
        left = PAGE_BYTES - _size(page)

        def image(place: re.Match[str]) -> str:
            nonlocal left
            index = int(place[1])
            tag = Markup('<img src="{}" alt="{}">').format(
                drawn[index].url, self._figures[index][1]
            )
            if _size(tag) > left:
                return '<p class="aside">This report has no room for this figure.</p>'
            left -= _size(tag)
            return tag

        return _PLACE.sub(image, page)

    def table(self, rows: str, name: str, style: str = "") -> Markup:
        grid = Grid.of(rows)
        path = self._unique(f"tables/{name}") + ".csv"
        self.keep(path, grid.csv().encode())
        more = f"The first {MOST_ROWS} of {len(grid.body):,} rows. " * (len(grid.body) > MOST_ROWS)
        form = '<div class="table {}"><div class="scroll"><table>{}</table></div>'
        form += '<p class="aside file">{}{}</p></div>'
        return Markup(form).format(style, Markup(grid.sortable(MOST_ROWS)), more, self._link(path))

    def keep(self, path: str, content: bytes) -> None:
        if self._files is not None:
            self._files[path] = content

    def has_room(self, part: str) -> bool:
        return self._spent[part] < ROOM_BYTES[part]

    def charged(self, markup: str, *parts: str) -> Markup:
        size = _size(markup) + FIGURE_BYTES * len(_PLACE.findall(markup))
        self._spent.update(dict.fromkeys(parts, size))
        return Markup(markup)

    def _unique(self, name: str) -> str:
        """No name of ours holds a full stop."""
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name]}"

    def _link(self, path: str) -> Markup:
        if self._files is None:
            return Markup()
        kind = path.rpartition(".")[2].upper()
        return Markup('<a href="{}/{}">{}</a>').format(GENERATED, path, kind)


def _size(markup: str) -> int:
    return len(markup.encode(errors="replace"))
