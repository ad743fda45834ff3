"""results/history: a bundle for each run that measured something, named by its last record's time.

A bundle is written once, and nothing here removes one.
"""

import itertools
import re
from contextlib import suppress
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.records import bundle
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Record

ROOT = Path("results", "history")
_PARTIAL = "-partial"
_ORDER = "order.txt"
"""The bundles that the report has shown, oldest first. After a revert, their dates do not tell."""


def keep(study: str, records: list[Record], is_cut_short: bool = False) -> Path | None:
    """`study` is its report folder's name. Records that were included are not its own to keep."""
    own = [record for record in records if "origin" not in record]
    if not (dates := [record["measured_at"] for record in own if "measured_at" in record]):
        return None
    folder, stem = ROOT / study, re.sub(r"[^\dT.-]", "", max(dates).partition("+")[0]) + "Z"
    for path in sorted(folder.glob(f"{stem}*.jsonl")):
        with suppress(BadInput):
            if measurements(bundle.read(path)) == measurements(own):
                return path
    is_cut_short |= any(r["status"] != "skipped" and "measured_at" not in r for r in own)
    stems = (stem + f"-{k}" * (k > 1) + _PARTIAL * is_cut_short for k in itertools.count(1))
    path = next(path for name in stems if not (path := folder / f"{name}.jsonl").exists())
    write_atomically(path, bundle.dump(own))
    return path


def keep_as_shown(study: str, records: list[Record]) -> None:
    """`records` are those of a report that is about to be replaced."""
    if (path := keep(study, records)) and (names := _shown(study))[-1:] != [path.name]:
        lines = [name for name in names if name != path.name] + [path.name, ""]
        write_atomically(ROOT / study / _ORDER, "\n".join(lines).encode())


def keep_unless_held(study: str, records: list[Record]) -> None:
    """The ceilings alone are not worth a bundle: the study that measured them has them."""
    left = measurements([record for record in records if record["kind"] != "ceiling"])
    for path in _latest_first(study):
        if left:
            with suppress(BadInput):
                left -= measurements(bundle.read(path))
    if left:
        keep(study, records)


def before(study: str, current: list[Record]) -> Path | None:
    """The latest that differs from `current`; one that was cut short comes last."""
    now = _outcomes(current)
    ordered = sorted(_latest_first(study), key=lambda path: path.stem.endswith(_PARTIAL))
    return next((path for path in ordered if _outcomes(bundle.read(path)) != now), None)


def measurements(records: list[Record]) -> set[tuple[str, str, int]]:
    return {(r["measured_at"], r["source_hash"], r["n"]) for r in _measured(records)}


def _outcomes(records: list[Record]) -> set[tuple[str, str, int]]:
    """Every run tries a failed cell again, and to fail again is no news."""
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
