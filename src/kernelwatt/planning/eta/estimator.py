"""Estimate a job's wall time from the most similar records."""

import math
import statistics
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from kernelwatt.planning.eta import costs
from kernelwatt.planning.eta.timing_history import DAMAGED
from kernelwatt.records import device_names
from kernelwatt.records.schema import Record

Basis = Literal["here", "elsewhere", "guess"]

FARTHEST = 100
"""To scale a record up by more than this is to guess."""
# How far off each difference puts a record, beside the logarithm of the work to be scaled up.
OTHER_PARAMS, OTHER_PRECISION, OTHER_DEVICE, NO_WALL_TIME, SHIPPED = 1.0, 0.7, 1.0, 0.5, 3.0
SCALED_DOWN = 0.4


class Wanted(NamedTuple):
    record: Record
    """It may be blank."""
    cores: int
    """Those of its host that it may use."""
    timeout_s: float | None = None
    model: str | None = None
    """On Slurm, the site's word for the device, which may be empty."""


class TimeEstimate(NamedTuple):
    seconds: float
    basis: Basis


class _Precedent(NamedTuple):
    record: Record
    is_own: bool
    params: str
    log_work: float
    spent: costs.Costs | None
    """None for an energy or a profile."""


class Estimator:
    def __init__(self, own: Iterable[Record], shipped: Iterable[Record]) -> None:
        self._like: dict[tuple[str, ...], list[_Precedent]] = {}
        self._params: set[str] = set()
        self._nearest_to: dict[object, _Precedent] = {}
        self._surplus: dict[int, float] = {}
        series: dict[object, list[_Precedent]] = {}
        for records, is_own in ((own, True), (shipped, False)):
            for record in records:
                with suppress(*DAMAGED):
                    if record["status"] == "ok":
                        key = _series(record), record["device"], is_own
                        precedent = _precedent(record, is_own)
                        series.setdefault(key, []).append(precedent)
        for precedent in (one for group in series.values() for one in _sharing_starts(group)):
            like = _series(precedent.record)
            self._params.add(precedent.params)
            for kin in (like, like[:-1]):
                self._like.setdefault(kin, []).append(precedent)
        for group in self._like.values():  # of equals, the latest is the nearest
            group.sort(key=lambda one: str(one.record.get("measured_at", "")), reverse=True)

    def estimate(self, wanted: Wanted) -> TimeEstimate:
        record = wanted.record
        spent, basis = self._costs(wanted)
        seconds = costs.seconds(record, spent)
        if (way := _series(record)[0]) != "timing":
            if like := self._nearest(way, wanted):
                seconds += self._surplus_s(like)
                if basis == "guess" and _is_like(like, record):
                    basis = _basis(like, wanted)
            elif way == "ncu":  # which takes its time over each launch
                basis = "guess"
        seconds = max(seconds, costs.PROCESS_S)
        return TimeEstimate(min(seconds, wanted.timeout_s or math.inf), basis)

    def _costs(self, wanted: Wanted) -> tuple[costs.Costs, Basis]:
        record = wanted.record
        like = self._nearest("timing", wanted)
        if not (like and like.spent):
            return costs.plain(record), "guess"
        factor = record["work"] / like.record["work"]
        basis = _basis(like, wanted) if factor <= FARTHEST and _is_like(like, record) else "guess"
        if record["device_kind"] == "cpu":
            factor *= _narrowing(like.record, wanted)
        return costs.scaled(like.spent, factor, like.record["output_bytes"], record), basis

    def _surplus_s(self, like: _Precedent) -> float:
        """How much longer an energy or a profile took than its cell's timing suggests."""
        record = like.record
        if id(record) not in self._surplus:
            if "wall_s" in record:
                spent, _ = self._costs(Wanted(record, _cores(record)))
                self._surplus[id(record)] = record["wall_s"] - costs.seconds(record, spent)
            else:
                self._surplus[id(record)] = costs.unforeseen_s(record)
        return self._surplus[id(record)]

    def _nearest(self, way: str, wanted: Wanted) -> _Precedent | None:
        """Of its own backend or, failing that, of another."""
        record = wanted.record
        series = way, record["workload"], record["device_kind"], record["backend"]
        if not (group := self._like.get(series) or self._like.get(series[:-1])):
            return None
        log_work = round(math.log(record["work"]), 1)  # so that a large sweep searches seldom
        params = text if (text := str(record["params"])) in self._params else ""
        place = record["device"], wanted.cores, wanted.model
        key = series, log_work, params, record["precision"], record["ranks"], place
        if key not in self._nearest_to:
            self._nearest_to[key] = min(
                group, key=lambda one: _distance(one, wanted, log_work, params)
            )
        return self._nearest_to[key]


