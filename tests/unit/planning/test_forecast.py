"""The forecast of a run's length."""

import json
import lzma
import statistics
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from operator import itemgetter
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from support.paths import RECORDED
from support.records import metered, record

from kernelwatt import shipped
from kernelwatt.catalog.discovery import catalog
from kernelwatt.execution import progress
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.eta import forecast, timing_history
from kernelwatt.planning.eta.estimator import Estimator, PlannedJob
from kernelwatt.planning.plan import Plan, Task
from kernelwatt.planning.record_names import name_of
from kernelwatt.records import bundle, history, store
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.kinds import ENERGY
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.node_pool import NodePool
from kernelwatt.workloads.rng.problem import Rng

H100 = "NVIDIA H100 80GB HBM3"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def protocol(name, budget_s=1.0):
    return {"name": name, "version": 1, "budget_s": budget_s}


def blank(**fields):
    return record(status="failed", **fields)


def estimate(planned, own=(), reference=(), cores=16, timeout_s=None):
    return Estimator(own, reference).estimate(PlannedJob(planned, cores, timeout_s))


def plan_of(*blanks, builds=0, pool=None, **fields):
    """Return a plan with a task for each record, and only the fields that a forecast reads."""
    common = {"remote": None, "cores": 1, "candidate_gpus": [], "timeout_s": 120} | fields
    cells = [SimpleNamespace(device=Device("gpu", H100, pool=pool))]
    jobs = [{"name": name_of(own), "record": own, **common} for own in blanks]
    tasks = {str(k): Task(f"{k}.measure", cells, [job]) for k, job in enumerate(jobs)}
    return Plan({}, tasks, {f"{k}.build": {} for k in range(builds)}, False, [])


def announcement(plan):
    return forecast.announcement(plan, forecast.shares(plan))


def save(own):
    store.save(name_of(own), own)


def records_in(bundle_name):
    return bundle.read(shipped.bundles()[bundle_name])


def with_gaps(records):
    """Pair each record but the first with the seconds since the previous one."""
    dated = sorted((r for r in records if "measured_at" in r), key=lambda r: r["measured_at"])
    times = (datetime.fromisoformat(r["measured_at"]) for r in dated)
    return [
        (r, (b - a).total_seconds()) for r, (a, b) in zip(dated[1:], pairwise(times), strict=True)
    ]


@pytest.fixture(scope="module")
def recorded_run():
    """A run of 149 cells on an H200, none of which is in a shipped bundle."""
    packed = RECORDED / "repeatability-first.jsonl.xz"
    return with_gaps(map(json.loads, lzma.decompress(packed.read_bytes()).splitlines()))


def predicted(run, own=(), reference=()):
    estimator = Estimator(own, reference)
    return [
        estimator.estimate(PlannedJob(r, 16, 120)).seconds + timing_history.JOB_OVERHEAD_S
        for r, _ in run
    ]


def assert_close(expected_s, run, total, typical):
    assert sum(expected_s) == pytest.approx(sum(gap_s for _, gap_s in run), rel=total)
    errors = [abs(seconds / gap_s - 1) for seconds, (_, gap_s) in zip(expected_s, run, strict=True)]
    assert statistics.median(errors) < typical


def test_the_shipped_bundles_predict_a_run_that_they_do_not_hold(recorded_run):
    """The tolerance is wide: a small cell's time differs twofold between the bundles' hosts.

    The recorded run had no fork server, so the time that its cells spent on imports is taken off.
    """
    run = [(r, gap_s - r["timing"]["phases_s"]["import"]) for r, gap_s in recorded_run]
    reference = timing_history.shipped_records()
    assert not history.measurement_ids([r for r, _ in run]) & history.measurement_ids(reference)
    assert_close(predicted(run, reference=reference), run, 0.3, 0.3)


@pytest.mark.parametrize(("measured", "known"), [("h100", "h200"), ("h200", "h100")])
def test_one_machines_bundles_predict_the_other_machines_run(measured, known):
    run = with_gaps(records_in(f"speed-{measured}"))
    reference = [r for name in shipped.bundles() if name.endswith(known) for r in records_in(name)]
    assert_close(predicted(run, reference=reference), run, 0.3, 0.3)


def test_the_first_repeat_predicts_the_later_ones(recorded_run):
    timed = (r | {"wall_s": gap_s - timing_history.JOB_OVERHEAD_S} for r, gap_s in recorded_run)
    first = [r for r in timed if r["repeat"] == 1]
    later = [(r, gap_s) for r, gap_s in recorded_run if r["repeat"] > 1]
    assert_close(predicted(later, own=first), later, 0.2, 0.15)


@pytest.mark.parametrize("name", shipped.bundles())
def test_a_cell_is_predicted_without_any_record_of_its_backend_and_size(name):
    cell = itemgetter("workload", "backend", "n")

    records = records_in(name)
    run = [(r, r["wall_s"] + timing_history.JOB_OVERHEAD_S) for r in records if r["status"] == "ok"]
    groups, expected_s = group_by(run, lambda pair: cell(pair[0])), []
    for key, group in groups.items():
        others = [r for r in timing_history.shipped_records() if cell(r) != key]
        expected_s += predicted(group, reference=others)
    assert_close(expected_s, [pair for group in groups.values() for pair in group], 0.5, 0.5)


