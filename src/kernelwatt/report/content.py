"""What the page is made of: views, which hold blocks, which hold text, tables and plots."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from markupsafe import Markup

from kernelwatt.report.plots.plot import Plot
from kernelwatt.report.tables.table import Table

MAX_OPEN_WARNINGS, MAX_WARNINGS = 3, 100

Item: TypeAlias = "Markup | Table | Plot | Block"


class Block(NamedTuple):
    """A heading with its content, which a reader can fold."""

    title: str
    items: Sequence[Item]
    is_folded: bool = False
    """Whether it starts folded. It never does without JavaScript, or in print."""
    anchor: str = ""
    choice: tuple[str, ...] = ()
    """The value of each of the view's selectors that leads to this block. It needs an anchor."""
    only_for: str = ""
    """A device or `ALL_DEVICES`. The block is then shown only while that is selected."""
    is_pane: bool = False
    """Whether it is one of a view's alternatives, of which the selectors show one at a time."""
    is_included: bool = False
    """Whether it shows included records. If the page is full, such blocks are left out first."""
    subject: str = ""
    """The `subject` of each table and plot in it that has none of its own."""


class View(NamedTuple):
    """One entry of the page's navigation, with its own address."""

    anchor: str
    title: str
    intro: Sequence[Item]
    blocks: Sequence[Block] = ()
    selectors: Sequence[str] = ()
    """The labels of its selectors, such as "Device"."""
    is_workload: bool = False
    max_screens: int = 8
    """The page folds its last blocks until the view is no longer than this."""


def paragraph(text: str) -> Markup:
    """Return a paragraph. Here and below, the text is escaped unless it is `Markup`."""
    return Markup("<p>{}</p>").format(text)


def aside(text: str) -> Markup:
    """Return a paragraph of small text."""
    return Markup('<p class="aside">{}</p>').format(text)


def cautions(texts: Iterable[str]) -> Markup:
    """Return each distinct warning as a paragraph. All but the first few start folded."""
    own = list(dict.fromkeys(texts))
    if own[MAX_WARNINGS:]:
        own[MAX_WARNINGS:] = [f"There are {len(own) - MAX_WARNINGS:,} more warnings."]
    found = [Markup('<p class="caution">{}</p>').format(text) for text in own]
    if (more := found[MAX_OPEN_WARNINGS:])[1:]:
        form = Markup(
            '<details open class="folded"><summary>{} more warnings</summary>{}</details>'
        )
        found[MAX_OPEN_WARNINGS:] = [form.format(len(more), Markup().join(more))]
    return Markup().join(found)


def definitions(pairs: Iterable[tuple[str, str]]) -> Markup:
    """Return a list of terms, each with its description."""
    rows = (Markup("<dt>{}</dt><dd>{}</dd>").format(*pair) for pair in pairs)
    return Markup("<dl>{}</dl>").format(Markup().join(rows))


def link(anchor: str, text: str) -> Markup:
    """Return a link to another place on the page."""
    return Markup('<a href="#{}">{}</a>').format(anchor, text)
