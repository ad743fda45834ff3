"""The interface through which a workload, or a plugin, adds its own section to the report.

The workload's folder has a `report.py` with this function:

    def section(cells: list[Record], report: SectionWriter) -> None

It is called with the ranked cells of each of the workload's settings. docs/reference/plugins.md has
an example. A shipped workload may also define two things that a plugin cannot:

    def appendix(cells: list[Record], report: SectionWriter) -> None
    COUNTERPARTS: dict[tuple[str, str, int], tuple[str, str]]

`appendix` adds to the view of devices. It is called once, with cells of every status, for all the
workloads that share that function. `COUNTERPARTS` names the table and the paper that one of our
tables repeats, by ("energy" or "power", precision, n).
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from kernelwatt.records.schema import Record

Rows = Iterable[Mapping[str, object]]
"""The rows of a table or the points of a plot, each as values by heading.

A value is a number, a tuple (number, low, high) with a 95% interval, text, None if it is missing,
or a cell's record, which stands for its backend.
"""


class SectionWriter(Protocol):
    """Adds text, tables, plots and pictures to a workload's section, in the order of the calls."""

    def text(self, text: str) -> None:
        """Add a paragraph of plain text."""

    def table(
        self, name: str, title: str, rows: Rows, *, units: Mapping[str, str] | None = None
    ) -> None:
        """Add a table, and save it as CSV and LaTeX.

        Args:
            name: The end of its files' names.
            title: Its caption.
            rows: Its rows.
            units: The unit of a column by its heading, such as "s", "%" for a share or "×".
        """

    def plot(
        self,
        name: str,
        title: str,
        rows: Rows,
        *,
        x: str,
        y: str | Sequence[str],
        series: str,
        units: Mapping[str, str] | None = None,
        log: Collection[str] = (),
    ) -> None:
        """Add a plot, and save it as PDF and CSV. The other arguments are those of `table`.

        Args:
            x: The heading of the values on the x axis.
            y: The heading of the values on the y axis. Several headings give a panel each.
            series: The heading of the values that say which line a row belongs to. A cell's line
                has its backend's colour and markers. A text's line is a curve with no markers.
            log: The headings whose axes are logarithmic.
        """

    def image(self, title: str, png: bytes) -> None:
        """Add a picture, given as the content of a PNG file."""

    def tied(self, first: Record, second: Record) -> bool:
        """Return whether two cells' kernel times are tied, by the rule of the whole report."""

    def ncu_profile(self, cell: Record) -> Record | None:
        """Return the record of the cell's Nsight Compute profile, if there is one."""