def _series(record: Record) -> tuple[str, ...]:
    """A timing tells of every protocol that times, and an energy or a profile only of its own."""
    way = record["protocol"]["name"] if record["kind"] in ("energy", "profile") else "timing"
    return way, record["workload"], record["device_kind"], record["backend"]


def _precedent(record: Record, is_own: bool) -> _Precedent:
    """Raises one of DAMAGED."""
    spent = costs.of(record) if _series(record)[0] == "timing" else None
    figures = spent or [costs.unforeseen_s(record), record.get("wall_s", 0)]
    sizes = _width(record), record["ranks"] - 1, record["output_bytes"], _cores(record)
    if not all(0 <= number < 1e30 for number in (*figures, *sizes)):
        raise ValueError("out of range")
    if not record["precision"] or (spent and not min(spent.run_s, spent.pass_s) > 0):
        raise ValueError("incomplete")
    params, log_work = str(record["params"]), math.log(record["work"])
    return _Precedent(record, is_own, params, log_work, spent)


def _sharing_starts(series: list[_Precedent]) -> list[_Precedent]:
    """One cell compiles for all of its backend's, and it may be any. Here, that is done."""
    starts = [one.spent.start_s for one in series if one.spent]
    start_s = (min if series[0].is_own else statistics.fmean)(starts or [0])
    return [one._replace(spent=one.spent and one.spent._replace(start_s=start_s)) for one in series]


def _distance(like: _Precedent, wanted: Wanted, log_work: float, params: str) -> float:
    """Scaling down is the safer: a small cell's time says little about its work."""
    record, up = wanted.record, log_work - like.log_work
    return (
        max(up, -SCALED_DOWN * up)
        + abs(math.log(record["ranks"] / like.record["ranks"]))
        + OTHER_PARAMS * (params != like.params)
        + OTHER_PRECISION * (record["precision"] != like.record["precision"])
        + OTHER_DEVICE * (not _is_same_device(like.record, wanted))
        + NO_WALL_TIME * ("wall_s" not in like.record)
        + SHIPPED * (not like.is_own)
    )


def _narrowing(known: Record, wanted: Wanted) -> float:
    """How many times as many cores a record on the CPU kept busy as the wanted cell will."""
    width, cores = _width(known), max(wanted.cores, 1)
    if width > 1 and "mpi" not in known and wanted.record["ranks"] == 1:  # by its threads
        return (_cores(known) or width) / cores
    return width / min(wanted.record["ranks"], cores)


def _width(record: Record) -> int:
    if "mpi" in record:
        return max(min(record["ranks"], record["mpi"]["cores"]), 1)
    return max(record["usage"]["cpu_threads"], 1) if "usage" in record else 1


def _is_like(like: _Precedent, record: Record) -> bool:
    return like.record["backend"] == record["backend"]


def _basis(like: _Precedent, wanted: Wanted) -> Basis:
    return "here" if like.is_own and _is_same_device(like.record, wanted) else "elsewhere"


def _is_same_device(record: Record, wanted: Wanted) -> bool:
    if wanted.model is not None:
        is_model = not wanted.model or device_names.is_model(wanted.model, record["device"])
        return is_model and "slurm" in record.get("provenance", {})
    has_its_cores = _cores(record) in (0, wanted.cores)
    return has_its_cores and record["device"] == wanted.record["device"]


def _cores(record: Record) -> int:
    """0 for a card."""
    return record.get("provenance", {}).get("hardware", {}).get("cores", 0)
