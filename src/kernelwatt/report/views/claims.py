"""The view of claims: each published value beside ours, with a verdict."""

from typing import NamedTuple

from markupsafe import Markup

from kernelwatt.analysis import units
from kernelwatt.analysis.claims import verdicts
from kernelwatt.analysis.claims.evaluation import ClaimResult, EvaluatedClaim, tally
from kernelwatt.analysis.claims.verdicts import ClaimVerdict
from kernelwatt.analysis.compare.ratios import SAME_WITHIN
from kernelwatt.analysis.groups import bundle_of
from kernelwatt.records.claim import QUANTITIES, Claim, Published
from kernelwatt.records.key import group_by
from kernelwatt.report import claim_text, formats, names
from kernelwatt.report.content import Block, Item, View, aside, definitions, paragraph
from kernelwatt.report.plots.plot import N_AXIS, Axis, Line, Panel, Plot, Point
from kernelwatt.report.plots.styles import INK, dashes, numbered
from kernelwatt.report.results import Results, point
from kernelwatt.report.tables.table import (
    CONFIDENCE,
    ONLY_CSV,
    Column,
    Entry,
    Table,
    table_of,
)

MAX_WARNINGS = 3
_DEFINITIONS = {
    verdicts.HOLDS: (
        f"A ratio or a value is within a factor of {verdicts.FACTOR} of the published one, a"
        f" crossover's n within a factor of {verdicts.CROSSOVER_FACTOR}, or an exponent within"
        f" {verdicts.EXPONENT_WITHIN}. A bound is met. In an order, each backend wins against the"
        " next."
    ),
    verdicts.OTHER_MAGNITUDE: (
        "The effect is there, but larger or smaller than that. For example, the same backend is"
        " ahead, by 5 times where 22 was published. For a crossover, the two do cross, at another"
        " n."
    ),
    verdicts.FAILS: (
        "The published value is ruled out, and the same direction is not seen either: it is"
        f" reversed, or the two sides are tied or within {SAME_WITHIN:.0%}."
    ),
    verdicts.UNTESTABLE: (
        "Its cells are missing or unranked, or its 95% interval is too wide to tell."
    ),
}
_SCOPE = (
    "A verdict says whether a finding carries over to this hardware and today's software, not"
    " whether it was right where it was made. A count takes each claim by its first row."
)


class _Row(NamedTuple):
    """One result of a claim, or None if it has none, against one published value."""

    evaluated: EvaluatedClaim
    result: ClaimResult | None
    published: Published
    is_first: bool

    @property
    def claim(self) -> Claim:
        return self.evaluated.claim

    @property
    def verdict(self) -> ClaimVerdict:
        if not self.result:
            return ClaimVerdict(verdicts.UNTESTABLE, self.evaluated.why_none)
        return self.evaluated.verdict(self.result, self.published)


def view(evaluated: list[EvaluatedClaim], results: Results) -> View:
    """Return the view, with a pane for each publication."""
    meanings = definitions((_styled(word), text) for word, text in _DEFINITIONS.items())
    intro: list[Item] = [
        paragraph(_counts(evaluated)),
        Block("What the verdicts mean", [meanings, aside(_SCOPE)]),
    ]
    blocks = []
    for (source, own), table in zip(_by_source(evaluated).items(), tables(evaluated), strict=True):
        plots = [
            Block(f"Plot: {one.claim['says']}", [_plot(one.claim, one.results[0], results)], True)
            for one in own
            if one.results and one.claim["kind"] in ("crossover", "exponent")
        ]
        title, anchor = source or "Claims with no source", results.anchor("claims", "of", source)
        shown = table._replace(title="Published values and ours", subject=source)
        items: list[Item] = [paragraph(_counts(own)), shown, *plots]
        blocks.append(Block(title, items, anchor=anchor, choice=(title,), is_pane=True))
    return View("claims", "Claims", intro, blocks, ["Source"])


def tables(evaluated: list[EvaluatedClaim]) -> list[Table]:
    """Return a table for each publication that the claims come from."""
    return [_table(source, own) for source, own in _by_source(evaluated).items()]


def _by_source(evaluated: list[EvaluatedClaim]) -> dict[str, list[EvaluatedClaim]]:
    return group_by(evaluated, lambda one: one.claim["source"])


def _styled(word: str) -> Markup:
    return Markup('<span class="{}">{}</span>').format(_css_class(word), word)


def _css_class(word: str) -> str:
    return f"verdict{verdicts.VERDICTS.index(word)}"


def _counts(evaluated: list[EvaluatedClaim]) -> Markup:
    counts = tally(evaluated)
    return Markup("; ").join(_styled(w) + f": {counts[w]}" for w in verdicts.VERDICTS if counts[w])


