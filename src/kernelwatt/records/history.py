"""results/history: a bundle for each run that measured something, named by its last record's time.

A bundle is written once, and nothing here removes one.
"""

import re
from contextlib import suppress
from pathlib import Path

from kernelwatt.errors import BadInput
from kernelwatt.records import bundle
from kernelwatt.records.files import write_whole
from kernelwatt.records.format import Record

ROOT = Path("results", "history")
_PARTIAL = "-partial"


def keep(study: str, records: list[Record]) -> None:
    """`study` is its report folder's name. Records that were included are not its own to keep."""
    own = [record for record in records if "origin" not in record]
    if not (dates := [record["measured_at"] for record in own if "measured_at" in record]):
        return
    is_partial = any(r["status"] != "skipped" and "measured_at" not in r for r in own)
    stem = re.sub(r"[^\dT.-]", "", max(dates).partition("+")[0]) + "Z" + _PARTIAL * is_partial
    if not (path := ROOT / study / f"{stem}.jsonl").exists():
        write_whole(path, bundle.dump(own))


def keep_unless_held(study: str, records: list[Record]) -> None:
    """The ceilings alone are not worth a bundle: the study that measured them has them."""
    left = measurements([record for record in records if record["kind"] != "ceiling"])
    for path in _newest_first(study):
        if left:
            with suppress(BadInput):
                left -= measurements(bundle.read(path))
    if left:
        keep(study, records)


def before(study: str, current: list[Record]) -> Path | None:
    """The newest with a measurement that `current` lacks; one that was cut short comes last."""
    now = measurements(current)
    ordered = sorted(_newest_first(study), key=lambda path: path.stem.endswith(_PARTIAL))
    latest = max((date for date, *_ in now), default="")
    for path in ordered:
        own = measurements(bundle.read(path))
        if own - now or (own and max(own)[0] < latest):
            return path
    return None


def measurements(records: list[Record]) -> set[tuple[str, str, int]]:
    return {
        (record["measured_at"], record["source_hash"], record["n"])
        for record in records
        if "measured_at" in record and "origin" not in record
    }


def _newest_first(study: str) -> list[Path]:
    return sorted((ROOT / study).glob("*.jsonl"), reverse=True)
