"""Write the report's files: the page with its generated folder, and the energy tables."""

import shutil
from pathlib import Path

from kernelwatt.analysis.energy_csv import energy_csv, power_csv
from kernelwatt.analysis.unranked import screened
from kernelwatt.records.files import errors_named, write_atomically
from kernelwatt.report.folder import GENERATED
from kernelwatt.report.results import Results
from kernelwatt.report.views.energy_tables import latex_files


def write_energy_tables(folder: Path, results: Results) -> None:
    """Write each of `folder.ENERGY_OUTPUTS` into the folder."""
    records = screened(results.unmerged)
    texts = {"energy.csv": energy_csv(records), "power.csv": power_csv(records)}
    for name, text in (texts | latex_files(results, booktabs=False)).items():
        write_atomically(folder / name, text.encode())


def write_page(path: Path, html: str, files: dict[str, bytes]) -> None:
    """Write the page to `path`, and replace the generated folder beside it."""
    shutil.rmtree(path.with_name(GENERATED), ignore_errors=True)
    write_generated(path.with_name(GENERATED), files)
    write_atomically(path, html.encode(errors="replace"))


def write_generated(folder: Path, files: dict[str, bytes]) -> None:
    """Write these files into the folder.

    They are not written atomically: there are thousands, and the next report makes them again.
    """
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with errors_named(folder / name):
            (folder / name).write_bytes(content)
