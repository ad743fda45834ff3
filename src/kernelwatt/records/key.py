"""The one definition of a cell's key: the fields that say what was measured.

To add an axis such as `lanes`, add a field to `Axes` here and a field of the same name to the
study's `Experiment` model. Record names, tables, labels and comparisons then follow.
"""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Axes(NamedTuple):
    """The choices of how one backend solves a problem, such as the number of MPI ranks.

    Each is a field of the record. A record from before an axis existed counts as having the
    default.
    """

    ranks: int = 1
    threads: int | None = None
    """The CPU threads that each process was given, or None if the study left that open."""
    tunables: str = ""
    """The result of `tunables_axis`. A record has all the values instead, and their defaults."""

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Axes":
        """Read the axes of a record."""
        found = {name: record[name] for name in cls._fields if name in record}
        if "default_tunables" in record:
            found["tunables"] = tunables_axis(record["tunables"], record["default_tunables"])
        return cls(**found)

    def as_fields(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """Return a record's fields for these axes, given the defaults of the backend's tunables."""
        fields = {k: v for k, v in self._asdict().items() if v is not None and k != "tunables"}
        if defaults:
            fields["tunables"] = {**defaults, **json.loads(self.tunables or "{}")}
            fields["default_tunables"] = dict(defaults)
        return fields

    def non_default(self) -> dict[str, Any]:
        """Return the axes that differ from their defaults, such as {"ranks": 4}."""
        return {k: v for k, v in self._asdict().items() if v != self._field_defaults[k]}


COLUMNS = ("device", "workload", "backend", "precision", "n", "params", *Axes._fields, "repeat")
"""The key's fields in the order in which tables and JSON output start with them."""


class CellKey(NamedTuple):
    """What a record measured. Two records with equal keys differ only in code, machine or date."""

    kind: str
    device: str
    workload: str
    backend: str
    precision: str
    n: int
    params: str
    """The result of `comparable_params`, as JSON."""
    axes: Axes
    repeat: int
    protocol: str

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "CellKey":
        """Read the key of a record."""
        derived = {
            "params": json.dumps(comparable_params(record["params"]), sort_keys=True),
            "axes": Axes.of(record),
            "protocol": record["protocol"]["name"],
        }
        return cls._make(derived[f] if f in derived else record[f] for f in cls._fields)

    def without(self, *fields: str) -> "CellKey":
        """Return the key with these fields blanked, to group records that differ only in them.

        For example, `key.without("repeat")` is equal for all repeats of a cell.
        """
        blanks: dict[str, Any] = dict.fromkeys(fields)
        return self._replace(**blanks)


def columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record's value for each of `COLUMNS`."""
    defaults: dict[str, Any] = Axes._field_defaults | {"tunables": {}}
    return {name: record.get(name, defaults.get(name)) for name in COLUMNS}


def tunables_axis(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    """Return the values that differ from their defaults as JSON, or "" for the default variant."""
    changed = {k: v for k, v in values.items() if json.dumps(v) != json.dumps(defaults.get(k))}
    return json.dumps(changed, sort_keys=True) if changed else ""


def comparable_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record's parameters in the form in which they are compared.

    An input file is replaced by its SHA-256, so its name does not matter. Unset parameters are
    left out, so that a record from before a parameter existed still matches.
    """
    return {
        name: value.get("sha256", value) if isinstance(value, dict) else value
        for name, value in params.items()
        if value is not None
    }


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group the items by key, keeping their order."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
