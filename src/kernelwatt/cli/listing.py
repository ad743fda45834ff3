"""`kernelwatt list`."""

import json
from typing import Any

from tabulate import tabulate

from kernelwatt import shipped
from kernelwatt.catalog.entries import WorkloadEntry, workloads


def show(as_json: bool) -> None:
    described = {name: _describe(workload) for name, workload in workloads().items()}
    studies, bundles = list(shipped.studies()), list(shipped.bundles())
    if as_json:
        print(json.dumps({"workloads": described, "studies": studies, "bundles": bundles}))
        return
    for name, workload in described.items():
        print(f"{name}: {workload['summary']}")
        print(f"Unit: {workload['unit']}. Precisions: {', '.join(workload['precisions'])}.\n")
        rows = [(key, p["default"], p["meaning"]) for key, p in workload["params"].items()]
        print(tabulate(rows, ("parameter", "default", "meaning"), disable_numparse=True), "\n")
        rows = [(key, b["runtime"], b["note"]) for key, b in workload["backends"].items()]
        print(tabulate(rows, ("backend", "runtime", "note"), maxcolwidths=[None, None, 68]), "\n")
    print(f"Shipped studies: {', '.join(studies)}")
    print(f"Shipped bundles: {', '.join(bundles)}")


def _describe(workload: WorkloadEntry) -> dict[str, Any]:
    problem = workload.problem
    return {
        "summary": (problem.__doc__ or "").partition("\n")[0],
        "unit": problem.unit,
        "precisions": problem.precisions,
        "params": {name: declared._asdict() for name, declared in problem.parameters().items()},
        "backends": {
            name: {"runtime": backend.runtime, "note": backend.note}
            for name, backend in workload.backends.items()
        },
    }
