"""Build claims from a study's YAML, and evaluate them."""

from pathlib import Path

from kernelwatt.analysis.claims.evaluation import evaluate
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.config import loader, study


def claims_in(text):
    """Return the claims of a study whose `claims:` list has this text."""
    root = loader.parse(f"name: t\ninclude: reference\nclaims:\n{text}", Path("s.yaml"))
    return study.load([root]).claims


def claim(keys):
    """Return one claim about rng, from keys such as "ratio: [cupy, cuda], published: 2"."""
    [one] = claims_in(f"  - {{<<: {{name: c, workload: rng}}, {keys}}}")
    return one


def evaluated(keys, *records):
    """Evaluate the claim with these keys against the records."""
    [one] = evaluate([claim(keys)], Measurements(list(records)))
    return one
