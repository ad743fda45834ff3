"""Describe what changed between two records of one cell: the code, the packages or the machine."""

from collections.abc import Iterator, Mapping
from typing import Any

from kernelwatt.records.schema import PLUGIN_PREFIX, Record

MAX_FILES = 4


def of_code(old: Record, new: Record) -> list[str]:
    """Return the changes in what the source hash covers, such as "cups/plain.py changed"."""
    if old["source_hash"] == new["source_hash"]:
        return []
    found = list(_differences(old["protocol"], new["protocol"], "the protocol's "))
    before, after = _file_digests(old, new)
    parts = [
        record.get("provenance", {}).get("program", {}).get("digests") for record in (old, new)
    ]
    if parts[0] and parts[1]:
        names = (name for name in parts[1] | parts[0] if parts[0].get(name) != parts[1].get(name))
        found += [f"its {name} changed" for name in names]
    elif parts[0] or parts[1]:
        return [f"it is {'now' if parts[1] else 'no longer'} a program"]
    elif not (before and after):
        return found or ["its source changed, but an older record does not say which file"]
    files = [name for name in after | before if before.get(name) != after.get(name)]
    files.sort(key=lambda name: (not name.startswith(PLUGIN_PREFIX), name))
    for name in files[:MAX_FILES]:
        is_ours = not (parts[1] or PLUGIN_PREFIX in name)
        shown = f"kernelwatt/{name}" if is_ours else name.removeprefix(PLUGIN_PREFIX)
        used = "is now used" if name not in before else "is no longer used"
        found.append(f"{shown} {'changed' if name in before and name in after else used}")
    found += [f"{len(files) - MAX_FILES} more files changed"] * (len(files) > MAX_FILES)
    return found or ["the harness changed"]


def of_packages(old: Record, new: Record) -> list[str]:
    """Return the changes in package versions and compiler flags."""
    before, after = (record.get("provenance", {}) for record in (old, new))
    found = list(_differences(before.get("versions", {}), after.get("versions", {})))
    flags = [{"flags": " ".join(own.get("flags", []))} for own in (before, after)]
    return found + list(_differences(flags[0], flags[1]))


def of_provenance(old: Record, new: Record) -> list[str]:
    """Return all changes, including those that no hash covers, such as the commit."""
    found = [*of_code(old, new), *of_packages(old, new), *_differences(_facts(old), _facts(new))]
    return list(dict.fromkeys(found))


def _file_digests(old: Record, new: Record) -> list[dict[str, str]]:
    """Return, for both records, digests of their source files that can be compared."""
    both = [record.get("provenance", {}) for record in (old, new)]
    if all("code" in provenance for provenance in both):
        return [provenance["code"] for provenance in both]
    exact = [provenance.get("sources", {}) for provenance in both]
    if any("code" in provenance for provenance in both):
        # Records from before harness version 3 list our own files under other names.
        return [{k: v for k, v in own.items() if k.startswith(PLUGIN_PREFIX)} for own in exact]
    return exact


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
