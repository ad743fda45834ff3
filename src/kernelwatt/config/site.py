"""The models of a site file, which describes a Slurm cluster's nodes.

execution/slurm/pools.py fills in from sinfo what the file leaves out.
"""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from kernelwatt.api.errors import BadInput
from kernelwatt.config import loader, parsers, site_parsers
from kernelwatt.config.loader import Value
from kernelwatt.config.model import Model, Scalar, Scalars, Text, one, read_with

PATH_VARIABLE = "KERNELWATT_SITE"
HOW_TO_ADD_GPUS = "to add a cluster's GPUs, run `kernelwatt doctor --draft-site`"


def _partitions(value: Value, _: ValidationInfo) -> str:
    # sinfo marks the default partition with a star, which people copy.
    return ",".join(item.parse(site_parsers.name).rstrip("*") for item in value.items())


def _words(parser: Callable[[str], list[str]]) -> Any:
    """Annotate a field whose items are split into words. It may be [], to inherit no words."""

    def read(value: Value, _: ValidationInfo) -> tuple[str, ...]:
        items = [] if value.node.value == [] else value.items()
        return tuple(word for item in items for word in item.parse(parser))

    return read_with(read, Scalars)


_Name = Annotated[str, one(site_parsers.name)]
_Count = Annotated[int | None, one(site_parsers.count)]


class _JobSettings(Model):
    """The keys that may stand at the top of the file, for all nodes, or under one kind of node."""

    partition: Annotated[str, read_with(_partitions, Scalars)] = ""
    """One partition or a list. By default the cluster's default, or one that has the GPU."""
    account: _Name = ""
    """The account to charge, as for sbatch --account."""
    qos: _Name = ""
    """The quality of service, as for sbatch --qos."""
    constraint: Text = ""
    """Features that the nodes must have, as for sbatch --constraint."""
    options: Annotated[tuple[str, ...], _words(site_parsers.options)] = ()
    """Further options for sbatch, such as --reservation=NAME."""
    exclusive: Annotated[bool, one(parsers.boolean, bool | Scalar)] = False
    """Keep other jobs off the node, so that they cannot disturb the measurements."""
    rapl: Annotated[bool, one(parsers.boolean, bool | Scalar)] = False
    """Whether jobs may read the nodes' RAPL counters. If not, CPU cells get no energy."""
    modules: Annotated[tuple[str, ...], _words(site_parsers.modules)] = ()
    """Environment modules to load on the node, for compilers, MPI and profilers."""
    launcher: Annotated[str, one(site_parsers.launcher)] = ""
    """The command that starts MPI ranks, such as `srun -n {ranks}`. By default, mpiexec."""
    max_minutes: Annotated[int | None, one(site_parsers.minutes)] = Field(None, alias="max_time")
    """The longest time that a job may ask for, such as 12:00:00. By default, the partition's."""
    max_nodes: _Count = None
    """The most nodes that an MPI cell may use. By default, all of the partition's."""


class Nodes(_JobSettings):
    """One kind of node, and what a job may ask of it."""

    model: Text = ""
    """Whole words of the CPU's name. A job that gets another model fails."""
    cores: _Count = None
    """Slurm CPUs for a threaded cell or for each GPU. By default a node's, or up to 4 a GPU."""
    memory_mb: Annotated[int | None, one(site_parsers.megabytes)] = Field(None, alias="memory")
    """The most memory that a job may ask for, such as 250G. By default, 90% of a node's."""


class GpuNodes(Nodes):
    """The nodes that have one model of GPU."""

    model: Text = Field(examples=["A100"])
    """Whole words of the GPU's name. A job that gets another model fails."""
    type: Annotated[str, one(site_parsers.gpu_type)] = ""
    """Slurm's name for the GPU: a100 if `sinfo -o %G` shows gpu:a100:4."""
    cards: _Count = None
    """The number of these GPUs in a node. By default, what sinfo reports."""
    cuda: Annotated[int, one(site_parsers.cuda)] = 13
    """The major version of CUDA, which picks the conda environment. A V100 needs 12."""


def _gpus(value: Value, _: ValidationInfo) -> list[GpuNodes]:
    return [GpuNodes.read(item) for item in value.items()]


class Site(_JobSettings):
    """A Slurm cluster. Keys at the top apply to each kind of node that does not set its own."""

    cpu: Nodes = Field(default_factory=Nodes.model_construct)
    """The nodes on which CPU cells run."""
    gpus: Annotated[list[GpuNodes], read_with(_gpus, GpuNodes | list[GpuNodes])] = []
    """One item for each model of GPU."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [nodes.model.casefold() for nodes in self.gpus]
        for k, nodes in enumerate(self.gpus):
            if names[k] in (*names[:k], self.cpu.model.casefold() or "cpu"):
                raise nodes.error(
                    "model", "this model is listed twice: add words that tell them apart"
                )
        return self

    def settings(self, nodes: Nodes) -> dict[str, Any]:
        """Return the fields that the file sets for one kind of node, at its top or under it."""
        return {
            name: getattr(model, name)
            for model in (self, nodes)
            for name in model.model_fields_set - {"cpu", "gpus"}
        }


def path() -> Path:
    """Return the site file's path: $KERNELWATT_SITE, or else config/site.yaml."""
    return Path(os.environ.get(PATH_VARIABLE) or "config/site.yaml")


def read() -> Site:
    """Read the site file. If config/site.yaml is missing or empty, every key has its default."""
    if (misnamed := path().with_suffix(".yml")).exists() and not path().exists():
        raise BadInput(f"{misnamed}: rename it to {path().name}")
    if os.environ.get(PATH_VARIABLE) or path().exists():
        with suppress(loader.EmptyFile):
            return Site.read(loader.read(path()))
    return Site.model_construct()
