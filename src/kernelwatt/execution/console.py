"""What a run prints of its records."""

import sys
from collections import Counter
from collections.abc import Iterator

from kernelwatt.analysis import doubts, energy, teams
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.records.schema import FAULTS, Record

MOST_LINES = 20


def summary(record: Record) -> str:
    detail = record["reason"]
    if "timing" in record:
        detail = f"{record['timing']['kernel_s']:.4g} s"
    elif "energy" in record:
        joules = record["energy"]["total"]["joules_per_unit"]
        detail = f"{joules:.4g} J per {record['unit']}, in a whole run"
    elif "profile" in record:
        detail = record["profile"]["native_report"]
    return f"{record['status']}: {_title(record)}: {detail}"


def conclude(records: list[Record]) -> bool:
    """Print the faults, the warnings and the count. Returns whether there is a fault."""
    faults = [summary(record) for record in records if record["status"] in FAULTS]
    for lines in (faults, [f"warning: {text}" for text in _warnings(records)]):
        more = [f"and {len(lines) - MOST_LINES} more, in the report"] * (len(lines) > MOST_LINES)
        for line in lines[:MOST_LINES] + more:
            print(line, file=sys.stderr)
    counts = Counter(record["status"] for record in records if record["kind"] == "cell")
    print("Cells:", ", ".join(f"{n} {status}" for status, n in counts.items()) or "none")
    return bool(faults)


def _warnings(records: list[Record]) -> Iterator[str]:
    skipped = (r for r in records if r["status"] == "skipped" and r["kind"] != "cell")
    yield from dict.fromkeys(f"no {r['kind']} on {r['device']}: {r['reason']}" for r in skipped)
    yield from energy.drifts(records)
    ceilings = Ceilings(records)
    for record in records:
        is_timed = record["kind"] == "cell" and "timing" in record
        texts = [*energy.doubts(record), *teams.doubts(record), *doubts.of_plugin(record)]
        texts += ceilings.standing(record).warnings if is_timed else []
        yield from (f"{_title(record)} {text}" for text in texts)


def _title(record: Record) -> str:
    kind = "" if record["kind"] == "cell" else f"{record['kind']} of "
    cell = f"{record['workload']} {record['backend']} {record['precision']} n={record['n']}"
    cell += f" ranks={record['ranks']}" * (record["ranks"] > 1)
    cell += f" repeat={record['repeat']}" * (record["repeat"] > 1)
    return f"{kind}{cell} on {record['device']}"
