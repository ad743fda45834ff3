"""What differs between two records of one cell, in their code and in what that ran on."""

from collections.abc import Iterator, Mapping
from typing import Any

from kernelwatt.records.schema import PLUGIN_PREFIX, Record

MOST_FILES = 4


def of_code(old: Record, new: Record) -> list[str]:
    """All that the source hash covers."""
    if old["source_hash"] == new["source_hash"]:
        return []
    found = list(_differences(old["protocol"], new["protocol"], "the protocol's "))
    before, after = (record.get("provenance", {}).get("sources") for record in (old, new))
    if not (before and after):
        return found or ["its source changed, but an older record does not say which file"]
    files = [name for name in after | before if before.get(name) != after.get(name)]
    files.sort(key=lambda name: (not name.startswith(PLUGIN_PREFIX), name))
    for name in files[:MOST_FILES]:
        shown = name.removeprefix(PLUGIN_PREFIX) if PLUGIN_PREFIX in name else f"kernelwatt/{name}"
        used = "is now used" if name not in before else "is no longer used"
        found.append(f"{shown} {'changed' if name in before and name in after else used}")
    found += [f"{len(files) - MOST_FILES} more files changed"] * (len(files) > MOST_FILES)
    return found or ["the protocol's settings changed"]


def of_packages(old: Record, new: Record) -> list[str]:
    """And of the compiler's flags."""
    before, after = (record.get("provenance", {}) for record in (old, new))
    found = list(_differences(before.get("versions", {}), after.get("versions", {})))
    flags = [{"flags": " ".join(own.get("flags", []))} for own in (before, after)]
    return found + list(_differences(flags[0], flags[1]))


def of_provenance(old: Record, new: Record) -> list[str]:
    """All of those, and what no hash covers."""
    found = [*of_code(old, new), *of_packages(old, new), *_differences(_facts(old), _facts(new))]
    return list(dict.fromkeys(found))


def _facts(record: Record) -> dict[str, Any]:
    provenance = record.get("provenance", {})
    hardware = {k: v for k, v in provenance.get("hardware", {}).items() if k != "name"}
    texts = {k: v for k, v in provenance.items() if isinstance(v, str) and k != "interpreter"}
    for name in {"commit", "plugin_commit"} & texts.keys():
        commit, dash, state = texts[name].partition("-")
        texts[name] = commit[:12] + dash + state
    clock = record["timing"].get("clock", "device") if "timing" in record else None
    return {**texts, **hardware, "work": record["work"], "clock": clock}


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], whose: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before, after = old.get(name) or "none", new.get(name) or "none"
        if before != after:
            yield f"{whose}{name} went from {before} to {after}"
