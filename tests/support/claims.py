"""Claims, from the text of a study."""

from pathlib import Path

from kernelwatt.analysis.claims.evaluation import evaluate
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.config import loader, study


def claims_in(text):
    root = loader.parse(f"name: t\ninclude: reference\nclaims:\n{text}", Path("s.yaml"))
    return study.load([root]).claims


def claim(keys):
    """Of rng, from the inside of a flow mapping."""
    [one] = claims_in(f"  - {{<<: {{name: c, workload: rng}}, {keys}}}")
    return one


def judged(keys, *records):
    [one] = evaluate([claim(keys)], Measurements(list(records)))
    return one
