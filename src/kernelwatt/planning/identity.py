"""Name a cell by all that determines its result, and describe the job that would measure it."""

import hashlib
import json
import platform
from functools import cache
from pathlib import Path

from kernelwatt.catalog import params, sources
from kernelwatt.catalog.discovery import GuestBackend
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.environment import environment, flags
from kernelwatt.measure import sampling
from kernelwatt.measure.job import Build, Job, PluginInfo, Remote
from kernelwatt.measure.power import settings as energy
from kernelwatt.measure.profilers import commands
from kernelwatt.planning import provenance
from kernelwatt.planning.cell import Cell
from kernelwatt.records.schema import FORMAT_OF_KIND, Protocol, Record, by_content
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.node_pool import NodePool

_KEY = ("kind", "workload", "backend", "precision", "n", "params", "ranks", "repeat", "device")


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def blank_record(cell: Cell) -> Record:
    """The cell's record for as long as nothing has measured it."""
    problem, skip_reason = cell.problem, cell.skip_reason
    protocol, settings = _protocol(cell)
    code_environment = _environment_hash(cell.backend, cell.device, problem.precision)
    extras = _tool_version(cell) | ({"cards": str(len(cell.cards))} if cell.cards[1:] else {})
    if pool := cell.device.pool:
        extras["site"] = fingerprint(pool.identity, cell.nodes)
    return Record(
        format=FORMAT_OF_KIND[cell.kind],
        kind=cell.kind,
        device=cell.device.name,
        device_kind=cell.device.kind,
        workload=cell.workload.name,
        backend=cell.backend.name,
        precision=problem.precision,
        n=problem.n,
        params=params.recorded(problem),
        ranks=cell.ranks,
        repeat=cell.repeat,
        status="skipped" if skip_reason else "failed",
        reason=skip_reason or "the run ended before this cell was measured",
        protocol=protocol,
        source_hash=fingerprint(_code_hash(cell.backend), protocol, settings),
        environment_hash=fingerprint(code_environment, extras) if extras else code_environment,
        unit=problem.unit,
        work=int(problem.work),
        output_bytes=int(problem.output_bytes),
        note=cell.backend.note,
    )


def has_todays_source(record: Record, backend: BackendEntry) -> bool:
    version, settings = _fixed(record["kind"], record["protocol"]["name"])
    protocol = {**record["protocol"], "version": version}
    return record["source_hash"] == fingerprint(_code_hash(backend), protocol, settings)


def name_of(record: Record) -> str:
    """Only the hash covers what a study's author wrote, so a name is safe in paths and shells."""
    fields: dict[str, object] = dict(record)
    key = {field: fields[field] for field in _KEY} | {"params": by_content(record["params"])}
    identity = fingerprint(key, record["source_hash"], record["environment_hash"])
    return "-".join([*(str(key[f]) for f in ("workload", "backend", "precision", "n")), identity])


def job_for(cell: Cell, store: Path, *, timed: bool = True, forced: bool = False) -> Job:
    """`store` is where builds and compiled kernels are kept."""
    record, away = blank_record(cell), _away(cell)
    build = build_for(cell, store)
    versions, toolchain, _ = environment(cell.backend, cell.device)
    record["provenance"] = {
        **provenance.common(),
        "versions": {} if away else versions | _tool_version(cell),
        "flags": build["flags"] if build else [],
        "sources": short_digests(cell.backend),
    }
    if cell.backend.plugins and (commit := provenance.commit_in(cell.backend.plugins[0].folder)):
        record["provenance"]["plugin_commit"] = commit
    if toolchain and toolchain.built_on:
        record["provenance"]["built_on"] = toolchain.built_on
    listing = cell.device.listing if cell.backend.platform == "opencl" and not away else None
    return Job(
        name=name_of(record),
        record=record,
        problem_module=cell.workload.module,
        backend_module=cell.backend.module,
        guest=_guest(cell.backend),
        inputs=params.paths(cell.problem),
        sources=cell.backend.sources.digests,
        build=build,
        compile_cache=str(store / cache_name(cell)),
        uuid=cell.device.uuid,
        listing=listing._asdict() if listing else None,
        cards=cell.cards,
        choices=cell.choices,
        cores=1 if cell.backend.has_ranks else cell.device.cores or 1,
        away=away,
        launcher=cell.launcher.command(cell.ranks) if cell.launcher else [],
        timeout_s=cell.timeout_s,
        profiler=cell.profiler.path if cell.profiler else "",
        timed=timed,
        forced=forced,
    )


