"""The record. docs/records.md describes every field.

Stored records must stay readable: a new field is `NotRequired`, and any other change needs a new
format number with a migration in `codec.decode`.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from kernelwatt.records.energy import Energy
from kernelwatt.records.profile import Profile
from kernelwatt.records.ranges import Amount

FORMAT = 2
"""The newest. A record states the oldest format that can hold it."""
FORMAT_OF_KIND = {"cell": 1, "ceiling": 1, "energy": 2, "profile": 2}

PLUGIN_PREFIX = "plugin:"
"""Starts the name of a plugin's file, among a record's sources."""

Status = Literal["ok", "skipped", "wrong", "failed", "timeout"]
FAULTS = ("wrong", "failed", "timeout")
PHASES = ("allocate", "seed", "upload", "run", "download")
"""Those of a whole pass, which `total_s` covers."""


class Protocol(TypedDict):
    name: str
    version: int
    budget_s: float
    interval_s: NotRequired[float]


class Timing(TypedDict):
    kernel_s: float
    interval_s: tuple[float, float] | None
    samples_s: list[float]
    stopped: str
    timer_overhead_s: NotRequired[float]
    clock: NotRequired[str]
    enqueue_s: float | None
    total_s: float
    total_samples_s: list[float]
    warm_total_s: float | None
    phases_s: dict[str, float]
    unsynchronised_s: NotRequired[dict[str, Amount]]


class Mpi(TypedDict):
    communication_s: Amount
    hosts: int
    cores: int
    cards: int
    oversubscribed: bool
    library: str


class Picture(TypedDict):
    left: int
    top: int
    width: int
    height: int
    scale: int
    png: str


class Curve(TypedDict):
    name: str
    unit: str
    times_s: list[float]
    measured: list[float]
    theory: list[float]


class Usage(TypedDict):
    blocks: int | None
    threads_per_block: int | None
    cpu_threads: int
    peak_device_bytes: int | None
    peak_host_bytes: int
    f64_instructions: NotRequired[int]


class Needs(TypedDict):
    read_bytes: Amount
    written_bytes: Amount
    flops: Amount
    bound_by: str
    data_bytes: int


class Conditions(TypedDict, total=False):
    sm_clock_mhz: int | None
    memory_clock_mhz: int | None
    temperature_c: int | None
    throttle_reasons: list[str] | None
    other_processes: int | None
    load_average: float


class Hardware(TypedDict, total=False):
    name: str
    cores: int
    compute_capability: str
    multiprocessors: int
    memory_bytes: int
    cache_bytes: int
    driver: str | None
    cuda_runtime: int


class Provenance(TypedDict, total=False):
    kernelwatt: str
    commit: str | None
    plugin_commit: str
    sources: dict[str, str]
    system: str
    host_cpu: str
    hardware: Hardware
    versions: dict[str, str]
    flags: list[str]
    built_on: str
    interpreter: str
    card: str
    conda: str
    modules: str
    slurm: str


class Outcome(TypedDict):
    """What a cell's process finds out. Only an `ok` one has a timing, energy or profile."""

    status: Status
    reason: str
    answer: NotRequired[dict[str, Any]]
    picture: NotRequired[Picture]
    curves: NotRequired[list[Curve]]
    timing: NotRequired[Timing]
    mpi: NotRequired[Mpi]
    energy: NotRequired[Energy]
    profile: NotRequired[Profile]
    usage: NotRequired[Usage]
    needs: NotRequired[Needs]
    conditions: NotRequired[list[Conditions]]
    provenance: NotRequired[Provenance]


class Record(Outcome):
    format: int
    kind: str
    workload: str
    backend: str
    precision: str
    n: int
    params: dict[str, Any]
    ranks: int
    repeat: int
    device: str
    device_kind: str
    protocol: Protocol
    source_hash: str
    environment_hash: str
    unit: str
    work: int
    output_bytes: int
    note: str
    measured_at: NotRequired[str]
    wall_s: NotRequired[Amount]
    origin: NotRequired[str]
    source_changed: NotRequired[bool]


def by_content(params: dict[str, Any]) -> dict[str, Any]:
    """A file counts by its content, whatever its name."""
    return {k: v.get("sha256", v) if isinstance(v, dict) else v for k, v in params.items()}
