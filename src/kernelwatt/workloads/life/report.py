"""Life's part of the report: a picture of the final grid."""

from kernelwatt.records.report_context import ReportContext
from kernelwatt.records.schema import Record


def section(cells: list[Record], context: ReportContext) -> Record | None:
    """Return the benchmark record with the largest n among those that hold a picture."""
    with_picture = (cell for cell in cells if "picture" in cell)
    return max(with_picture, key=lambda cell: cell["n"], default=None)
