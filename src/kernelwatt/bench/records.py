"""Make the record of a function's measurement."""

import hashlib
import platform
import sys
from datetime import UTC, datetime
from typing import Any, NamedTuple

from kernelwatt.bench.code import Code, is_users_module
from kernelwatt.bench.measured import MeasuredFunction
from kernelwatt.bench.options import Options
from kernelwatt.bench.problem import FunctionProblem
from kernelwatt.catalog import packages
from kernelwatt.measure import harness
from kernelwatt.measure.plugins import as_json
from kernelwatt.planning import provenance
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.records import formats
from kernelwatt.records.key import Axes, tunables_axis
from kernelwatt.records.kinds import SEARCH, RecordKind
from kernelwatt.records.schema import PLUGIN_PREFIX, Outcome, Protocol, Provenance, Record


class Cell(NamedTuple):
    """One measurement that a call of `bench` asks for."""

    kind: RecordKind
    function: MeasuredFunction
    problem: FunctionProblem
    threads: int | None
    protocol_name: str
    budget_s: float

    @property
    def protocol(self) -> Protocol:
        return Protocol(name=self.protocol_name, version=harness.VERSION, budget_s=self.budget_s)


class Recorder:
    """Makes the records of one workload, whose `inputs` and reference count in every hash."""

    def __init__(self, workload: str, unit: str, inputs: Any, reference: MeasuredFunction) -> None:
        self._workload, self._unit = workload, unit
        self._inputs, self._reference = Code(inputs), reference

    def record(self, cell: Cell, outcome: Outcome, wall_s: float) -> Record:
        """Return the record of a cell's outcome, dated now."""
        function, problem, device = cell.function, cell.problem, cell.function.device
        found = self._provenance(function) | outcome.get("provenance", {})
        variant = tunables_axis(function.variant, function.space.default)
        fields: Any = {
            "kind": cell.kind.name,
            "device": device.name,
            "device_kind": device.kind,
            "workload": self._workload,
            "backend": function.name,
            "precision": problem.precision,
            "n": problem.n,
            "params": problem.params,
            **Axes(threads=cell.threads, tunables=variant).as_fields(function.space.default),
            "repeat": 1,
            "protocol": cell.protocol,
            "source_hash": fingerprint(self._digests(function), cell.protocol),
            "environment_hash": fingerprint(found["versions"], [], device.cores),
            "unit": self._unit,
            "work": problem.work,
            "output_bytes": problem.output_bytes if outcome["status"] == "ok" else 0,
            "note": function.function.note,
            **outcome,
            "reason": provenance.publishable(outcome["reason"]),
            "provenance": found,
            "measured_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "wall_s": round(wall_s, 3),
        }
        if "unranked" in outcome:
            fields["unranked"] = list(map(provenance.publishable, outcome["unranked"]))
        is_reference = function.function == self._reference.function and not variant
        if "answer" in outcome and outcome["status"] == "ok" and is_reference:
            fields["answer"] = {**outcome["answer"], "reference_backend": function.name}
        return formats.stamped(as_json(fields))

    def of_search(self, cell: Cell, outcome: Outcome, wall_s: float, options: Options) -> Record:
        """Return the record of the search among a cell's variants."""
        space = options.spaces[cell.function.name]
        record = self.record(
            cell._replace(kind=SEARCH, protocol_name=options.tune), outcome, wall_s
        )
        record["protocol"]["space"] = as_json(dict(space.values))
        record["protocol"]["restrictions"] = list(space.restrictions)
        record["protocol"]["max_variants"] = options.max_variants
        return record

    def _digests(self, function: MeasuredFunction) -> dict[str, str]:
        """Return a hash of each piece of code, under a name that `compare` can show."""
        digests = {
            "the inputs": self._inputs.digest,
            "the reference": self._reference.code.digest,
            f"the function {function.name}": function.code.digest + function.function.arrays,
        }
        return {PLUGIN_PREFIX + name: fingerprint(own) for name, own in digests.items()}

    def _provenance(self, function: MeasuredFunction) -> Provenance:
        digests = {name: digest[:8] for name, digest in self._digests(function).items()}
        found: Provenance = {
            **provenance.common(),
            "versions": _versions(function),
            "flags": [],
            "sources": digests,
            "code": digests,
            "interpreter": " ".join(sys.version.split()),
            "shared_process": True,
        }
        if uuid := function.device.uuid:
            found["card"] = hashlib.sha256(uuid.encode()).hexdigest()[:6]
        return found


def _versions(function: MeasuredFunction) -> dict[str, str]:
    """Return the versions of Python, of the packages that a function uses, and of the driver."""
    device = function.device
    used = {"numpy", function.function.arrays, *function.code.packages}
    used |= {"cupy"} if device.uuid else set()
    found = {"python": platform.python_version(), **packages.versions(frozenset(used))}
    for name in sorted(used.difference(packages.BY_MODULE, sys.stdlib_module_names)):
        version = getattr(sys.modules.get(name), "__dict__", {}).get("__version__")
        if isinstance(version, str) and not is_users_module(name) and name != "kernelwatt":
            found.setdefault(name, str(version))
    return found | ({"driver": device.driver} if device.driver else {})
