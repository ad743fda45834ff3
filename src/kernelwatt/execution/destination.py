"""Describe where cells run: on this machine or on Slurm, and in this Python or under conda."""

import atexit
import logging
import shlex
import sys
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kernelwatt import shipped
from kernelwatt.config import site
from kernelwatt.execution import fork_client, fork_servers
from kernelwatt.execution.slurm import client, pools
from kernelwatt.execution.stopping import STEPS_MODULE
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.platform import Platform

_PACKAGE_LINK = Path(".snakemake", "kernelwatt")
"""A folder that holds only a link to this package.

It goes on conda's PYTHONPATH, so that conda's Python finds kernelwatt but none of the other
packages that are installed beside it.
"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    """Where a run's cells are measured, as chosen by `--profile slurm` and `--sdm conda`."""

    is_slurm: bool = False
    is_conda: bool = False
    is_preview: bool = False
    """Whether nothing will run, as in `status` and `-n`. Slurm then need not be reachable."""

    @property
    def step(self) -> str:
        """The command that runs `execution.steps`. Each rule appends a step's name and paths.

        The step replaces the shell, so that it is Snakemake's own child. It ignores Ctrl-C, which
        would give a traceback while Python starts, and is ended by the driver instead. Its standard
        output is the run's standard error.
        """
        variables, python = "", shlex.quote(sys.executable)
        how = "-m" if self.is_conda else f"-S {shlex.quote(fork_client.__file__)}"
        if self.is_conda:
            variables = f"export PYTHONNOUSERSITE=1 PYTHONPATH={_PACKAGE_LINK}; "
            python = '"$CONDA_PREFIX/bin/python"'
        return f"{variables}trap '' INT; exec >&2 {python} -P {how} {STEPS_MODULE}"

    def prepare(self, has_jobs: bool) -> None:
        """Make kernelwatt importable for the jobs, and let those on this machine share imports.

        Without `has_jobs`, at most the report is drawn again, which needs no fork server.
        """
        if not self.is_slurm:
            until_exit = ExitStack()
            atexit.register(until_exit.close)
            until_exit.enter_context(fork_servers.available())
        if self.is_conda:
            _PACKAGE_LINK.mkdir(parents=True, exist_ok=True)
            (link := _PACKAGE_LINK / shipped.PACKAGE.name).unlink(missing_ok=True)
            link.symlink_to(shipped.PACKAGE)
        elif has_jobs:
            fork_servers.serve_script(STEPS_MODULE, ["pydantic"])

    def select(self, wanted: str, platforms: Collection[Platform]) -> list[Device]:
        """Return the devices here that an item of the study's `devices`, such as "gpu", selects."""
        found = (
            self._select_from_site(wanted) if self.is_slurm else devices.select(wanted, platforms)
        )
        if not self.is_conda:
            return found
        return [replace(d, conda=d.extra or "cpu") for d in found]

    def _select_from_site(self, wanted: str) -> list[Device]:
        cpu, *gpus = self._site
        gpus = gpus or [Device("gpu", "gpu", absent=f"no GPU: {site.HOW_TO_ADD_GPUS}")]
        by_kind = {"cpu": [cpu], "gpu": gpus, "auto": [cpu, *gpus]}
        return by_kind.get(wanted.casefold()) or devices.named(wanted, self._site)

    @cached_property
    def _site(self) -> list[Device]:
        try:
            found = pools.load_devices(client.nodes(), client.cluster_name())
        except client.SlurmUnavailable as error:
            if not self.is_preview:
                raise
            logger.warning("%s; planning without its limits", error)
            found = pools.load_devices([])
        if not found[1:]:
            lack = "names no GPU" if site.path().exists() else "is missing"
            advice = f"so only CPU cells run; {site.HOW_TO_ADD_GPUS}"
            logger.warning("%s %s, %s", site.path(), lack, advice)
        return found
