"""How a gas relaxes, beside theory."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kernelwatt.analysis.groups import label
from kernelwatt.records.schema import Record
from kernelwatt.report import canvas, units
from kernelwatt.report.styles import style

MOMENT_DEVIATION = 0.75
"""Of one particle's share in the fourth moment."""


def relaxation(cells: list[Record]) -> canvas.Drawing | None:
    """`cells` are of one setting, so they have the same curves."""
    return canvas.Drawing(lambda figure: _draw(figure, cells), height_in=4) if cells else None


def _draw(figure: Figure, cells: list[Record]) -> None:
    theory = cells[0]["curves"]
    panels = figure.subplots(1, len(theory), squeeze=False)[0]
    for k, (axes, curve) in enumerate(zip(panels, theory, strict=True)):
        axes.plot(curve["times_s"], curve["theory"], color="black", linewidth=1, label="theory")
        if curve["name"] == "fourth_moment":
            sizes = [cell["n"] for cell in cells]
            for n, grey in {min(sizes): "0.93", max(sizes): "0.82"}.items():
                noise, name = 2 * MOMENT_DEVIATION / n**0.5, f"± 2 errors at n = {units.size(n)}"
                band = ([value + side for value in curve["theory"]] for side in (-noise, noise))
                axes.fill_between(curve["times_s"], *band, color=grey, label=name)
        for cell in cells:
            own, (colour, marker) = cell["curves"][k], style(cell["backend"])
            name = f"{label(cell)}, n = {units.size(cell['n'])}"
            look = {"color": colour, "marker": marker, "markersize": 4, "linestyle": "none"}
            axes.plot(own["times_s"], own["measured"], label=name, **look)
        title = curve["name"].replace("_", " ").capitalize()
        axes.set(title=", ".join(filter(None, (title, curve["unit"]))), xlabel="time")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: units.seconds(time)))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(alpha=0.25)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=4, frameon=False)
