"""Summarise the hardware and software that each machine's records were measured with."""

from typing import NamedTuple

from kernelwatt.analysis.groups import machine
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record


class Machine(NamedTuple):
    """One device in one bundle, with its provenance as names and values."""

    origin: str
    device: str
    facts: dict[str, str]


def machines(records: list[Record]) -> list[Machine]:
    """Return the hardware and software of each machine that has ok records.

    If a machine's records differ in a fact, such as the driver's version, all its values are
    listed.
    """
    measured = (record for record in records if record["status"] == "ok")
    found = []
    for key, group in group_by(measured, machine).items():
        facts: dict[str, set[str]] = {}
        for record in group:
            provenance = record.get("provenance", {})
            stated = {
                "date": record.get("measured_at", "")[:10],
                **{k: v for k, v in provenance.items() if isinstance(v, str)},
                **{k: v for k, v in provenance.get("hardware", {}).items() if k != "name"},
                **provenance.get("versions", {}),
                "flags": " ".join(provenance.get("flags", [])),
            }
            for name, value in stated.items():
                if value:
                    facts.setdefault(name, set()).add(str(value))
        found.append(Machine(*key, {k: "; ".join(sorted(v)) for k, v in facts.items()}))
    return found
