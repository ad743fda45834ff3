"""Find the columns of a table of bodies, and check the units of its rows."""

import re
from collections.abc import Iterator
from itertools import chain

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.common.delimited_table import DelimitedTable, Row
from kernelwatt.workloads.common.table_numbers import NUMBER
from kernelwatt.workloads.nbody._columns import COLUMNS, check_units, heading, is_length

_UNIT_COLUMN = re.compile(r"(\b|_)units?$", re.IGNORECASE)


class Table(DelimitedTable):
    """A table whose header row names COLUMNS, in any order."""

    def __init__(self, text: str) -> None:
        usual_order = "mass", *(column for column in COLUMNS if column != "mass")
        super().__init__(text, usual_order, lambda name: heading(name).column, "body")
        self._headings = list(map(heading, self.names))
        self.places = list(map(self._place, COLUMNS))
        """The index of each of COLUMNS among a row's cells."""
        self.other_places = [k for k in range(self.width) if k not in self.places]
        self._unit_places = [k for k in self.other_places if _UNIT_COLUMN.search(self.names[k])]

    def rows(self) -> Iterator[Row]:
        """Yield the rows of data, each with a cell for every column, and check the units."""
        rows = self.data_rows(self.places)
        first = next(rows, None)
        units = [self._headings[place].unit for place in self.places]
        if first and self._holds_units(first[1]):
            below = (first[1][place].strip("-") for place in self.places)
            check_units([own or unit for own, unit in zip(below, units, strict=True)], first[0])
            first = next(rows, None)
        else:
            check_units(units, self.header_row)
        if not first:
            return
        for row, cells in chain([first], rows):
            for place in self._unit_places:
                if cells[place] and cells[place].casefold() != first[1][place].casefold():
                    raise BadInput(
                        f"row {row} is in {quote(cells[place])} but row {first[0]} in"
                        f" {quote(first[1][place])}, and nothing is converted: use the same units"
                    )
            yield row, cells

    def _holds_units(self, cells: list[str]) -> bool:
        own = [cells[place] for place in self.places]
        return is_length(own[0]) and not any(map(NUMBER.fullmatch, own))

    def _place(self, column: str) -> int:
        places = [k for k, own in enumerate(self._headings) if own.column == column]
        places = [k for k in places if self._headings[k].is_short] or places
        if len(places) != 1:
            cause = f"two columns {column}" if places else f"no column {column}"
            fix = f"it needs each of {self.needed} once"
            raise BadInput(f"row {self.header_row} has {cause}: {fix}")
        return places[0]
