"""What the planner hands to a job, as JSON."""

from typing import Any, NotRequired, TypedDict

from kernelwatt.catalog.plugin import Plugin, at
from kernelwatt.records.schema import Record


class Build(TypedDict):
    name: str
    library: str
    compiler: str
    flags: list[str]
    main: str
    sources: dict[str, str]
    plugins: list[str]


class PluginInfo(TypedDict):
    """For a plugin's backend."""

    plugins: list[str]
    """The folders that it needs, its own first."""
    path: str
    place: str
    """The file and the line of its class."""
    has_jax_only_as_reference: bool
    makes_streams: bool


class Remote(TypedDict):
    """For a job that goes to a cluster's node, or into a conda environment."""

    is_queued: bool
    is_exclusive: bool
    model: str
    modules: list[str]
    launcher: str
    nodes: int
    cores: int
    """The most that it may use of its node's, or 0 for all that it gets."""
    conda: str


class Ticket(TypedDict):
    """A cell's place in the file that counts its run's progress."""

    path: str
    slot: int
    is_queued: bool


class Job(TypedDict):
    name: str
    record: Record
    """The record so far: what the cell is, and the provenance that the planner knows."""
    problem_module: str
    backend_module: str
    guest: PluginInfo | None
    inputs: dict[str, str]
    """The paths of the files that parameters name."""
    sources: dict[str, str]
    build: Build | None
    compile_cache: str
    uuid: str
    listing: dict[str, Any] | None
    """For an OpenCL backend, the device as OpenCL lists it."""
    cards: list[str]
    """The UUIDs that the ranks take in turn."""
    choices: list[str]
    """The cards of which it takes a free one. Without any, it has the machine to itself."""
    cores: int
    """For each process."""
    away: Remote | None
    launcher: list[str]
    """The command that starts its ranks. It is empty without MPI."""
    timeout_s: float | None
    profiler: str
    """The path of the tool that a profile runs under, or ""."""
    timed: bool
    """False to run once and check."""
    forced: bool
    ticket: NotRequired[Ticket]


def plugins_of(job: Job) -> tuple[Plugin, ...]:
    return at(job["guest"]["plugins"]) if job["guest"] else ()
