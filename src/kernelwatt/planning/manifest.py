"""What a study's bundle and report are made of: written by the planner, read by their jobs."""

from pathlib import Path
from typing import TypedDict

from kernelwatt.records import store
from kernelwatt.records.claim import Claim
from kernelwatt.records.listing import Listings
from kernelwatt.records.schema import Record

RUNS = Path("results", "runs")
PATH = RUNS / "manifest.json"
"""One will do, since one run at a time holds the folder."""


class Manifest(TypedDict):
    title: str
    cells: list[tuple[str | None, Record]]
    """Each cell's record name (None if it is skipped), and its record if none is stored."""
    included: list[Record]
    claims: list[Claim]
    listings: Listings


def gather(manifest: Manifest) -> list[Record]:
    store.refresh()
    cells = manifest["cells"]
    pairs = [(store.load_if_valid(name) if name else None, blank) for name, blank in cells]
    return shown(pairs) + manifest["included"]


def shown(pairs: list[tuple[Record | None, Record]]) -> list[Record]:
    """Of each cell's stored and blank record.

    An input file may have been renamed since it was measured. A blank has a site's word for its
    device, and takes the full name if that stood for only one.
    """
    names: dict[str, set[str]] = {}
    for stored, blank in pairs:
        if stored and stored["status"] == "ok":
            names.setdefault(blank["device"], set()).add(stored["device"])
    full = {word: found.pop() for word, found in names.items() if len(found) == 1}
    return [
        {**stored, "params": blank["params"]}
        if stored
        else {**blank, "device": full.get(blank["device"], blank["device"])}
        for stored, blank in pairs
    ]
