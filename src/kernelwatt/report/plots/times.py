"""Plot kernel time and total time against n."""

from matplotlib.figure import Figure

from kernelwatt.analysis import mpi
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import kernel_interval_s
from kernelwatt.records.schema import Record, Timing
from kernelwatt.report.plots import canvas, scales
from kernelwatt.report.plots.styles import dashes, opacity, style


def time_against_n(records: list[Record]) -> canvas.Plot:
    """Plot one setting's ok cells, with a line for each backend and device."""
    return canvas.Plot(lambda figure: _draw(figure, records))


def _draw(figure: Figure, records: list[Record]) -> None:
    kernel, total = figure.subplots(1, 2, sharex=True, sharey=True)
    gpus_first = sorted(records, key=lambda record: record["device_kind"] != "gpu")
    devices = list(dict.fromkeys(record["device"] for record in gpus_first))
    for (backend, device), series in mpi.series(records).items():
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
                alpha=opacity(series, records),
                linestyle=dashes(devices.index(device)),
                label=f"{backend} on {device[:40]}" if len(devices) > 1 else backend,
            )
    covers = "the whole process" if all(map(is_of_program, records)) else "allocate to download"
    for axes, title in ((kernel, "Kernel time"), (total, f"Total time, {covers}")):
        scales.size_axis(axes, title, (record["n"] for record in records))
        scales.seconds_axis(axes)
    figure.legend(
        *kernel.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2 if len(devices) > 1 else 5,
        frameon=False,
    )


def _kernel(timing: Timing) -> tuple[float, float, float]:
    return timing["kernel_s"], *kernel_interval_s(timing)


def _total(timing: Timing) -> tuple[float, float, float]:
    passes = timing["total_samples_s"] or [timing["total_s"]]
    return timing["total_s"], min(passes), max(passes)
