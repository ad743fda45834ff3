"""Find the cells that a search has led to. The planner knows them only once it has run."""

from collections.abc import Iterator

from kernelwatt.planning.record_names import name_of
from kernelwatt.records import formats
from kernelwatt.records.schema import Record
from kernelwatt.records.search import Variant

NamedBlank = tuple[str | None, Record]
"""A cell's record name, and the record that stands in if none is stored under that name."""


def for_variant(blank: Record, variant: Variant) -> Record:
    """Return the blank record of the same measurement for another variant."""
    return formats.stamped({**blank, "tunables": variant})


def finalists(search: Record | None, templates: list[Record]) -> Iterator[tuple[str, Record]]:
    """Yield the name and the blank record of each measurement of a stored search's finalists."""
    if not search or "search" not in search:
        return
    for template in templates:
        for variant in search["search"]["finalists"]:
            blank = for_variant(template, variant)
            yield name_of(blank), blank


def with_results(
    cells: list[NamedBlank], searches: list[tuple[Record | None, list[Record]]]
) -> list[NamedBlank]:
    """Return a study's cells, followed by those of its searches that it does not list itself.

    A search adds its finalists, and a cell that says what went wrong for each rejected variant.

    Args:
        cells: The cells that the study lists.
        searches: Each search's stored record, if any, and the blank records of its templates.
    """
    added: dict[str, NamedBlank] = {}
    for search, templates in searches:
        added |= {name: (name, blank) for name, blank in finalists(search, templates)}
    for search, (timed, *_) in searches:
        for record in _without_time(search, timed):
            added.setdefault(name_of(record), (None, record))
    listed = {name for name, _ in cells}
    return [*cells, *(cell for name, cell in added.items() if name not in listed)]


def _without_time(search: Record | None, blank: Record) -> Iterator[Record]:
    if not search:
        yield blank
    elif "trials" not in search:
        yield {**blank, "status": search["status"], "reason": search["reason"]}
    else:
        for trial in (trial for trial in search["trials"] if trial["status"] != "ok"):
            record = for_variant({**blank, "rejected_by_search": True}, trial["tunables"])
            record["status"], record["reason"] = trial["status"], trial["reason"]
            yield {**record, "measured_at": search["measured_at"]}