def test_a_cell_takes_as_long_as_it_last_did():
    earlier = record(wall_s=99, measured_at="2026-01-01")
    latest = record(wall_s=20, measured_at="2026-01-02")
    found = estimate(blank(), [earlier, latest], [record(wall_s=50, measured_at="2026-01-03")])
    assert found == (pytest.approx(20), "here")


def test_only_what_depends_on_the_work_is_scaled():
    def ratio(kernel_s):
        known = [record(kernel_s=kernel_s, output_bytes=0)]
        small, large = (estimate(blank(work=w, output_bytes=0), known) for w in (10**9, 10**10))
        return large.seconds / small.seconds

    assert ratio(1e-5) == pytest.approx(1, abs=0.05)
    assert ratio(5) == pytest.approx(10, rel=0.05)


def test_the_time_to_seed_is_not_scaled_up():
    known = record(kernel_s=1e-5, output_bytes=0)
    known["timing"] |= {"total_s": 0.5, "phases_s": {"seed": 0.5}}
    small, large = (estimate(blank(work=w, output_bytes=0), [known]) for w in (10**9, 10**11))
    assert large.seconds == pytest.approx(small.seconds)


def test_a_shipped_record_of_its_size_beats_a_tiny_one_of_our_own():
    tiny = record(kernel_s=1e-4, work=1000, output_bytes=0, wall_s=1)
    assert estimate(blank(), [tiny], [record(wall_s=30)]) == (pytest.approx(30), "elsewhere")
    assert estimate(blank(), [tiny]).basis == "guess"


@pytest.mark.parametrize(("name", "runs"), [("fixed", 101), ("batch", 60)])
def test_a_protocol_that_counts_its_runs_overruns_its_budget(name, runs):
    known = [record(kernel_s=2)]
    added_s = (
        estimate(blank(protocol=protocol(name)), known).seconds - estimate(blank(), known).seconds
    )
    assert added_s == pytest.approx(2 * (runs - 1), rel=0.01)
    assert estimate(blank(protocol=protocol(name)), known, timeout_s=45).seconds == 45


@pytest.mark.parametrize(("stopped", "added_s"), [("budget", 9), ("converged", 0)])
def test_a_longer_budget_is_spent_only_by_a_noisy_cell(stopped, added_s):
    known = record(kernel_s=0.01)
    known["timing"] |= {"stopped": stopped, "samples_s": [0.01] * 80}
    short, long = (estimate(blank(protocol=protocol("adaptive", s)), [known]) for s in (1, 10))
    assert long.seconds - short.seconds == pytest.approx(added_s, abs=0.1)


def test_an_energy_job_takes_its_windows_plus_a_similar_jobs_overhead():
    timed = record(kernel_s=0.001, output_bytes=0)

    def seconds(name, length_s, *others):
        planned = blank(kind="energy", protocol=protocol(name, length_s), output_bytes=0)
        return estimate(planned, [timed, *others]).seconds

    assert seconds("polling", 100) - seconds("polling", 10) == pytest.approx(90, abs=0.1)
    assert 8 < seconds("sustained", 3) < 10
    known = metered(protocol=protocol("sustained", 3), wall_s=15, output_bytes=0)
    assert seconds("sustained", 3, known) == pytest.approx(15)


def test_fewer_cores_slow_threads_and_ranks_but_no_serial_cell():
    cpu = {"device_kind": "cpu", "output_bytes": 0, "provenance": {"hardware": {"cores": 16}}}

    def slowing(ranks, **fields):
        known = [record(kernel_s=10, ranks=ranks, **cpu, **fields)]
        few, many = (estimate(blank(ranks=ranks, **cpu), known, cores=cores) for cores in (2, 16))
        assert (few.basis, many.basis) == ("elsewhere", "here")
        return few.seconds / many.seconds

    assert slowing(1, usage={"cpu_threads": 1}) == 1
    assert slowing(1, usage={"cpu_threads": 16}) == pytest.approx(8, rel=0.02)
    assert slowing(4, mpi={"cores": 16}) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(("first", "second"), [(2, 8), ("spread", "close")])
def test_a_new_axis_selects_the_record_with_the_same_value(monkeypatch, first, second):
    class MoreAxes(NamedTuple):
        ranks: int = 1
        extra: object = None
        of = classmethod(Axes.of.__func__)

    monkeypatch.setattr("kernelwatt.planning.eta.estimator.Axes", MoreAxes)
    estimator = Estimator([record(extra=first, wall_s=20), record(extra=second, wall_s=50)], [])
    found = [estimator.estimate(PlannedJob(blank(extra=value), 16)) for value in (first, second)]
    assert [one.seconds for one in found] == pytest.approx([20, 50])


