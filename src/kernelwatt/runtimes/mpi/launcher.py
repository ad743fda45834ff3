"""Find the command, such as `mpiexec -n 4`, that starts a cell's MPI ranks."""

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
"""The environment variable in which a user can give the launcher's command line."""
RANKS = "{ranks}"
"""The placeholder for the number of ranks in that command line."""
_TUNING = ("OMPI_MCA_", "PRTE_MCA_", "MPIR_CVAR_", "MPICH_", "HYDRA_", "I_MPI_", "UCX_", "FI_")
"""The prefixes of the environment variables that tune an MPI library."""


class Launcher(NamedTuple):
    """A command that starts MPI ranks."""

    words: tuple[str, ...]
    title: str
    """The launcher's description in a record. The user's own settings appear only as a hash."""
    is_local: bool
    """Whether every rank is sure to start on this machine."""

    def command(self, ranks: int) -> list[str]:
        """Return the words to put before a program to start it with this many ranks."""
        return [word.replace(RANKS, str(ranks)) for word in self.words]


@cache
def find(*preferred: str) -> Launcher | None:
    """Return the user's launcher, or else mpiexec or mpirun, or None if there is none.

    Args:
        preferred: Paths to try before the usual places, for a program that has its own MPI.

    Raises:
        BadInput: KERNELWATT_LAUNCHER is not a valid command.
    """
    if configured := os.environ.get(VARIABLE, "").strip():
        return _configured(configured)
    # Match mpi4py, which prefers an MPI in this Python's prefix (such as a wheel) to the system's.
    for name in (*preferred, str(Path(sys.prefix, "bin", "mpiexec")), "mpiexec", "mpirun"):
        if path := shutil.which(name):
            version_text = output_of(path, "--version")
            version = re.search(r"\d+\.\d+(\.\d+)?", version_text)
            options: tuple[str, ...] = ()
            if re.search(r"Open ?(MPI|RTE)", version_text):
                # Behave like MPICH: allow more ranks than cores, and do not pin the ranks.
                options = "--oversubscribe", "--bind-to", "none"
            description = title([Path(path).name, *([version[0]] if version else []), *options])
            return Launcher((str(Path(path).absolute()), *options, "-n", RANKS), description, True)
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
    description = title([Path(path).name], *words)
    return Launcher((str(Path(path).absolute()), *words[1:]), description, False)


def title(public: list[str], *private: str) -> str:
    """Describe a launcher for a record: the `public` words, then a hash of any other settings.

    The hash covers the `private` words and the MPI tuning variables, which a record must not
    reveal.
    """
    tuning = sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith(_TUNING))
    settings = "\0".join([*private, *tuning]).encode(errors="replace")
    digest = [f"(settings {hashlib.sha256(settings).hexdigest()[:8]})"] if settings else []
    return " ".join([*public, *digest])
