"""Plot throughput against n on one device, and each backend's share of the best."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kernelwatt.analysis.groups import rate
from kernelwatt.analysis.sweeps import Sweep
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import opacity, style


def throughput_against_n(sweep: Sweep) -> canvas.Plot:
    """Plot a sweep, with a ring around each sharp drop."""
    return canvas.Plot(lambda figure: _draw(figure, sweep), height_in=4.5)


def _draw(figure: Figure, sweep: Sweep) -> None:
    shares = dict(sweep.shares)
    panels = figure.subplots(1, 2 if shares else 1, sharex=True, squeeze=False)[0]
    throughput, share = panels[0], panels[-1]
    cells = [cell for series in sweep.series.values() for cell in series]
    for backend, series in sweep.series.items():
        colour, marker = style(backend)
        size, alpha = 5 if len(series) < 20 else 3, opacity(series, cells)
        look = {"color": colour, "marker": marker, "markersize": size, "alpha": alpha}
        sizes = [float(cell["n"]) for cell in series]
        throughput.plot(sizes, list(map(rate, series)), label=backend, **look)
        if own := shares.get(backend):
            share.plot(list(map(float, own)), list(own.values()), **look)
    if sweep.drops:
        sizes = [float(drop.cell["n"]) for drop in sweep.drops]
        rates = [rate(drop.cell) for drop in sweep.drops]
        ring = {"s": 170, "facecolors": "none", "edgecolors": "#a3122a", "linewidths": 1.5}
        throughput.scatter(sizes, rates, zorder=3, label="sharp drop", **ring)
    unit = next(iter(sweep.series.values()))[0]["unit"]
    scales.size_axis(throughput, f"{unit.capitalize()}s a second of kernel time", sweep.sizes)
    scales.count_axis(throughput)
    if shares:
        scales.size_axis(share, "Share of the best", sweep.sizes)
        share.set_ylim(0, 1.04)
        share.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
