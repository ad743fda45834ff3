"""The kinds of record. Other modules use these objects instead of comparing `kind` strings."""

from collections.abc import Iterable
from typing import NamedTuple

from kernelwatt.records.schema import Record


class RecordKind(NamedTuple):
    """One kind of record, such as a cell's times or its energy."""

    name: str
    """The value of the record's `kind` field."""
    plural: str
    format: int
    """The oldest record format that can hold this kind."""
    result: str
    """The field that an ok record holds, and the module of `measure` that fills it."""
    protocols: tuple[str, ...]
    """The ways to measure it. The first is the default."""
    rule: str
    """The Snakemake rule that measures it, as in `snakemake -R energy`."""
    priority: int
    """Kinds with a higher priority are measured first."""

    def matches(self, record: Record) -> bool:
        """Return whether the record is of this kind."""
        return record["kind"] == self.name

    def select(self, records: Iterable[Record]) -> list[Record]:
        """Return the records of this kind."""
        return list(filter(self.matches, records))


CELL = RecordKind("cell", "cells", 1, "timing", ("adaptive", "fixed", "batch"), "measure", 2)
CEILING = RecordKind("ceiling", "ceilings", 1, "timing", ("adaptive",), "ceilings", 3)
# Measuring energy leaves the GPU hot, so it comes after all timing.
ENERGY = RecordKind("energy", "energies", 2, "energy", ("sustained", "polling"), "energy", 1)
# ncu leaves a GPU drawing more power, by 10 W on an idle H100, so profiles come last.
PROFILE = RecordKind("profile", "profiles", 2, "profile", ("nsys", "nvprof", "ncu"), "profile", 0)
# A search's protocol is what it minimises. It measures its finalists too, and may meter them.
SEARCH = RecordKind("search", "searches", 5, "search", ("time", "energy"), "tune", 2)

KINDS = {kind.name: kind for kind in (CELL, CEILING, ENERGY, PROFILE, SEARCH)}
