"""Describe a cell as a job, with the build that it needs."""

import os
from functools import cache
from pathlib import Path

from kernelwatt.catalog import contents, params, source_hash, sources, third_party
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.environment import environment
from kernelwatt.measure.job import Build, Job, PluginInfo, Remote
from kernelwatt.planning import identity, provenance
from kernelwatt.planning.builds import BUILDS, build_for
from kernelwatt.planning.cell import Cell
from kernelwatt.records.schema import Provenance
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.node_pool import NodePool
from kernelwatt.runtimes.platform import Target


def job_for(cell: Cell, builds: Path = BUILDS, *, timed: bool = True, forced: bool = False) -> Job:
    """Return the job that measures a cell. `builds` is the folder for compiled code."""
    backend, device = cell.backend, cell.device
    record, build = identity.blank_record(cell), build_for(cell, builds)
    record["provenance"] = _provenance(cell, build)
    plugin = _plugin_info(backend, device)
    return Job(
        name=identity.name_of(record),
        record=record,
        process=f"kernelwatt.measure.{'mpi_process' if backend.has_ranks else 'process'}",
        problem_module=cell.workload.module,
        backend_module=backend.module,
        plugin=plugin,
        inputs=params.paths(cell.problem),
        sources=_steady_digests(backend),  # last, as all of the above read the files
        build=build,
        compile_cache=str(builds / cache_name(cell)),
        target=Target(
            platform=backend.platform.name,
            device_platform=device.platform,
            uuid=device.uuid,
            address={} if device.is_remote else backend.platform.address(device),
        ),
        rank_gpus=cell.rank_gpus,
        candidate_gpus=cell.candidate_gpus,
        cores=cell.axes.threads or (1 if backend.has_ranks else device.cores or 1),
        remote=_remote(cell),
        launcher=cell.launcher.command(cell.ranks) if cell.launcher else [],
        timeout_s=cell.timeout_s,
        profiler=cell.profiler.path if cell.profiler else "",
        timed=timed,
        forced=forced,
    )


def cache_name(cell: Cell) -> str:
    """Return the name of the cell's folder for Numba's cache.

    Numba does not notice a change in an imported file, so the name covers every source file's
    exact bytes.
    """
    software = identity.software_hash(cell.backend, cell.device, cell.problem.precision)
    state = identity.fingerprint(_exact_hash(cell.backend), software)
    return f"{cell.workload.name}-{cell.backend.name}-{state}"


def _provenance(cell: Cell, build: Build | None) -> Provenance:
    versions, toolchain, _ = environment(cell.backend, cell.device)
    found: Provenance = {
        **provenance.common(),
        "versions": {} if cell.device.is_remote else versions | identity.profiler_version(cell),
        "flags": list(map(provenance.publishable, build["flags"])) if build else [],
        **_file_digests(cell.backend),
    }
    if cell.backend.plugins and (commit := provenance.commit_in(cell.backend.plugins[0].folder)):
        found["plugin_commit"] = commit
    if toolchain and toolchain.built_on:
        found["built_on"] = toolchain.built_on
    return found


@cache
def _file_digests(backend: BackendEntry) -> Provenance:
    """Return the first 8 digits of each source file's hashes, to tell later which file changed."""
    code = source_hash.code_digests(backend)
    return Provenance(
        sources={name: backend.sources.digests[name][:8] for name in code},
        code={name: digest[:8] for name, digest in code.items()},
    )


@cache
def _exact_hash(backend: BackendEntry) -> str:
    return identity.fingerprint(backend.sources.digests)


def _steady_digests(backend: BackendEntry) -> dict[str, str]:
    """Return the digest of each source, or "" for one that planning read in several versions."""
    paths = _paths(backend)
    digests = backend.sources.digests.items()
    return {name: "" if contents.has_varied(paths[name]) else own for name, own in digests}


@cache
def _paths(backend: BackendEntry) -> dict[str, str]:
    names = backend.sources.digests
    return {name: os.path.normpath(sources.locate(name, backend.plugins)) for name in names}


def _plugin_info(backend: BackendEntry, device: Device) -> PluginInfo | None:
    if not backend.plugins:
        return None
    return PluginInfo(
        folders=[str(plugin.folder) for plugin in backend.plugins],
        place=backend.declaration.place,
        roots=[sources.name_of(path, plugin) for path, plugin in backend.roots if plugin],
        importable=sorted(backend.sources.importable),
        editable={} if device.conda else third_party.editable(backend.sources.plugin_imports),
        has_jax_only_as_reference=backend.has_jax_only_as_reference,
        makes_streams=backend.makes_streams,
    )


def _remote(cell: Cell) -> Remote | None:
    if not cell.device.is_remote:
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