def test_cells_are_sized_for_a_gpu_that_is_not_here():
    rng, gpu = catalog(())["rng"], Device("gpu", H100, platform="cuda", architecture=90, cuda=13)
    cell = Cell(rng, rng.backends["cupy"], Rng(10**9, "f32"), gpu)
    energy = replace(cell, kind=ENERGY, protocol="sustained", budget_s=3)
    timing, metering = forecast.shares(plan_of(*map(identity.blank_record, (cell, energy))))
    assert 1 < timing.seconds < 5 < metering.seconds < 15
    assert timing.basis == metering.basis == "elsewhere"


def test_the_announcement_counts_each_kind_and_the_builds():
    assert announcement(plan_of()) == ""
    save(record(wall_s=100))
    save(metered(protocol=protocol("sustained", 3), wall_s=80))
    energy = blank(kind="energy", protocol=protocol("sustained", 3))
    plan = plan_of(blank(), blank(repeat=2), energy, blank(kind="ceiling"), builds=14)
    assert announcement(plan) == (
        "To measure: 2 cells, 1 ceiling and 1 energy, in about 6 minutes (and 14 builds)."
    )


def test_the_announcement_says_what_it_rests_on():
    save(record(wall_s=30))
    assert announcement(plan_of(blank(device="Other"))) == (
        "To measure: 1 cell, in about 30 seconds. That rests on another machine's records."
    )
    new = blank(workload="new")
    assert announcement(plan_of(new)).endswith(". That rests on guesses.")
    assert announcement(plan_of(blank(), new)).endswith(". That rests partly on guesses.")


def test_gpus_share_the_time_here_but_not_on_slurm():
    save(record(wall_s=120, device=H100, provenance={"slurm": "a job"}))
    cells = [blank(device=H100, repeat=k) for k in range(4)]
    line = announcement(plan_of(*cells, candidate_gpus=["a", "b"]))
    assert line == "To measure: 4 cells, in about 4 minutes on 2 GPUs."
    cells = [cell | {"device": "h100"} for cell in cells]
    remote = {"is_queued": True, "model": "H100"}
    line = announcement(plan_of(*cells, candidate_gpus=["h100"], remote=remote, pool=NodePool()))
    assert line == "To measure: 4 cells, in about 8 minutes of the jobs' time, without the queue."


def test_a_cell_that_hung_is_expected_to_hang_again():
    save(record(status="timeout", wall_s=120))
    assert announcement(plan_of(blank())) == "To measure: 1 cell, in about 2 minutes."


@pytest.mark.parametrize(
    "damage",
    [b"{", b"[]", b"null", {"work": 0}, {"wall_s": "x"}, {"wall_s": float("nan")}, {"ranks": 0}],
    ids=str,
)
def test_a_damaged_record_is_ignored(damage):
    save(record(wall_s=30, repeat=2))
    text = damage if isinstance(damage, bytes) else json.dumps(record(wall_s=90) | damage).encode()
    store.path_of(name_of(blank())).write_bytes(text)
    store.path_of("notes").write_bytes(text)
    assert announcement(plan_of(blank())) == "To measure: 1 cell, in about 30 seconds."


def test_the_cells_are_still_announced_if_the_forecast_fails(monkeypatch):
    monkeypatch.setattr(timing_history, "shipped_records", lambda: 1 / 0)
    plan = plan_of(blank(), blank(n=5), builds=1)
    assert announcement(plan) == "To measure: 2 cells (and 1 build)."
    assert forecast.shares(plan) == []


def test_few_records_of_a_large_store_are_read_and_the_nearest_among_them(monkeypatch):
    monkeypatch.setattr(timing_history, "MAX_RECORDS", 5)
    for n in range(1, 30):
        save(record(n=2**n))
    save(record("other", n=1000))
    found = timing_history.stored_records([name_of(blank(n=1000))]).values()
    assert [(r["backend"], r["n"]) for r in found] == [("numpy", 2**n) for n in (10, 9, 11, 8, 12)]


@pytest.mark.parametrize("error", [0.25, 1, 4])
def test_the_time_left_in_a_recorded_run_recovers_from_a_bad_forecast(recorded_run, error):
    forecasts = predicted(recorded_run, reference=timing_history.shipped_records())
    countdown = progress.Countdown({str(k): error * s for k, s in enumerate(forecasts)}, False)
    now = 1000
    for k, (_, gap_s) in enumerate(recorded_run[:100]):
        countdown.finish(str(k), gap_s, now := now + gap_s)
    assert (countdown.finished, countdown.total) == (100, 149)
    left_s = sum(gap_s for _, gap_s in recorded_run[100:])
    assert countdown.remaining_s(now) == pytest.approx(left_s, rel=0.4)


def test_wall_times_make_no_new_history():
    plain = record(measured_at="2026-01-01T10:00:00.000+00:00")
    assert history.save("t", [plain]) == history.save("t", [plain | {"wall_s": 3}])
    assert history.previous_bundle("t", [plain | {"wall_s": 3}]) is None
