"""A section's comparisons of one backend's variants."""

from collections.abc import Callable, Iterator
from typing import Any, TypeGuard

from markupsafe import Markup

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import label, param_text, variant_text
from kernelwatt.analysis.tuning import MeasuredVariant, Tuning
from kernelwatt.records.search import Variant
from kernelwatt.report import formats
from kernelwatt.report.content import Block, Item, aside, paragraph
from kernelwatt.report.plots.plot import Axis, Line, Panel, Plot, Point
from kernelwatt.report.plots.styles import Style
from kernelwatt.report.results import cell_table, entry
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry, Table

MAX_TUNINGS, MAX_TUNING_PLOTS = 50, 8
_STYLES = {
    "quick trial": Style("#AAB2BD", "."),
    "measured in full": Style("#44AA99", "o"),
    "default": Style("#CC6677", "s"),
    "winner": Style("#332288", "*"),
}
"""The style of each role. Later ones are drawn on top."""


def blocks(section: Section, tunings: list[Tuning]) -> Iterator[Block]:
    """Yield the comparisons, from the largest size down. Only the first few get plots."""
    items: list[Item] = []
    ordered = sorted(tunings, key=lambda own: -own.winner.cell["n"])
    for index, tuning in enumerate(ordered[:MAX_TUNINGS]):
        cell = tuning.winner.cell
        who = label(cell, tunables="")
        name = section.file_name("tuning", who, cell["device"], cell["n"])
        advice = Markup("{} To use the winner: <code>{}</code>")
        own: list[Item] = [paragraph(advice.format(tuning.summary, tuning.line_to_paste))]
        own.append(_table(tuning, name))
        if index < MAX_TUNING_PLOTS:
            own += [_time_plot(tuning, f"{name}-time"), _energy_plot(tuning, f"{name}-energy")]
        title = (
            f"{section.results.name(cell, who)} at n = {units.size(cell['n'])} on {cell['device']}"
        )
        items.append(Block(title, own, is_folded=index > 0))
    if omitted := len(ordered[MAX_TUNINGS:]):
        advice = Markup("The column <code>winner</code> of cells.csv has all the winners.")
        items.append(
            aside(f"This report has no room for {omitted} more of these comparisons. " + advice)
        )
    yield Block("Variants", items)


def _table(tuning: Tuning, name: str) -> Table:
    metered = [own for own in tuning.variants if own.energy]
    front = tuning.pareto_front if metered[1:] else []
    members = {"winner": [tuning.winner], "tied": tuning.tied, "Pareto front": front}
    ids = {role: {id(own) for own in variants} for role, variants in members.items()}

    def tunable(key: str) -> Column:
        def read(own: MeasuredVariant) -> Entry:
            value = own.cell["tunables"].get(key)
            return Entry(value if _is_number(value) else param_text(value), text=param_text(value))

        return Column(key, read)

    def roles(own: MeasuredVariant) -> str:
        return ", ".join([r for r in ids if id(own) in ids[r]] + ["default"] * own.is_default)

    cell = tuning.winner.cell
    energy = Column(
        f"Energy per {cell['unit']}", lambda own: entry(own.energy), formats.si("J", 4), CONFIDENCE
    )
    gain = f"Gain in {tuning.objective} over the default"
    columns = [
        *(tunable(key)._replace(is_main=k < 3) for k, key in enumerate(cell["tunables"])),
        Column("Role", roles),
        Column("Kernel", lambda own: entry(own.time), formats.SECONDS, CONFIDENCE, is_main=True),
        *[energy] * bool(metered),
        Column(gain, lambda own: entry(tuning.gain(own)), formats.RATIO, CONFIDENCE),
    ]
    title = f"Variants of {label(cell, tunables='')} at n = {units.size(cell['n'])}"
    return cell_table(name, title, tuning.variants, columns, lambda own: own.cell)


def _lines(tuning: Tuning, point_of: Callable[[MeasuredVariant], Point | None]) -> list[Line]:
    """Return a line of unjoined points for each role that a measured variant can have."""
    winner = tuning.winner
    members = {
        "measured in full": [v for v in tuning.variants if not (v.is_default or v is winner)],
        "default": [own for own in tuning.variants if own.is_default],
        "winner": [winner],
    }
    return [
        Line(
            role,
            list(filter(None, map(point_of, own))),
            *_STYLES[role],
            "none",
            winner.cell["device"],
        )
        for role, own in members.items()
    ]


def _time_plot(tuning: Tuning, name: str) -> Plot:
    trials = [t for t in tuning.search["trials"] if "kernel_s" in t] if tuning.search else []
    variants = [t["tunables"] for t in trials] + [own.cell["tunables"] for own in tuning.variants]
    cell = tuning.winner.cell

    def panel(key: str, ticks: list[str]) -> Panel:
        def at(values: Variant, seconds: float) -> Point:
            return Point(
                ticks.index(param_text(values.get(key))), seconds, note=variant_text(values)
            )

        def measured(own: MeasuredVariant) -> Point:
            return at(own.cell["tunables"], own.time.value)._replace(interval=own.time.interval)

        points = [at(trial["tunables"], trial["kernel_s"]) for trial in trials]
        quick = Line("quick trial", points, *_STYLES["quick trial"], "none", cell["device"])
        x, y = Axis(key, categories=ticks), Axis("Kernel time", formats.SECONDS)
        return Panel(f"Kernel time against {key}", x, y, [quick, *_lines(tuning, measured)])

    panels = [panel(key, ticks) for key in cell["tunables"] if (ticks := _ticks(key, variants))[1:]]
    note = "Each point is a variant."
    if trials:
        note += " A quick trial has few samples, and only chose which variants to measure in full."
    title = f"Kernel time against each tunable of {label(cell, tunables='')}"
    return Plot(name, title, panels, note, shares_y=True)


def _energy_plot(tuning: Tuning, name: str) -> Plot:
    def at(own: MeasuredVariant) -> Point | None:
        if not own.energy:
            return None
        note = variant_text(own.cell["tunables"])
        return Point(own.time.value, own.energy.value, own.energy.interval, note)

    cell = tuning.winner.cell
    front = [point._replace(interval=None) for point in filter(None, map(at, tuning.pareto_front))]
    panel = Panel(
        "Energy against kernel time",
        Axis("Kernel time", formats.SECONDS, is_log=False),
        Axis(f"Energy per {cell['unit']}", formats.si("J", 4), is_log=False),
        [Line("Pareto front", front, device=cell["device"]), *_lines(tuning, at)],
    )
    note = (
        "No metered variant beats one on the Pareto front in both time and energy. The vertical"
        " bars span the 95% intervals."
    )
    title = f"Energy against kernel time for the variants of {label(cell, tunables='')}"
    return Plot(name, title, [panel] * (sum(bool(v.energy) for v in tuning.variants) > 1), note)


def _ticks(key: str, variants: list[Variant]) -> list[str]:
    """Return a tunable's values as text, in ascending order if they are numbers."""
    values: list[Any] = [variant.get(key) for variant in variants]
    ordered = sorted(values) if all(map(_is_number, values)) else values
    return list(dict.fromkeys(map(param_text, ordered)))


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)
