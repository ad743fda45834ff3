"""Describe a program's MPI ranks, and notice a launcher that starts them as separate runs."""

import re
from pathlib import Path

from kernelwatt.measure.job import Job
from kernelwatt.measure.programs.program import RunFailed
from kernelwatt.measure.programs.runs import Run
from kernelwatt.records.schema import Mpi
from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.tools import output_of

# Intel MPI, MVAPICH and Cray's MPI have MPICH's launcher protocol and library name.
_LIBRARIES = {"Open MPI": r"libmpi\.so\.[24]0\b", "MPICH": r"libmpi\.so\.12\b|libmpich"}
_LAUNCHERS = {"Open MPI": r"Open ?(MPI|RTE)", "MPICH": r"HYDRA|Intel\(R\) MPI"}
_ADVICE = "set KERNELWATT_LAUNCHER to the mpiexec of the MPI that the program uses"


class Ranks:
    """The ranks of one program.

    A launcher from another MPI starts R separate runs of one rank, and exits with 0. Their time
    would pass for that of R ranks.
    """

    def __init__(self, count: int, launcher: list[str], executable: Path) -> None:
        self._count, self._launcher = count, Path(launcher[0]).name
        self._library = _family(_LIBRARIES, output_of("ldd", str(executable)))
        own = _family(_LAUNCHERS, output_of(launcher[0], "--version")) if self._library else ""
        self._is_matched = bool(own) and own == self._library
        if count > 1 and own and not self._is_matched:
            cause = (
                f"it is linked with {self._library}, but {self._launcher} is {own}'s, and would"
                f" start {count} separate runs of one rank: {_ADVICE}"
            )
            raise RunFailed("failed", cause)

    def validate(self, run: Run) -> None:
        """Refuse results that were printed once for each rank, unless they can be trusted."""
        counts = [found.matches for found in run.found.values()]
        is_repeated = self._count in counts and not any(n % self._count for n in counts)
        if self._count > 1 and is_repeated and not self._is_matched:
            cause = (
                f"it printed its results {self._count} times, as {self._count} separate runs would:"
                f" {_ADVICE}, or make the patterns match one rank's lines"
            )
            raise RunFailed("failed", cause, run)
        if any(found.matches == self._count and found.varies for found in run.found.values()):
            cause = (
                "its ranks seem to print different results, of which any may come last: make the"
                " patterns match one rank's lines"
            )
            raise RunFailed("failed", cause, run)

    def are_descendants(self, job: Job) -> bool:
        """Return whether the ranks are processes below this one, whose memory can be measured."""
        return self._launcher not in ("srun", "aprun", "jsrun") and _hosts(job) == 1

    def summary(self, job: Job, gpus: int) -> Mpi:
        """Return a record's `mpi`. A program's time in MPI calls is not known."""
        hosts = _hosts(job)
        cores = cpu.usable_cores() * hosts
        is_queued = bool(job["remote"] and job["remote"]["is_queued"])
        wanted = self._count * (job["record"].get("threads") or 1)
        return Mpi(
            communication_s=None,
            hosts=hosts,
            cores=max(cores, wanted) if is_queued else cores,  # Slurm gives each rank its cores
            cards=gpus,
            oversubscribed=not is_queued and self._count > cores,
            library=self._library or "unknown",
        )


def on_own_gpus(variable: str, uuids: list[str]) -> list[str]:
    """Return the words to put before a rank's command so that it sees only its turn of the GPUs."""
    rank = "${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-${SLURM_LOCALID:-0}}}"
    script = (
        f"shift $(({rank} % {len(uuids)})); export {variable}=$1;"
        ' while [ "$1" != -- ]; do shift; done; shift; exec "$@"'
    )
    return ["/bin/sh", "-c", script, "sh", *uuids, "--"]


def _hosts(job: Job) -> int:
    return max(job["remote"]["nodes"], 1) if job["remote"] else 1


def _family(patterns: dict[str, str], text: str) -> str:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text)), "")
