"""Find and call the `report.py` in a workload's folder. See `records.section_writer`."""

import copy
import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from kernelwatt.api.errors import describe_plugin_error
from kernelwatt.catalog import importer
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record
from kernelwatt.report.content import Block, cautions
from kernelwatt.report.results import Results
from kernelwatt.report.sections.section import Section
from kernelwatt.report.sections.writer import Writer
from kernelwatt.shipped import PACKAGE


def blocks(section: Section) -> Iterator[Block]:
    """Yield what the workload adds to one of its sections.

    A mistake in a plugin's report.py is shown in its place, and costs no other part of the report.
    """
    results, workload = section.results, section.setting.workload
    if not (cells := list(filter(_is_of_a_workload, section.cells))):
        return
    writer = Writer(results, section.name)
    info = results.listings.get("workloads", {}).get(workload)
    if info and (folder := info["plugin"]):
        try:
            importer.register(plugin := Plugin(Path(folder)))
            importlib.import_module(f"{plugin.package}.report").section(
                copy.deepcopy(cells), writer
            )
        except (Exception, SystemExit) as error:
            why = describe_plugin_error(error) or f"report.py: {type(error).__name__}: {error}"
            text = f"The section of {workload} is missing: {why.replace(f'{folder}/', '')}"
            results.failed_sections.append(text)
            writer.items = [cautions([text])]
    elif hook := getattr(_shipped_module(workload), "section", None):
        hook(cells, writer)
    yield Block(f"More about {workload}", writer.items)


def appendices(results: Results) -> Iterator[Block]:
    """Yield what the workloads add to the view of devices."""
    cells = filter(_is_of_a_workload, CELL.select(results.records))
    by_hook = group_by(cells, lambda c: getattr(_shipped_module(c["workload"]), "appendix", None))
    for hook, own in by_hook.items():
        if hook:
            hook(own, writer := Writer(results))
            workloads = ", ".join(sorted({cell["workload"] for cell in own}))
            yield Block(f"Libraries for {workloads}", writer.items, is_folded=True)


def counterpart(kind: str, record: Record) -> tuple[str, str] | None:
    """Return the table and the paper that a table of this "energy" or "power" repeats, if any."""
    module = _shipped_module(record["workload"]) if _is_of_a_workload(record) else None
    return getattr(module, "COUNTERPARTS", {}).get((kind, record["precision"], record["n"]))


def _is_of_a_workload(cell: Record) -> bool:
    """Return False for a user's function or program, even if it is named like one of ours."""
    return not cell.get("provenance", {}).keys() & {"shared_process", "program"}


@cache
def _shipped_module(workload: str) -> ModuleType | None:
    # A bundle can hold any name, so only the folders of our own workloads are ever imported.
    folders = (path.parent for path in PACKAGE.glob("workloads/*/report.py"))
    if workload not in {folder.name for folder in folders if (folder / "problem.py").exists()}:
        return None
    return importlib.import_module(f"kernelwatt.workloads.{workload}.report")
