"""Measure a device's ceilings for `bench`, each in a fresh process, as a study does."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from kernelwatt.bench.process import machine_locked
from kernelwatt.execution import builder, supervisor
from kernelwatt.planning import identity, jobs
from kernelwatt.planning.ceilings import ceilings_of
from kernelwatt.records.schema import Record
from kernelwatt.runtimes.device import Device


def measure(device: Device) -> Iterator[Record]:
    """Yield the record of each ceiling. What is compiled for them is not kept."""
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        for cell in ceilings_of(device):
            if cell.skip_reason:
                yield identity.blank_record(cell)
                continue
            job = jobs.job_for(cell, Path(folder))
            with machine_locked([]):
                if job["build"]:
                    builder.build_if_missing(job["build"])
                record = supervisor.supervise(job, log)
            yield record
