"""Measure a program's peak memory and its times."""

import statistics
from typing import NamedTuple

from kernelwatt.measure import sampling
from kernelwatt.measure.programs.gpus import Gpus
from kernelwatt.measure.programs.program import Program
from kernelwatt.records.schema import Outcome, Timing, Usage

MEMORY_RUNS, MAX_MEMORY_S = 3, 0.5
"""Memory is measured in this many runs, but no further one is started after this long."""
MAX_SEARCH_SHARE = 0.02
"""A time is in doubt if searching the output may have delayed the program by more than this."""


class Peaks(NamedTuple):
    """The peak memory of a program's first runs."""

    host_bytes: list[int]
    device_bytes: list[int]
    """The sum over the GPUs for each run, or an empty list if none was seen to be taken."""
    gpus: list[str]
    """The UUIDs of the GPUs on which it took memory."""

    def usage(self, cpu_threads: int) -> Usage:
        """Return a record's `usage`."""
        return Usage(
            blocks=None,
            threads_per_block=None,
            cpu_threads=cpu_threads,
            peak_device_bytes=statistics.median_low(self.device_bytes or [0]) or None,
            peak_host_bytes=statistics.median_low(self.host_bytes or [0]) or None,
        )


def first_runs(program: Program, gpus: Gpus) -> Peaks:
    """Check and warm up a program, and measure its memory. These runs are not samples."""
    host_bytes: list[int] = []
    seen: list[dict[str, int]] = []
    while len(program.process_s) < MEMORY_RUNS and sum(program.process_s) < MAX_MEMORY_S:
        with gpus.watching_memory() as taken:
            run = program.run(with_memory=True)
        host_bytes += [run.peak_bytes] if run.peak_bytes else []
        seen.append(taken)
    # Memory that was taken during only some of the runs was probably another process's.
    used = [uuid for uuid in seen[0] if all(uuid in taken for taken in seen)]
    device_bytes = [sum(taken[uuid] for uuid in used) for taken in seen] if used else []
    return Peaks(host_bytes, device_bytes, used)


def outcome(program: Program, samples: sampling.Samples, is_batch: bool = False) -> Outcome:
    """Return the outcome of a program whose latest runs gave these samples."""
    count = sampling.BATCH_RUNS if is_batch else len(samples.seconds)
    own, whole = program.own_s[-count:], program.process_s[-count:]
    if is_batch:  # the protocol's own clock includes our work between the runs
        own, whole = [statistics.fmean(own)], [statistics.fmean(whole)]
    timing = Timing(
        kernel_s=statistics.median(own),
        interval_s=sampling.median_interval(own),
        samples_s=own,
        stopped=samples.stopped,
        clock="program" if program.timer else "process",
        enqueue_s=None,
        total_s=statistics.median(whole),
        total_samples_s=whole,
        warm_total_s=None,
        phases_s={},
    )
    result = Outcome(status="ok", reason="", timing=timing)
    searching_s = statistics.median(program.searching_s[-count:])
    if searching_s > MAX_SEARCH_SHARE * timing["total_s"]:
        result["unranked"] = [
            f"prints so much that it may have waited {searching_s:.2g} s of its"
            f" {timing['total_s']:.2g} s while its output was searched: make it print less"
        ]
    return result
