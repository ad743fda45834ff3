"""Find the ok cells whose time is in doubt. Such an *unranked* cell wins nothing.

Code that presents records first passes them through `screened`. After that, `is_ranked` tells which
cells may be compared, and no energy is left that should not be shown.
"""

from collections.abc import Hashable, Iterator

from kernelwatt.analysis import repeats
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.groups import date, is_from_plugin, key_in_bundle, latest
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record

FIRST_AUDITED_VERSION = 4
"""From this `protocol.version` on, a cell's own process looks for work that its time leaves out."""
MAX_FRESH_FACTOR, MAX_FRESH_EXTRA_S = 10, 5e-3
"""How much longer than `kernel_s` the run of a whole pass may take, in an older plugin's record.

The limits are a factor and a number of extra seconds. They are generous, because that run also
touches newly allocated pages and fills the memory pools.
"""


class Unranked:
    """The reasons not to rank cells, among records whose repeats are not pooled yet.

    A cell is unranked if the audit in its own process doubted its time, or if that time beats a
    hardware limit. One unranked repeat makes all the cell's repeats unranked.
    """

    def __init__(self, records: list[Record]) -> None:
        ceilings = Ceilings(records)
        timed = (cell for cell in CELL.select(records) if "timing" in cell)
        self._reasons = {
            key: found
            for key, own in group_by(timed, repeats.pooling_key).items()
            if (found := _of_repeats(own, ceilings))
        }

    def reasons(self, cell: Record) -> list[str]:
        """Return why a cell is unranked, worded to follow its name. A ranked cell has none."""
        return self._reasons.get(repeats.pooling_key(cell), []) if self._reasons else []


def screened(records: list[Record]) -> list[Record]:
    """Return the records in the same order, with every doubt about them filled in.

    Each unranked cell has all its reasons in `unranked`. The energy record of an unranked or wrong
    cell has `unranked` too, and a `reason` in place of its `energy`.
    """
    unranked = Unranked(records)
    marked: list[Record] = [
        {**record, "unranked": found}
        if "timing" in record and (found := unranked.reasons(record))
        else record
        for record in records
    ]
    return without_doubted_energies(marked)


def without_doubted_energies(records: list[Record]) -> list[Record]:
    """Return the records, with a reason in place of each energy whose cell is unranked or wrong."""
    if not any("energy" in record for record in records):
        return records
    cells = group_by(CELL.select(records), _key_of_any_kind)
    return [
        _screened_energy(record, cells.get(_key_of_any_kind(record), []))
        if "energy" in record
        else record
        for record in records
    ]


def is_ranked(record: Record) -> bool:
    """Return whether a record from `screened` has a time that may be compared with others."""
    return "timing" in record and not record.get("unranked")


def explanation(record: Record) -> str:
    """Return "is unranked: it ...", to follow the name of a record from `screened`."""
    return "is unranked: " + "; ".join(f"it {reason}" for reason in record["unranked"])


def _of_repeats(own: list[Record], ceilings: Ceilings) -> list[str]:
    """Return the reasons of the first doubted repeat, and name it unless all are doubted."""
    doubted = [(cell, found) for cell in own if (found := list(_of_cell(cell, ceilings)))]
    if not doubted:
        return []
    first, reasons = doubted[0]
    if {cell["repeat"] for cell, _ in doubted} == {cell["repeat"] for cell in own}:
        return reasons
    return [f"{reason} (seen in repeat {first['repeat']})" for reason in reasons]


def _of_cell(cell: Record, ceilings: Ceilings) -> Iterator[str]:
    yield from cell.get("unranked", [])
    for limit, share in ceilings.share_of(cell).impossible:
        yield (
            f"passes the measured {limit}, at {share:.0%}, and so beats the hardware:"
            " make it do all the work that its `demand` declares, or correct that"
        )
    if cell["protocol"]["version"] < FIRST_AUDITED_VERSION and is_from_plugin(cell):
        timing = cell["timing"]
        kernel_s, fresh_s = timing["kernel_s"], timing["phases_s"].get("run", 0)
        if fresh_s > MAX_FRESH_FACTOR * (kernel_s + (timing["enqueue_s"] or 0)) + MAX_FRESH_EXTRA_S:
            yield (
                f"takes {fresh_s / kernel_s:.0f} times its kernel time for a fresh pass's run,"
                " so later runs may reuse its work: measure it again with this kernelwatt"
            )


def _key_of_any_kind(record: Record) -> Hashable:
    return key_in_bundle(record, "kind", "protocol", "repeat")


def _screened_energy(record: Record, cells: list[Record]) -> Record:
    """Return an energy record, without its energy if it or one of its cells is in doubt."""
    reasons = record.get("unranked") or list(_doubts_of_cells(record, cells))[:1]
    if not reasons:
        return record
    reason = f"its energy is left out, because it {reasons[0]}"
    without: Record = {**record, "unranked": reasons, "reason": reason}
    del without["energy"]
    return without


def _doubts_of_cells(energy: Record, cells: list[Record]) -> Iterator[str]:
    """Yield what is wrong with the cells, one for each protocol, that an energy belongs to.

    Concatenated bundles may hold several versions of a cell. The energy belongs to the last one
    that was measured before it.
    """
    for versions in group_by(cells, lambda cell: cell["protocol"]["name"]).values():
        earlier = [cell for cell in versions if date(cell) <= date(energy)]
        chosen = max(earlier, key=date) if earlier else min(versions, key=date)
        same_code = (c for c in versions if repeats.pooling_key(c) == repeats.pooling_key(chosen))
        own = latest(same_code, lambda cell: cell["repeat"])
        if any(cell["status"] == "wrong" for cell in own):
            yield "belongs to a cell that gave a wrong answer"
        elif any(cell.get("unranked") for cell in own):
            yield "belongs to an unranked cell"
