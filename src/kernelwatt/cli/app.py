"""The commands and their options. Each imports its own code, so that none pays for another's."""

from pathlib import Path
from typing import Annotated

import typer

from kernelwatt import __version__
from kernelwatt.api.errors import exit_on_bad_input

app = typer.Typer(
    help="Checked benchmarks of NumPy, Numba, CuPy, CUDA C, OpenCL and MPI on your own card.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Plugins = Annotated[
    list[str] | None, typer.Option("--plugin", metavar="FOLDER", help="A folder of your own code.")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kernelwatt {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[STUDY] [SNAKEMAKE OPTIONS]",
)
def run(context: typer.Context) -> None:
    """Measure what a study lacks, and write its report.

    STUDY is a file, a shipped study's name or a folder with a study.yaml; without one, the default
    study runs. Everything else goes to Snakemake: -n shows what would run, and -F measures
    everything again.
    """
    from kernelwatt.cli.run import run_study

    run_study(context.args)


@app.command()
def solve(
    workload: str,
    backend: Annotated[str, typer.Option(help="See `kernelwatt list`.")],
    n: Annotated[str, typer.Option("-n", help="The size: 1000, 1e6, 2^20 ...")],
    precision: Annotated[str | None, typer.Option(help="By default the workload's first.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Set a parameter.")
    ] = None,
    ranks: Annotated[int, typer.Option(help="For the backends that use MPI.")] = 1,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Run one backend once, check its answer and print it."""
    from kernelwatt.cli.solve import cell_from, solve_cell
    from kernelwatt.config.study import workloads_with

    cell = cell_from(
        workload, backend, n, precision, settings or [], ranks, workloads_with(plugins)
    )
    raise typer.Exit(solve_cell(cell, as_json))


@app.command()
def compare(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="OLD NEW | --previous [STUDY]")
    ] = None,
    previous: Annotated[
        bool, typer.Option("--previous", help="Compare a study's last run with the one before.")
    ] = False,
    devices: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="OLD NEW", help="Compare two devices, by words of their names."),
    ] = None,
    threshold: Annotated[
        str, typer.Option(metavar="PERCENT", help="A larger slowdown is a regression.")
    ] = "3%",
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give each cell of two bundles a ratio of kernel times and a verdict.

    The exit status is 1 if a cell has regressed, or was ok and now is wrong or fails.
    """
    from kernelwatt.cli.compare import compare_bundles

    form = "json" if as_json else "markdown" if markdown else "table"
    raise typer.Exit(compare_bundles(names or [], previous, devices, threshold, form))


@app.command()
def status(
    study: Annotated[str, typer.Argument()] = "default",
    profile: Annotated[str | None, typer.Option(metavar="slurm", help="As for run.")] = None,
    sdm: Annotated[str | None, typer.Option(metavar="conda", help="As for run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say which of a study's cells a run would measure, and why."""
    from kernelwatt.cli.status import show

    show(study, profile, sdm, as_json)


@app.command()
def clean(
    delete: Annotated[bool, typer.Option("--delete", help="Remove them.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the records, builds and profiles that no study needs. Bundles are never touched."""
    from kernelwatt.cli.clean import clean

    clean(delete, as_json)


@app.command("read-profile")
def read_profile(file: Path, as_json: AsJson = False) -> None:
    """Summarise what nsys, nvprof or ncu wrote: kernels, copies and API calls."""
    from kernelwatt.cli.read_profile import show

    show(file, as_json)


@app.command("list")
def list_(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Show the workloads with their parameters and backends, and the shipped studies."""
    from kernelwatt.cli.listing import show
    from kernelwatt.config.study import workloads_with

    show(workloads_with(plugins), as_json)


@app.command()
def new(
    name: str,
    frameworks: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="FRAMEWORK", help="Add a backend: torch, triton or jax."),
    ] = None,
) -> None:
    """Write a folder NAME with a small workload, its backends and a study, to make your own."""
    from kernelwatt.cli.new import write_plugin

    write_plugin(Path(name), frameworks or [])


@app.command()
def doctor(
    as_json: AsJson = False,
    draft_site: Annotated[
        bool, typer.Option("--draft-site", help="Draft config/site.yaml from Slurm's sinfo.")
    ] = False,
) -> None:
    """Show what is here, what is missing, and the command that would add it."""
    from kernelwatt.cli.doctor import show, write_draft

    if draft_site:
        write_draft()
    else:
        show(as_json)


def main() -> None:
    with exit_on_bad_input():
        app(prog_name="kernelwatt")
