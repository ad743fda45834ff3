"""Define the commands and their options.

Each command imports its code when it runs, so that it starts without loading the others' libraries.
A command's docstring is its `--help` text.
"""

from pathlib import Path
from typing import Annotated

import typer

from kernelwatt import __version__, logs
from kernelwatt.api.errors import BadInput, exit_on_bad_input

app = typer.Typer(
    help="Checked benchmarks of NumPy, Numba, CuPy, CUDA C, OpenCL and MPI on your own GPU.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="FOLDER", help="Also use the workloads and backends in FOLDER."
    ),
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
    """Measure a study's new and stale cells, and write its report.

    STUDY is a file, the name of a shipped study, or a folder with a study.yaml. Without one, the
    default study runs.

    All other options go to Snakemake. For example, -n shows what would run, -F measures everything
    again, and --verbose shows Snakemake's own log.
    """
    from kernelwatt.cli.run import run_study

    run_study(context.args)


@app.command()
def time(
    commands: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="A quoted command line.")
    ],
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The longest time to sample each command for. The default is 3, or more for a"
            " slow command.",
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop a run that takes longer.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the time, peak memory and energy of whole commands.

    Quote each command, as in: kernelwatt time 'gzip -c data' 'xz -c data'. No shell reads it. The
    commands run in turns, and no answer is checked. The exit status is 1 if one of them fails.
    """
    from kernelwatt.cli.time import time_commands

    raise typer.Exit(time_commands(commands, budget, timeout, as_json))


@app.command()
def solve(
    workload: Annotated[str, typer.Argument(help="The workload; see `kernelwatt list`.")],
    backend: Annotated[str, typer.Option(help="The backend to run; see `kernelwatt list`.")],
    n: Annotated[str, typer.Option("-n", help="The problem size, such as 1000, 1e6 or 2^20.")],
    precision: Annotated[
        str | None,
        typer.Option(help="The precision, such as f32. The default is the workload's first."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a parameter of the workload."),
    ] = None,
    ranks: Annotated[int, typer.Option(help="The number of ranks, for an MPI backend.")] = 1,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npy", help="Save the checked answer's array: voxel's map."),
    ] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Run one backend once, check its answer and print it."""
    from kernelwatt.cli.solve import cell_from, solve_cell
    from kernelwatt.config.study import workloads_with

    cell = cell_from(
        workload, backend, n, precision, settings or [], ranks, workloads_with(plugins)
    )
    raise typer.Exit(solve_cell(cell, as_json, save))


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
        typer.Option(
            metavar="OLD NEW", help="Compare two devices, each given by words of its name."
        ),
    ] = None,
    of: Annotated[
        list[str] | None,
        typer.Option(
            "--of",
            metavar="METRIC[,METRIC]",
            help="The metrics that can fail the comparison: kernel_s (the default), total_s,"
            " joules_per_unit, peak_device_bytes, peak_host_bytes or all.",
        ),
    ] = None,
    threshold: Annotated[
        str, typer.Option(metavar="PERCENT", help="Count an increase above this as a regression.")
    ] = "3%",
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the table as Markdown.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare the times, energy or memory of two bundles, cell by cell.

    Each cell gets a ratio and a verdict for each metric in --of. Large changes in the other metrics
    are listed. The exit status is 1 if a cell has regressed, or if it was ok in OLD and is wrong or
    fails in NEW. It is 2 if a metric in --of could be compared in no cell.
    """
    from kernelwatt.cli.compare import compare_bundles

    form = "json" if as_json else "markdown" if markdown else "table"
    raise typer.Exit(compare_bundles(names or [], previous, devices, of or [], threshold, form))


@app.command()
def status(
    study: Annotated[
        str, typer.Argument(help="A study's file, folder or shipped name.")
    ] = "default",
    profile: Annotated[
        str | None, typer.Option(metavar="slurm", help="Assume a run with this Snakemake profile.")
    ] = None,
    sdm: Annotated[
        str | None,
        typer.Option(metavar="conda", help="Assume a run with this software deployment method."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show which of a study's cells a run would measure, and why."""
    from kernelwatt.cli.status import show

    show(study, profile, sdm, as_json)


@app.command()
def clean(
    delete: Annotated[bool, typer.Option("--delete", help="Delete the listed files.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the records, builds and profiles that no study needs.

    Nothing is deleted without --delete, and bundles are never deleted.
    """
    from kernelwatt.cli.clean import clean

    clean(delete, as_json)


@app.command("read-profile")
def read_profile(file: Path, as_json: AsJson = False) -> None:
    """Summarise the kernels, copies and API calls in a profile.

    FILE is a report, an export, or a printed summary or GPU trace from nsys, nvprof or ncu.
    """
    from kernelwatt.cli.read_profile import show

    show(file, as_json)


@app.command("list")
def list_(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """List the workloads, backends, shipped studies and bundles."""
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
    program: Annotated[
        bool,
        typer.Option("--program", help="Create whole programs in C, Fortran and CUDA instead."),
    ] = False,
) -> None:
    """Create a plugin as a starting point for your own.

    The new folder NAME holds a small workload, its backends and a study.
    """
    from kernelwatt.cli import new

    if program and frameworks:
        raise BadInput("--with adds a backend to a plugin, so it cannot be used with --program")
    if program:
        new.write_program(Path(name))
    else:
        new.write_plugin(Path(name), frameworks or [])


@app.command()
def doctor(
    as_json: AsJson = False,
    draft_site: Annotated[
        bool, typer.Option("--draft-site", help="Draft config/site.yaml from Slurm's sinfo.")
    ] = False,
    check_site: Annotated[
        bool,
        typer.Option("--check-site", help="Confirm the site file with a short job for each GPU."),
    ] = False,
) -> None:
    """Show the installed devices and tools, and how to add more."""
    from kernelwatt.cli import doctor, doctor_site

    if draft_site:
        doctor_site.write_draft()
    if check_site:
        raise typer.Exit(doctor_site.check(as_json))
    if not draft_site:
        doctor.show(as_json)


def main() -> None:
    """Run the `kernelwatt` command."""
    logs.configure()
    with exit_on_bad_input():
        app(prog_name="kernelwatt")
