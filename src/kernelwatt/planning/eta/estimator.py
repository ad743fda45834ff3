"""Estimate a job's wall time from the most similar measured records."""

import math
import statistics
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from kernelwatt.planning.eta import costs
from kernelwatt.planning.eta.timing_history import DAMAGED_RECORD_ERRORS
from kernelwatt.records import device_names
from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import CELL, KINDS, SEARCH
from kernelwatt.records.schema import Record

Basis = Literal["here", "elsewhere", "guess"]
"""What an estimate rests on: this device's own records, another machine's, or a guess."""

MAX_SCALE_UP = 100
"""An estimate that scales a record's work up by more than this factor counts as a guess."""
# The estimate uses the record with the smallest distance from the job. These are the penalties that
# each kind of difference adds. A record with less work than the job also adds ln(job's work /
# record's work).
OTHER_PARAMS, OTHER_PRECISION, OTHER_DEVICE, NO_WALL_TIME, SHIPPED = 1.0, 0.7, 1.0, 0.5, 3.0
OTHER_AXIS_VALUE = 1.0
SCALED_DOWN = 0.4
"""For a record with more work than the job, the weight of ln(record's work / job's work)."""


class PlannedJob(NamedTuple):
    """A job whose wall time is to be estimated."""

    record: Record
    """The job's record, which need not have been measured yet."""
    cores: int
    """The number of CPU cores that the job may use."""
    timeout_s: float | None = None
    model: str | None = None
    """For a Slurm job, the site's name for the device, which may be "". None for a local job."""


class TimeEstimate(NamedTuple):
    """A job's estimated wall time, and what the estimate rests on."""

    seconds: float
    basis: Basis


class _PastJob(NamedTuple):
    """A measured record, with the values that the search for the nearest one compares."""

    record: Record
    is_own: bool
    """Whether it comes from the working folder rather than from a shipped bundle."""
    params: str
    axes: Axes
    log_work: float
    spent: costs.Costs | None
    """Where its time went, or None for an energy or profile record."""


class Estimator:
    """Estimates wall times from the working folder's records (`own`) and the shipped ones.

    Damaged records, and those whose status is not ok, are ignored.
    """

    def __init__(self, own: Iterable[Record], shipped: Iterable[Record]) -> None:
        self._by_series: dict[tuple[str, ...], list[_PastJob]] = {}
        self._params: set[str] = set()
        self._nearest_cache: dict[object, _PastJob] = {}
        self._surplus: dict[int, float] = {}
        series: dict[object, list[_PastJob]] = {}
        for records, is_own in ((own, True), (shipped, False)):
            for record in records:
                with suppress(*DAMAGED_RECORD_ERRORS):
                    if record["status"] == "ok" and not SEARCH.matches(record):
                        key = _series(record), record["device"], is_own
                        past = _past_job(record, is_own)
                        series.setdefault(key, []).append(past)
        for past in (one for group in series.values() for one in _with_shared_start(group)):
            with_backend = _series(past.record)
            self._params.add(past.params)
            for prefix in (with_backend, with_backend[:-1]):
                self._by_series.setdefault(prefix, []).append(past)
        for group in self._by_series.values():  # of equally near records, the latest wins
            group.sort(key=lambda one: str(one.record.get("measured_at", "")), reverse=True)

    def estimate(self, job: PlannedJob) -> TimeEstimate:
        """Estimate the job's wall time, which is never more than its timeout."""
        record = job.record
        spent, basis = self._costs(job)
        seconds = costs.wall_s(record, spent)
        if (method := _series(record)[0]) != "timing":
            if past := self._nearest(method, job):
                seconds += self._surplus_s(past)
                if basis == "guess" and _is_same_backend(past, record):
                    basis = _basis(past, job)
            elif method == "ncu":  # its time depends on the number of launches, which is unknown
                basis = "guess"
        seconds = max(seconds, costs.PROCESS_S)
        return TimeEstimate(min(seconds, job.timeout_s or math.inf), basis)

    def _costs(self, job: PlannedJob) -> tuple[costs.Costs, Basis]:
        record = job.record
        past = self._nearest("timing", job)
        if not (past and past.spent):
            return costs.guess(record), "guess"
        factor = record["work"] / past.record["work"]
        basis = (
            _basis(past, job)
            if factor <= MAX_SCALE_UP and _is_same_backend(past, record)
            else "guess"
        )
        if record["device_kind"] == "cpu":
            factor *= _core_ratio(past.record, job)
        return costs.scaled(past.spent, factor, past.record["output_bytes"], record), basis

    def _surplus_s(self, past: _PastJob) -> float:
        """Return how much longer an energy or profile job took than its cell's timing predicts."""
        record = past.record
        if id(record) not in self._surplus:
            if "wall_s" in record:
                spent, _ = self._costs(PlannedJob(record, _cores(record)))
                self._surplus[id(record)] = record["wall_s"] - costs.wall_s(record, spent)
            else:
                self._surplus[id(record)] = costs.extra_s(record)
        return self._surplus[id(record)]

    def _nearest(self, method: str, job: PlannedJob) -> _PastJob | None:
        """Return the nearest record of the job's backend or, if it has none, of any backend."""
        record = job.record
        series = method, record["workload"], record["device_kind"], record["backend"]
        if not (group := self._by_series.get(series) or self._by_series.get(series[:-1])):
            return None
        log_work = round(math.log(record["work"]), 1)  # rounded, so that near sizes share a search
        params = text if (text := str(record["params"])) in self._params else ""
        place = record["device"], job.cores, job.model
        axes = Axes.of(record)
        key = series, log_work, params, record["precision"], axes, place
        if key not in self._nearest_cache:
            self._nearest_cache[key] = min(
                group, key=lambda one: _distance(one, job, log_work, params, axes)
            )
        return self._nearest_cache[key]