def build_for(cell: Cell, store: Path) -> Build | None:
    return _build(cell.workload.name, cell.backend, cell.device, cell.problem.precision, store)


def cache_name(cell: Cell) -> str:
    """Numba's cache sees no change in an imported file, so each state of the code has its own."""
    code_environment = _environment_hash(cell.backend, cell.device, cell.problem.precision)
    state = fingerprint(_code_hash(cell.backend), code_environment)
    return f"{cell.workload.name}-{cell.backend.name}-{state}"


@cache
def short_digests(backend: BackendEntry) -> dict[str, str]:
    """Enough to tell later which file has changed."""
    return {name: digest[:8] for name, digest in backend.sources.digests.items()}


def _guest(backend: BackendEntry) -> PluginInfo | None:
    if not isinstance(backend, GuestBackend):
        return None
    return PluginInfo(
        plugins=_folders(backend),
        path=str(backend.path),
        place=backend.declared.place,
        has_jax_only_as_reference=backend.has_jax_only_as_reference,
        makes_streams=backend.makes_streams,
    )


def _folders(backend: BackendEntry) -> list[str]:
    return [str(plugin.folder) for plugin in backend.plugins]


def _away(cell: Cell) -> Remote | None:
    if not cell.device.is_away:
        return None
    pool = cell.device.pool or NodePool()
    return Remote(
        is_queued=bool(cell.device.pool),
        is_exclusive=pool.is_exclusive(cell.nodes),
        model=pool.model,
        modules=list(pool.modules),
        launcher=pool.launcher,
        nodes=cell.nodes,
        cores=cell.device.cores if cell.device.pool and not cell.backend.has_ranks else 0,
        conda=cell.device.conda,
    )


def _protocol(cell: Cell) -> tuple[Protocol, object]:
    """The protocol, and those of its settings that no study sets."""
    version, settings = _fixed(cell.kind, cell.protocol)
    protocol = Protocol(name=cell.protocol, version=version, budget_s=cell.budget_s)
    if cell.interval_s:
        protocol["interval_s"] = cell.interval_s
    return protocol, settings


def _fixed(kind: str, protocol: str) -> tuple[int, object]:
    return {
        "energy": (energy.VERSION, energy.SETTINGS),
        "profile": (commands.VERSION, commands.OPTIONS.get(protocol)),
    }.get(kind, (sampling.VERSION, sampling.SETTINGS))


def _tool_version(cell: Cell) -> dict[str, str]:
    return {cell.protocol: cell.profiler.version} if cell.profiler else {}


@cache
def _code_hash(backend: BackendEntry) -> str:
    return fingerprint(backend.sources.digests)


@cache
def _environment_hash(backend: BackendEntry, device: Device, precision: str) -> str:
    versions = environment(backend, device).versions
    return fingerprint(versions, flags(backend, device, precision), device.cores)


@cache
def _build(
    workload: str, backend: BackendEntry, device: Device, precision: str, store: Path
) -> Build | None:
    toolchain = environment(backend, device).toolchain
    if backend.built_file is None or toolchain is None:
        return None
    options = flags(backend, device, precision)
    digests = sources.follow([backend.file(backend.built_file)]).digests
    identity = fingerprint(digests, options, toolchain.versions, platform.machine())
    name = f"{workload}-{backend.name}-{precision}-{identity}"
    return Build(
        name=name,
        library=str(store / f"{name}.so"),
        compiler=toolchain.compiler,
        flags=options,
        main=sources.name_of(*backend.file(backend.built_file)),
        sources=digests,
        plugins=_folders(backend),
    )
