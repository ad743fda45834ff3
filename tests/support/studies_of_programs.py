"""Studies with `programs`, planned and run in this process."""

import json
import tempfile
from pathlib import Path
from textwrap import dedent

from kernelwatt.catalog.programs import tools
from kernelwatt.config import loader, study
from kernelwatt.execution import builder, supervisor
from kernelwatt.measure.job import builds_of
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.jobs import job_for
from kernelwatt.records.kinds import CEILING

MPI_C = r"""
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank, one = 1, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("v = %d\n", ranks);
    MPI_Finalize();
}
"""


def write(name, text, mode=0o644):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n"))
    path.chmod(mode)


def study_text(backends, experiment=(), top=(), **keys):
    """A study of one program, `p`, whose answer is printed as `v = 42`. JSON is YAML."""
    program = {"answer": {"v": r"v = (\S+)"}, "check": {"expect": {"v": 42}}} | keys
    program = {key: value for key, value in program.items() if value is not None}
    experiment = {"workload": "p", "sizes": 1, "budget_s": 0.02} | dict(experiment)
    programs = {"p": program | {"backends": backends}}
    return json.dumps({"name": "t", "programs": programs, "experiments": experiment} | dict(top))


def load(text=None):
    """Read t.yaml in the working folder, as a new process would."""
    for cached in (tools.locate, tools.digest, tools._version, tools._text):
        cached.cache_clear()
    if text:
        write("t.yaml", text)
    return study.load([loader.read(Path("t.yaml"))])


def cells(backends, *arguments, **keys):
    found = expand(load(study_text(backends, *arguments, **keys)))
    return [cell for cell in found if cell.kind != CEILING]


def jobs(backends, *arguments, **keys):
    return [job_for(cell, timed=False) for cell in cells(backends, *arguments, **keys)]


def build(job):
    for spec in builds_of(job):
        builder.build_if_missing(spec)
    return builder.failure(job)


def solved(job):
    """Build the job's program, run it once, and return its record."""
    build(job)
    with tempfile.TemporaryFile("w") as log:
        return supervisor.supervise(job, log)