def _series(record: Record) -> tuple[str, ...]:
    """Return the key of the records that can predict one another, with the backend last.

    A timing predicts every timing protocol, but an energy or profile record only its own protocol.
    """
    is_timing = KINDS.get(record["kind"], CELL).result == CELL.result
    method = "timing" if is_timing else record["protocol"]["name"]
    return method, record["workload"], record["device_kind"], record["backend"]


def _past_job(record: Record, is_own: bool) -> _PastJob:
    """Prepare a record for the search. Raise one of `DAMAGED_RECORD_ERRORS` if it is unusable."""
    spent = costs.from_record(record) if _series(record)[0] == "timing" else None
    times = spent or [costs.extra_s(record), record.get("wall_s", 0)]
    other_ranks = record["ranks"] - 1  # `_core_ratio` divides by the number of MPI ranks
    sizes = _busy_cores(record), other_ranks, record["output_bytes"], _cores(record)
    if not all(0 <= number < 1e30 for number in (*times, *sizes)):
        raise ValueError("out of range")
    if not record["precision"] or (spent and not min(spent.run_s, spent.pass_s) > 0):
        raise ValueError("incomplete")
    params, log_work = str(record["params"]), math.log(record["work"])
    return _PastJob(record, is_own, params, Axes.of(record), log_work, spent)


def _with_shared_start(series: list[_PastJob]) -> list[_PastJob]:
    """Give all records of a series the same time for importing and compiling.

    A series is the records of one backend on one device. The first of its cells compiles the code,
    and the others find it in the cache. In the working folder the cache is already filled, so the
    shortest time applies. For shipped records, the mean does.
    """
    starts = [one.spent.start_s for one in series if one.spent]
    start_s = (min if series[0].is_own else statistics.fmean)(starts or [0])
    return [one._replace(spent=one.spent and one.spent._replace(start_s=start_s)) for one in series]


def _distance(past: _PastJob, job: PlannedJob, log_work: float, params: str, axes: Axes) -> float:
    """Return how poorly a record predicts a job, where 0 is a perfect match.

    Scaling down is safer than scaling up, because a small cell's time is mostly latency.
    """
    record, up = job.record, log_work - past.log_work
    return (
        max(up, -SCALED_DOWN * up)
        + sum(map(_axis_distance, axes, past.axes))
        + OTHER_PARAMS * (params != past.params)
        + OTHER_PRECISION * (record["precision"] != past.record["precision"])
        + OTHER_DEVICE * (not _is_same_device(past.record, job))
        + NO_WALL_TIME * ("wall_s" not in past.record)
        + SHIPPED * (not past.is_own)
    )


def _axis_distance(first: object, second: object) -> float:
    """Compare two values of an axis: counts by their ratio, and anything else by equality."""
    if isinstance(first, int) and isinstance(second, int) and min(first, second) > 0:
        return abs(math.log(first) - math.log(second))
    return 0 if first == second else OTHER_AXIS_VALUE


def _core_ratio(known: Record, job: PlannedJob) -> float:
    """Return how many times as many CPU cores the known record kept busy as the job will."""
    width, cores = _busy_cores(known), max(job.cores, 1)
    if width > 1 and "mpi" not in known and job.record["ranks"] == 1:  # threads, not MPI
        return (_cores(known) or width) / cores
    return width / min(job.record["ranks"], cores)


def _busy_cores(record: Record) -> int:
    """Return the number of CPU cores that a record kept busy, with MPI ranks or with threads."""
    if "mpi" in record:
        return max(min(record["ranks"], record["mpi"]["cores"]), 1)
    return max(record["usage"]["cpu_threads"], 1) if "usage" in record else 1


def _is_same_backend(past: _PastJob, record: Record) -> bool:
    return past.record["backend"] == record["backend"]


def _basis(past: _PastJob, job: PlannedJob) -> Basis:
    return "here" if past.is_own and _is_same_device(past.record, job) else "elsewhere"


def _is_same_device(record: Record, job: PlannedJob) -> bool:
    if job.model is not None:
        is_model = not job.model or device_names.is_model(job.model, record["device"])
        return is_model and "slurm" in record.get("provenance", {})
    has_same_cores = _cores(record) in (0, job.cores)
    return has_same_cores and record["device"] == job.record["device"]


def _cores(record: Record) -> int:
    """Return the number of cores of the record's device, or 0 for a GPU."""
    return record.get("provenance", {}).get("hardware", {}).get("cores", 0)
