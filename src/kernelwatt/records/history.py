"""Keep a bundle in results/history for each run that measured something.

A bundle is named after the time of its last record. It is written once, and nothing here removes
it. In all functions, `study` is the name of the study's report folder.
"""

import itertools
import re
from contextlib import suppress
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.records import bundle
from kernelwatt.records.files import write_atomically
from kernelwatt.records.kinds import CEILING
from kernelwatt.records.schema import Record

ROOT = Path("results", "history")
_PARTIAL = "-partial"
_ORDER = "order.txt"
"""The file that lists the bundles in the order in which the report showed them, oldest first.

Their dates do not give that order: after code is reverted, the report shows older records again.
"""


def save(study: str, records: list[Record], is_cut_short: bool = False) -> Path | None:
    """Save the records as a bundle, unless one has the same measurements, and return its path.

    Records that were included from other bundles are left out. Return None if none of the rest was
    measured. The bundle's name ends in "-partial" if the run was cut short.
    """
    own = [record for record in records if "origin" not in record]
    if not (dates := [record["measured_at"] for record in own if "measured_at" in record]):
        return None
    folder, stem = ROOT / study, re.sub(r"[^\dT.-]", "", max(dates).partition("+")[0]) + "Z"
    for path in sorted(folder.glob(f"{stem}*.jsonl")):
        with suppress(BadInput):
            if measurement_ids(bundle.read(path)) == measurement_ids(own):
                return path
    is_cut_short |= any(r["status"] != "skipped" and "measured_at" not in r for r in own)
    ending = f"{_PARTIAL}.jsonl" if is_cut_short else ".jsonl"
    path, numbers = folder / f"{stem}{ending}", itertools.count(2)
    while path.exists():
        path = folder / f"{stem}-{next(numbers)}{ending}"
    write_atomically(path, bundle.dump(own))
    return path


def save_as_shown(study: str, records: list[Record]) -> None:
    """Save the records of a report that is about to be replaced, and list them last in `_ORDER`."""
    if (path := save(study, records)) and (names := _shown(study))[-1:] != [path.name]:
        lines = [name for name in names if name != path.name] + [path.name, ""]
        write_atomically(ROOT / study / _ORDER, "\n".join(lines).encode())


def save_if_new(study: str, records: list[Record]) -> None:
    """Save the records if they hold a measurement that none of the study's bundles has.

    New ceilings alone do not count, because the study that measured them has saved them.
    """
    unsaved = measurement_ids([record for record in records if not CEILING.matches(record)])
    for path in _latest_first(study):
        if unsaved:
            with suppress(BadInput):
                unsaved -= measurement_ids(bundle.read(path))
    if unsaved:
        save(study, records)


def previous_bundle(study: str, current: list[Record]) -> Path | None:
    """Return the latest bundle whose outcomes differ from `current`, or None.

    The bundle of a run that was cut short is only chosen if no complete one differs.
    """
    now = _outcomes(current)
    ordered = sorted(_latest_first(study), key=lambda path: path.stem.endswith(_PARTIAL))
    return next((path for path in ordered if _outcomes(bundle.read(path)) != now), None)


def paths(study: str) -> list[Path]:
    """Return the study's bundles, in the order in which they were measured."""
    return sorted((ROOT / study).glob("*.jsonl"), key=lambda path: path.stem)


def measurement_ids(records: list[Record]) -> set[tuple[str, str, int]]:
    """Return an ID for each record that was measured here: its time, source hash and size."""
    return {(r["measured_at"], r["source_hash"], r["n"]) for r in _measured(records)}


def _outcomes(records: list[Record]) -> set[tuple[str, str, int]]:
    """Return IDs like `measurement_ids`, but with the status in place of a failure's time.

    Every run retries a failed cell, and failing again in the same way is not a new outcome.
    """
    return {
        (r["measured_at"] if r["status"] == "ok" else r["status"], r["source_hash"], r["n"])
        for r in _measured(records)
    }


def _measured(records: list[Record]) -> list[Record]:
    return [record for record in records if "measured_at" in record and "origin" not in record]


def _latest_first(study: str) -> list[Path]:
    places = {name: place for place, name in enumerate(_shown(study))}
    paths = (ROOT / study).glob("*.jsonl")
    return sorted(paths, key=lambda path: (places.get(path.name, -1), path.stem), reverse=True)


def _shown(study: str) -> list[str]:
    with suppress(OSError):
        return (ROOT / study / _ORDER).read_text(errors="replace").split()
    return []
