"""The commands that the rules run: `python -m kernelwatt.execution.steps STEP PATH...`."""

import gc
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from kernelwatt import logs
from kernelwatt.execution import builder, locks, worker
from kernelwatt.measure.job import Job
from kernelwatt.planning import manifest
from kernelwatt.records import bundle
from kernelwatt.records.files import write_atomically
from kernelwatt.report.folder import GENERATED
from kernelwatt.runtimes.host import cpu

ENERGY_OUTPUTS = ("energy.csv", "power.csv", "energy.tex", "power.tex")


def build(flag_file: Path, log: Path) -> None:
    """Compile the library that the JSON beside the flag file describes."""
    spec = json.loads(Path(f"{flag_file}.json").read_text())
    with locks.building():
        log.write_text(builder.build(spec))
    flag_file.touch()


def measure(flag_file: Path, log: Path) -> None:
    """Measure the cells that the JSON beside the flag file lists."""
    jobs: list[Job] = json.loads(Path(f"{flag_file}.json").read_text())
    with log.open("w") as stream:
        worker.run_jobs(jobs, flag_file.parent, stream)
    flag_file.touch()


def gather(output: Path) -> None:
    """Write the study's bundle."""
    write_atomically(output, bundle.dump(manifest.gather(json.loads(manifest.PATH.read_text()))))


def tabulate(records: Path, output: Path) -> None:
    """Write cells.csv from a bundle."""
    from kernelwatt.analysis.table import cells_csv

    write_atomically(output, cells_csv(bundle.read(records)).encode())


def tabulate_energy(records: Path) -> None:
    """Write the energy and power tables beside a bundle."""
    from kernelwatt.analysis.energy_sheets import energy_csv, power_csv
    from kernelwatt.report.energy_tables import energy_tables, power_tables
    from kernelwatt.report.latex import latex

    read = bundle.read(records)
    texts = energy_csv(read), power_csv(read), latex(energy_tables(read)), latex(power_tables(read))
    for name, text in zip(ENERGY_OUTPUTS, texts, strict=True):
        write_atomically(records.with_name(name), text.encode())


def render(records: Path, output: Path) -> None:
    """Write the report from a bundle, with its plots and tables in a folder beside it."""
    given: manifest.Manifest = json.loads(manifest.PATH.read_text())
    with locks.building():
        from kernelwatt.report.page import page  # no other step may pay for matplotlib

        files: dict[str, bytes] = {}
        shown = given["title"], bundle.read(records), given["claims"], given["listings"]
        gc.set_threshold(100_000)  # figures and fonts are many small objects
        html = page(*shown, files, cpu.usable_cores())
        shutil.rmtree(folder := output.with_name(GENERATED), ignore_errors=True)
        for name, content in files.items():
            write_atomically(folder / name, content)
        write_atomically(output, html.encode())


STEPS: list[Callable[..., None]] = [build, measure, gather, tabulate, tabulate_energy, render]

if __name__ == "__main__":
    logs.configure()
    try:
        {step.__name__: step for step in STEPS}[sys.argv[1]](*map(Path, sys.argv[2:]))
    except KeyboardInterrupt:
        raise SystemExit(130) from None
