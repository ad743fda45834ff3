"""The command that starts a cell's ranks."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.runtimes.tools import output_of

VARIABLE = "KERNELWATT_LAUNCHER"
RANKS = "{ranks}"
_TUNING = ("OMPI_MCA_", "PRTE_MCA_", "MPIR_CVAR_", "MPICH_", "HYDRA_", "I_MPI_", "UCX_", "FI_")


class Launcher(NamedTuple):
    words: tuple[str, ...]
    title: str
    """What a record says of it. Whatever a user has set is only there as a hash."""
    is_local: bool
    """Whether every rank is sure to start on this machine."""

    def command(self, ranks: int) -> list[str]:
        return [word.replace(RANKS, str(ranks)) for word in self.words]


@cache
def find() -> Launcher | None:
    if configured := os.environ.get(VARIABLE, "").strip():
        return _configured(configured)
    # mpi4py loads an MPI from this Python's own folder, such as a wheel's, before the system's.
    for name in (str(Path(sys.prefix, "bin", "mpiexec")), "mpiexec", "mpirun"):
        if path := shutil.which(name):
            said = output_of(path, "--version")
            version = re.search(r"\d+\.\d+(\.\d+)?", said)
            options: tuple[str, ...] = ()
            if re.search(r"Open ?(MPI|RTE)", said):
                # As MPICH does: start any number of ranks, and leave them the cores that we have.
                options = "--oversubscribe", "--bind-to", "none"
            named = title([Path(path).name, *([version[0]] if version else []), *options])
            return Launcher((str(Path(path).absolute()), *options, "-n", RANKS), named, True)
    return None


def _configured(text: str) -> Launcher:
    try:
        words = shlex.split(text)
    except ValueError:
        raise BadInput(f"{VARIABLE}: {quote(text)} leaves a quote open") from None
    if not (path := shutil.which(words[0])):
        raise BadInput(f"{VARIABLE}: found no program {quote(words[0])} to launch ranks")
    if RANKS not in text:
        words += ["-n", RANKS]
    named = title([Path(path).name], *words)
    return Launcher((str(Path(path).absolute()), *words[1:]), named, False)


def title(public: list[str], *private: str) -> str:
    tuning = sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith(_TUNING))
    settings = "\0".join([*private, *tuning]).encode(errors="replace")
    digest = [f"(settings {hashlib.sha256(settings).hexdigest()[:8]})"] if settings else []
    return " ".join([*public, *digest])
