"""Claims, from the text of a study."""

from pathlib import Path

from kernelwatt.analysis.claims import judge
from kernelwatt.analysis.readings import Readings
from kernelwatt.study import document, study


def claims_in(text):
    root = document.parse(f"name: t\ninclude: reference\nclaims:\n{text}", Path("s.yaml"))
    return study.load([root]).claims


def claim(keys):
    """Of rng, from the inside of a flow mapping."""
    [one] = claims_in(f"  - {{<<: {{name: c, workload: rng}}, {keys}}}")
    return one


def judged(keys, *records):
    [one] = judge([claim(keys)], Readings(list(records)))
    return one
