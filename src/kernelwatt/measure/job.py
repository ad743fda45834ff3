"""The job: the JSON in which the planner describes one cell to the process that measures it."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict, final

from kernelwatt.catalog.plugin import Plugin, plugins_at
from kernelwatt.catalog.programs.definition import ProgramDefinition, SourceFiles
from kernelwatt.catalog.third_party import Editable
from kernelwatt.measure.program_spec import ProgramSpec
from kernelwatt.records.schema import Record
from kernelwatt.runtimes.platform import Target


@final
class Build(TypedDict):
    """How to compile a backend's native source into a shared library."""

    name: str
    library: str
    compiler: str
    compiler_options: list[str]
    """The flags that the compiler needs on this machine. They come after `flags`."""
    flags: list[str]
    main: str
    sources: dict[str, str]
    """The exact SHA-256 of `main` and of each file that it includes, by name."""
    plugins: list[str]
    libraries: list[str]
    """The paths of the libraries that its `-l` flags stand for."""


@final
class ProgramBuild(TypedDict):
    """How to copy a program's sources, and build them in the copy."""

    name: str
    output: str
    """The path of a link to the copy. It exists only once the build has succeeded."""
    sources: SourceFiles | None
    commands: list[list[str]]
    env: dict[str, str]
    timeout_s: float | None
    """The limit for each command."""


class PluginInfo(TypedDict):
    """What a job needs to know if its backend is a plugin's."""

    folders: list[str]
    """The plugins that the backend needs, starting with its own."""
    place: str
    """The file and line of the backend's class."""
    roots: list[str]
    """The names of the plugins' files from which the backend's sources are found."""
    importable: list[str]
    """The names of the plugins' files that the cell may import."""
    editable: dict[str, Editable]
    """The packages that it imports whose files count, by name."""
    has_jax_only_as_reference: bool
    makes_streams: bool


class Remote(TypedDict):
    """What a job needs to know if it runs on a cluster's node or in a conda environment."""

    is_queued: bool
    """Whether it goes through Slurm."""
    is_exclusive: bool
    model: str
    modules: list[str]
    launcher: str
    nodes: int
    cores: int
    """The most cores that it may use, or 0 for all that it is given."""
    conda: str


class Job(TypedDict):
    """One cell, ready to be measured."""

    name: str
    """The name under which its record is stored."""
    record: Record
    """The record so far: the cell's key, and the provenance that the planner knows."""
    process: str
    """The module that produces the samples. It is run as `python -m MODULE JOB.json OUT.json`,
    and writes an `Outcome` to the second file."""
    preload: NotRequired[list[str]]
    """The libraries that the process will import, and that a fork server may import for it."""
    problem_module: str
    backend_module: str
    plugin: PluginInfo | None
    needs_plugin_runtime: NotRequired[bool]
    """Whether the backend may use PyTorch, Triton, JAX or its own streams, as any plugin may."""
    program: NotRequired[ProgramSpec]
    """What to run and how to check it, if the backend is a whole program."""
    program_builds: NotRequired[list[ProgramBuild]]
    """The builds of such a program and of its reference."""
    reference_axes: NotRequired[dict[str, int | None]]
    """The ranks and threads of a program's reference, for a worker that plans the cell again."""
    definition: NotRequired[ProgramDefinition]
    """What the study says about the program, if the worker must plan the cell again."""
    inputs: dict[str, str]
    """The path of each input file, by parameter."""
    sources: dict[str, str]
    """The exact SHA-256 of each source file, to notice an edit during the run.

    It is "" for a file that changed during planning, so that no version of that file is accepted.
    """
    build: Build | None
    compile_cache: str
    target: Target
    rank_gpus: list[str]
    """The UUIDs of the GPUs that the MPI ranks take in turn."""
    candidate_gpus: list[str]
    """The job locks whichever of these GPUs is free. If the list is empty, it locks the machine."""
    cores: int
    """The number of threads that each process may use."""
    remote: Remote | None
    launcher: list[str]
    """The command that starts the MPI ranks, or an empty list."""
    timeout_s: float | None
    profiler: str
    """The path of the profiler to run under, or ""."""
    timed: bool
    """False if the backend is only to be run once and checked."""
    save: NotRequired[str]
    """For a job that is not timed: the file to which to write a right answer's array."""
    forced: bool
    """Whether to measure even if an ok record exists."""
    templates: NotRequired["list[Job]"]
    """For a search: what to measure of each finalist, starting with its time."""
    device: NotRequired[dict[str, Any]]
    """For a search on this machine: the fields of its `Device`, to plan its variants with."""


def builds_of(job: Job) -> list[Build | ProgramBuild]:
    """Return the builds that must be done before the job can run."""
    return [*filter(None, [job["build"]]), *job.get("program_builds", [])]


def is_built(build: Build | ProgramBuild) -> bool:
    """Return whether a build's result is there."""
    return Path(build["library"] if "library" in build else build["output"]).exists()


def plugins_of(job: Job) -> tuple[Plugin, ...]:
    """Return the plugins that the job's backend needs."""
    return plugins_at(job["plugin"]["folders"]) if job["plugin"] else ()