def _table(source: str, evaluated: list[EvaluatedClaim]) -> Table:
    rows = [
        _Row(one, result, published, is_first=i == j == 0)
        for one in evaluated
        for i, result in enumerate(list[ClaimResult | None](one.results) or [None])
        for j, published in enumerate(one.claim["published"])
    ]
    number, in_latex = formats.plain("g"), ("latex",)

    def published(row: _Row) -> float | None:
        return None if row.claim["kind"] == "order" else row.published["value"]

    def ours(row: _Row) -> Entry:
        return Entry(row.result.value, row.result.interval) if row.result else Entry(None)

    def verdict(row: _Row) -> Entry:
        word, remark = row.verdict
        return Entry(word, note=remark, css_class=_css_class(word))

    columns = [
        Column("Claim", _said, is_main=True, outputs=("page", "csv")),
        Column("Claim", lambda row: row.claim["name"], is_main=True, outputs=in_latex),
        Column("Published", _published, outputs=("page", "latex")),
        Column("Published", published, number, outputs=ONLY_CSV),
        Column("On", lambda row: row.published["hardware"], outputs=in_latex),
        Column("Ours", _ours, is_main=True, outputs=("page", "latex")),
        Column("Ours", ours, number, CONFIDENCE, outputs=ONLY_CSV),
        Column(
            CONFIDENCE,
            lambda r: r.result and claim_text.interval(r.claim, r.result),
            outputs=in_latex,
        ),
        Column("Measured on", _where, outputs=("page", "csv")),
        Column("On", lambda r: r.result and claim_text.basis(r.claim, r.result), outputs=in_latex),
        Column("Verdict", verdict, is_main=True),
        Column("Name", lambda row: row.claim["name"], outputs=ONLY_CSV),
        Column("Unit", lambda row: claim_text.unit(row.claim), outputs=ONLY_CSV),
        Column("Published as a bound", lambda row: row.published["bound"], outputs=ONLY_CSV),
        Column("Published for", lambda row: row.published["hardware"], outputs=ONLY_CSV),
    ]
    title = f"Claims of {source}" if source else "Claims"
    return table_of(names.joined("claims", source), title, rows, columns)


def _said(row: _Row) -> Entry:
    claim = row.claim
    notes = [f"{claim['name']}: {claim_text.what(claim)}.", claim["note"]]
    notes += [f"Not tested where {why}." for why in row.evaluated.left_out[:MAX_WARNINGS]]
    return Entry(claim["says"], note=" ".join(notes).strip() if row.is_first else claim["name"])


def _published(row: _Row) -> Entry:
    claim, published = row.claim, row.published
    notes = published["hardware"], claim_text.operand_values(claim, published["parts"])
    text = claim_text.published(claim, published)
    return Entry(published["value"], text=text, note="; ".join(filter(None, notes)))


def _ours(row: _Row) -> Entry:
    claim, result = row.claim, row.result
    if not result:
        return Entry(None)
    notes = []
    if result.value is not None:
        notes.append(claim_text.interval(claim, result) if result.interval else "no interval")
    if claim["kind"] in ("ratio", "order"):
        notes.append(claim_text.operand_values(claim, [m.value for m in result.measurements]))
    theirs = claim_text.published(claim, row.published)
    brief = f"on {claim_text.where(result)}; published {theirs} {row.published['hardware']}"
    text = claim_text.value_text(claim, result.value)
    return Entry(result.value, text=text, note="; ".join(notes), brief=brief)


def _where(row: _Row) -> Entry:
    claim, result = row.claim, row.result
    if not result:
        wanted = claim_text.wanted_sizes(claim)
        return Entry(None, note=wanted and f"needs n = {wanted}")
    note = f"n = {claim_text.sizes(claim, result)}"
    if bundles := list(dict.fromkeys(filter(None, map(bundle_of, result.cells)))):
        note += f"; measured elsewhere: {units.listed(bundles)}"
    marks = ("source changed",) * any(cell.get("source_changed") for cell in result.cells)
    note = " ".join([f"{note}.", *result.warnings[:MAX_WARNINGS]])
    return Entry(claim_text.where(result), note=note, marks=marks)


def _plot(claim: Claim, result: ClaimResult, results: Results) -> Plot:
    """Plot our measurements of each operand, with a second panel for any published points."""
    name, unit = QUANTITIES[claim["operands"][0]["of"]]
    values = [measured.value for measured in result.measurements if measured.value > 0] or [1]
    middle = (min(values) * max(values)) ** 0.5
    shown = formats.Format(lambda value: claim_text.amount(value, unit), unit.strip("%"))
    axis = Axis(name.capitalize(), shown)
    ours = [
        Line(text, list(filter(None, map(point, series.values()))), *style, dashes(k))
        for k, (text, series) in enumerate(
            zip(claim_text.operands(claim), result.series, strict=True)
        )
        for style in [results.styles[next(iter(series.values())).cell["backend"]]]
    ]
    theirs = [
        Line(f"{text} (published)", [Point(*p) for p in points], INK, numbered(k).marker, dashes(k))
        for k, (text, points) in enumerate(claim["points"].items())
    ]
    wide = axis._replace(spans=(middle / 3, middle * 3))  # so that a flat line looks flat
    panels = [
        Panel(f"Ours: {claim_text.where(result)}", N_AXIS, wide, ours),
        Panel("Published", N_AXIS, axis, theirs),
    ]
    title = f"{claim['says'].rstrip('.')}: {claim_text.what(claim)}"
    return Plot(names.joined("claim", claim["name"]), title, panels, claim["note"])
