"""The commands that the rules run: `python -m kernelwatt.execution.steps STEP PATH...`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from kernelwatt import logs
from kernelwatt.execution import builder, locks, worker
from kernelwatt.measure.job import Job
from kernelwatt.planning import manifest
from kernelwatt.records import bundle
from kernelwatt.records.files import write_atomically
from kernelwatt.runtimes.host import cpu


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
    from kernelwatt.analysis.cells_csv import cells_csv

    write_atomically(output, cells_csv(bundle.read(records)).encode())


def tabulate_energy(records: Path) -> None:
    """Write the energy and power tables beside a bundle."""
    from kernelwatt.report.files import write_energy_tables

    write_energy_tables(records.parent, bundle.read(records))


def render(records: Path, output: Path) -> None:
    """Write the report from a bundle, with its plots and tables in a folder beside it."""
    given: manifest.Manifest = json.loads(manifest.PATH.read_text())
    with locks.building():
        from kernelwatt.report.files import write_page

        contents = given["title"], bundle.read(records), given["claims"], given["listings"]
        write_page(output, *contents, cpu.usable_cores())


STEPS: list[Callable[..., None]] = [build, measure, gather, tabulate, tabulate_energy, render]

if __name__ == "__main__":
    logs.configure()
    try:
        {step.__name__: step for step in STEPS}[sys.argv[1]](*map(Path, sys.argv[2:]))
    except KeyboardInterrupt:
        raise SystemExit(130) from None
