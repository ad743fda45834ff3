"""Plot a backend's variants: time against each tunable, and energy against time."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kernelwatt.analysis import units
from kernelwatt.analysis.groups import param_text, variant_text
from kernelwatt.analysis.tuning import MeasuredVariant, Tuning
from kernelwatt.records.search import Variant
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import INK

COLUMNS, MAX_TICKS = 3, 12
_TRIAL: dict[str, Any] = {"label": "quick trial", "marker": ".", "color": "#AAB2BD"}
_MEASURED: dict[str, Any] = {"label": "measured in full", "marker": "o", "color": "#44AA99"}
_DEFAULT: dict[str, Any] = {"label": "default", "marker": "s", "color": "#CC6677"}
_WINNER: dict[str, Any] = {"label": "winner", "marker": "*", "color": "#332288", "ms": 12}


def time_against_tunables(tuning: Tuning) -> canvas.Plot | None:
    """Plot a panel for each tunable that varied, or return None if none did."""
    trials = tuning.search["trials"] if tuning.search else []
    series = [(_TRIAL, [(t["tunables"], t["kernel_s"]) for t in trials if "kernel_s" in t])]
    series += [
        (look, [(own.cell["tunables"], own.time.value) for own in chosen])
        for look, chosen in _groups(tuning, tuning.variants)
    ]
    variants = [variant for _, points in series for variant, _ in points]
    ticks = {name: _ticks(name, variants) for name in tuning.winner.cell["tunables"]}
    if not (names := [name for name, own in ticks.items() if own[1:]]):
        return None
    columns, rows = min(len(names), COLUMNS), -(-len(names) // COLUMNS)

    def draw(figure: Figure) -> None:
        panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
        for name, axes in zip(names, panels, strict=False):
            for look, points in (one for one in series if one[1]):
                places = [ticks[name].index(param_text(own.get(name))) for own, _ in points]
                axes.plot(places, [seconds for _, seconds in points], ls="", **look)
            step = -(-len(ticks[name]) // MAX_TICKS)
            labels = [text[:20] for text in ticks[name][::step]]
            is_crowded = sum(len(text) + 1 for text in labels) > 100 / columns
            axes.set_xticks(range(0, len(ticks[name]), step), labels, rotation=45 * is_crowded)
            axes.set(xlabel=name, xlim=(-0.5, len(ticks[name]) - 0.5))
            axes.grid(alpha=0.25)
        for axes in panels[::columns]:
            axes.set_ylabel("Kernel time")
        scales.seconds_axis(panels[0])
        for axes in panels[len(names) :]:
            axes.remove()
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)

    return canvas.Plot(draw, height_in=0.6 + 3 * rows)


def energy_against_time(tuning: Tuning) -> canvas.Plot | None:
    """Plot the metered variants and their Pareto front, or return None without two of them."""
    if not (metered := [own for own in tuning.variants if own.energy])[1:]:
        return None

    def draw(figure: Figure) -> None:
        axes, front = figure.subplots(), tuning.pareto_front
        axes.step(*_points(front), where="post", c=INK, lw=0.8, label="Pareto front")
        for own in metered:
            if own.energy and (ends := own.energy.interval):
                axes.plot([own.time.value] * 2, ends, c=INK, lw=0.6, alpha=0.5)
        for look, chosen in _groups(tuning, metered):
            axes.plot(*_points(chosen), ls="", **look)
        for own, *point in zip(front, *_points(front), strict=True):
            text = variant_text(own.cell["tunables"])[:60]
            axes.annotate(text, (point[0], point[1]), (8, -3), textcoords="offset points", size=8)
        axes.set(xlabel="Kernel time", ylabel=f"Energy per {metered[0].cell['unit'][:30]}")
        axes.xaxis.set_major_locator(MaxNLocator(6))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda s, _: units.seconds(s)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda j, _: units.prefixed(j, "J")))
        axes.grid(alpha=0.25)
        figure.legend(loc="outside lower center", ncols=4)

    return canvas.Plot(draw, height_in=4)


def _groups(
    tuning: Tuning, variants: list[MeasuredVariant]
) -> list[tuple[dict[str, Any], list[MeasuredVariant]]]:
    """Return the style and the members of each group that has any. Later ones are drawn on top."""
    winner = tuning.winner
    groups = (
        (_MEASURED, [own for own in variants if not (own.is_default or own is winner)]),
        (_DEFAULT, [own for own in variants if own.is_default]),
        (_WINNER, [own for own in variants if own is winner]),
    )
    return [group for group in groups if group[1]]


def _points(variants: list[MeasuredVariant]) -> tuple[list[float], list[float]]:
    return [v.time.value for v in variants], [v.energy.value for v in variants if v.energy]


def _ticks(name: str, variants: list[Variant]) -> list[str]:
    """Return a tunable's values as text, in ascending order if they are numbers."""
    values = [variant.get(name) for variant in variants]
    numbers = [value for value in values if isinstance(value, int | float)]
    ordered = sorted(numbers) if len(numbers) == len(values) else values
    return list(dict.fromkeys(map(param_text, ordered)))
