"""`kernelwatt list`: show the workloads, and the shipped studies and bundles."""

import json
from collections.abc import Mapping
from typing import Any

from tabulate import tabulate

from kernelwatt import shipped
from kernelwatt.api.problem import Parameter, TextParameter
from kernelwatt.catalog.entries import WorkloadEntry


def show(workloads: Mapping[str, WorkloadEntry], as_json: bool) -> None:
    """Print each workload's parameters and backends, then the shipped studies and bundles."""
    described = {name: _describe(workload) for name, workload in workloads.items()}
    studies, bundles = list(shipped.studies()), list(shipped.bundles())
    if as_json:
        print(json.dumps({"workloads": described, "studies": studies, "bundles": bundles}))
        return
    for name, workload in described.items():
        print(f"{name}: {workload['summary']}")
        print(f"Unit: {workload['unit']}. Precisions: {', '.join(workload['precisions'])}.\n")
        rows = [(key, p["default"], p["meaning"]) for key, p in workload["params"].items()]
        headings = "parameter", "default", "meaning"
        print(tabulate(rows, headings, missingval="none", disable_numparse=True), "\n")
        rows = [(key, b["runtime"], b["note"]) for key, b in workload["backends"].items()]
        print(tabulate(rows, ("backend", "runtime", "note"), maxcolwidths=[None, None, 68]), "\n")
    print(f"Shipped studies: {', '.join(studies)}")
    print(f"Shipped bundles: {', '.join(bundles)}")


def _parameter(declared: Parameter | TextParameter) -> dict[str, Any]:
    """Describe a parameter. `low` and `high` are None for a word or a file."""
    return {field: getattr(declared, field, None) for field in Parameter._fields}


def _describe(workload: WorkloadEntry) -> dict[str, Any]:
    problem = workload.problem
    return {
        "summary": (problem.__doc__ or "").partition("\n")[0],
        "unit": problem.unit,
        "precisions": problem.precisions,
        "params": {name: _parameter(declared) for name, declared in problem.parameters().items()},
        "backends": {
            name: {"runtime": backend.runtime, "note": backend.note}
            for name, backend in workload.backends.items()
        },
    }
