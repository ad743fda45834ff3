"""Merge the included bundles, so that each cell is shown once.

The study's own records are never merged with included ones: they were measured on another machine.
"""

import json
from collections.abc import Hashable
from typing import cast

from kernelwatt.analysis.groups import bundle_of, date, latest
from kernelwatt.analysis.units import SEVERAL_BUNDLES
from kernelwatt.records.key import CellKey, group_by
from kernelwatt.records.kinds import CEILING, CELL
from kernelwatt.records.schema import Record

RULE = (
    "If several included bundles have the same cell, the newest measurement counts, but one whose"
    " source has changed gives way to one whose source has not."
)


def merged(records: list[Record]) -> list[Record]:
    """Return the records that count by `RULE`, in their order. A cell keeps all its repeats.

    An energy record, a profile or a search is chosen in the same way as a cell. One that was
    skipped, failed or timed out never replaces one that gave an answer. All ceilings are kept,
    because a cell is compared with those of its own bundle.

    The included records then share one `origin`, and `groups.bundle_of` still names their bundles.
    """
    kept = {id(record) for record in CEILING.select(records)}
    for candidates in group_by((r for r in records if id(r) not in kept), same_cell_key).values():
        versions = group_by(candidates, _version).values()
        repeats = (latest(own, lambda record: record["repeat"]) for own in versions)
        kept.update(map(id, max(repeats, key=_preference)))
    found = [record for record in records if id(record) in kept]
    if len({record["origin"] for record in records if "origin" in record}) < 2:
        return found
    return [
        cast(Record, {**r, "origin": SEVERAL_BUNDLES, "bundle": bundle_of(r)})
        if "origin" in r
        else r
        for r in found
    ]


def same_cell_key(record: Record) -> Hashable:
    """Return a key that is equal for the records of which `merged` keeps one version."""
    protocol = dict(record["protocol"])
    if CELL.matches(record) or not protocol.keys() & {"interval_s", "space"}:
        method = ""
    else:  # each way of polling the power, and each search, is a measurement of its own
        method = json.dumps(protocol | {"version": 0}, sort_keys=True)
    return "origin" in record, CellKey.of(record).without("repeat"), method


def _version(record: Record) -> Hashable:
    return bundle_of(record), record["source_hash"], record["environment_hash"]


def _preference(repeats: list[Record]) -> tuple[bool, bool, str]:
    has_answer = any(record["status"] in ("ok", "wrong") for record in repeats)
    is_current = not any(record.get("source_changed") for record in repeats)
    return has_answer, is_current, max(map(date, repeats))
