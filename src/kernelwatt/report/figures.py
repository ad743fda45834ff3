"""Time against n."""

import math

from matplotlib.figure import Figure

from kernelwatt.analysis import teams
from kernelwatt.analysis.groups import span_s
from kernelwatt.analysis.ranking import passes
from kernelwatt.records.schema import Record, Timing
from kernelwatt.report import canvas, scales
from kernelwatt.report.styles import dashes, style


def time_against_n(records: list[Record]) -> canvas.Drawing:
    """Kernel and total time of one setting's ok records."""
    return canvas.Drawing(lambda figure: _draw(figure, records))


def _draw(figure: Figure, records: list[Record]) -> None:
    kernel, total = figure.subplots(1, 2, sharex=True, sharey=True)
    gpus_first = sorted(records, key=lambda record: record["device_kind"] != "gpu")
    devices = list(dict.fromkeys(record["device"] for record in gpus_first))
    most_ranks = max(record["ranks"] for record in records)
    for (backend, device), series in teams.series(records).items():
        share = math.log(2 * series[-1]["ranks"], 2 * most_ranks) if "mpi" in series[0] else 1
        for axes, estimate in ((kernel, _kernel), (total, _total)):
            middle, low, high = zip(*(estimate(r["timing"]) for r in series), strict=True)
            sizes = [float(record["n"]) for record in series]
            colour, marker = style(backend)
            axes.vlines(sizes, low, high, color=colour)
            axes.plot(
                sizes,
                middle,
                color=colour,
                marker=marker,
                markersize=5,
                alpha=0.2 + 0.8 * share,  # paler with fewer ranks
                linestyle=dashes(devices.index(device)),
                label=f"{backend} on {device[:40]}" if len(devices) > 1 else backend,
            )
    for axes, title in ((kernel, "Kernel time"), (total, "Total time, allocate to download")):
        scales.by_size(axes, title, (record["n"] for record in records))
        scales.in_seconds(axes)
    figure.legend(
        *kernel.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2 if len(devices) > 1 else 5,
        frameon=False,
    )


def _kernel(timing: Timing) -> tuple[float, float, float]:
    return timing["kernel_s"], *span_s(timing)


def _total(timing: Timing) -> tuple[float, float, float]:
    return timing["total_s"], min(passes(timing)), max(passes(timing))
