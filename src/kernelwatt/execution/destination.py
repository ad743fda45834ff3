"""Where a run's cells go: to this machine or to Slurm, and with this Python or a conda's."""

import shlex
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kernelwatt import shipped
from kernelwatt.config import site
from kernelwatt.execution.slurm import client
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.devices import Device

_STEPS = "kernelwatt.execution.steps"
_ALONE = Path(".snakemake", "kernelwatt")
"""Holds a link to the package and nothing else, so a conda's Python sees none of ours but it."""


@dataclass(frozen=True)
class Destination:
    is_slurm: bool = False
    is_conda: bool = False
    is_preview: bool = False

    @property
    def step(self) -> str:
        """The start of a rule's shell command."""
        if self.is_conda:
            python = f'PYTHONNOUSERSITE=1 PYTHONPATH={_ALONE} "$CONDA_PREFIX/bin/python"'
            return f"{python} -P -m {_STEPS}"
        return shlex.join([sys.executable, "-P", "-m", _STEPS])

    def prepare(self) -> None:
        if self.is_conda:
            _ALONE.mkdir(parents=True, exist_ok=True)
            (link := _ALONE / shipped.PACKAGE.name).unlink(missing_ok=True)
            link.symlink_to(shipped.PACKAGE)

    def select(self, wanted: str, with_opencl: bool) -> list[Device]:
        """As `devices.select`."""
        found = self._declared(wanted) if self.is_slurm else devices.select(wanted, with_opencl)
        if not self.is_conda:
            return found
        return [replace(d, conda=d.cuda_extra if d.cuda else "cpu") for d in found]

    def _declared(self, wanted: str) -> list[Device]:
        cpu, *gpus = self._site
        gpus = gpus or [Device("gpu", "gpu", absent=f"no GPU: {site.HOW_TO_ADD_GPUS}")]
        by_kind = {"cpu": [cpu], "gpu": gpus, "auto": [cpu, *gpus]}
        return by_kind.get(wanted.casefold()) or devices.named(wanted, self._site)

    @cached_property
    def _site(self) -> list[Device]:
        try:
            found = site.load(client.nodes(), client.cluster_name())
        except client.SlurmUnavailable as error:
            if not self.is_preview:
                raise
            print(f"warning: {error}; planning without its limits", file=sys.stderr)
            found = site.load([])
        if not found[1:]:
            lack = "names no GPU" if site.path().exists() else "is missing"
            advice = f"so only CPU cells run; {site.HOW_TO_ADD_GPUS}"
            print(f"warning: {site.path()} {lack}, {advice}", file=sys.stderr)
        return found
