"""The timing protocols, on a stand-in GPU with a simulated clock."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kernelwatt.measure import passes, sampling, timing
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.rng.numpy import Numpy
from kernelwatt.workloads.rng.problem import Rng

LAUNCH_S = 1e-5


class QueueingGpu(HostRuntime):
    """Like a real GPU, it returns from a launch at once and does the work later."""

    has_own_memory = True

    def __init__(self, kernel_s, noise=0.0):
        self.now = self.busy_until = 0.0
        self.launches = 0
        generator = np.random.default_rng(0)
        self.durations = lambda: kernel_s * generator.lognormal(0, noise)

    def launch(self):
        self.launches += 1
        self.busy_until = max(self.now, self.busy_until) + self.durations()
        self.now += LAUNCH_S

    def synchronize(self):
        self.now = max(self.now, self.busy_until)

    def empty_pools(self):
        self.synchronize()  # as cudaFree does

    def time(self, work, enqueue_s):
        start = self.now
        work()
        self.synchronize()
        return self.now - start


class Launching(Numpy):
    def run(self):
        super().run()
        self.device.launch()


@pytest.fixture
def measure(monkeypatch):
    def on(gpu, backend=Launching, name="adaptive", budget_s=1.0, n=1000):
        for module in (passes, timing, sampling):
            monkeypatch.setattr(module, "perf_counter", lambda: gpu.now)
        return timing.measure(backend, Rng(n, "f32"), gpu, {"name": name, "budget_s": budget_s}, 0)

    return on


def test_a_kernels_time_is_not_mistaken_for_its_launch_or_for_free(measure):
    times = measure(QueueingGpu(0.01))["timing"]
    assert times["enqueue_s"] == pytest.approx(LAUNCH_S)
    assert times["phases_s"]["free"] == 0
    for seconds in (times["kernel_s"], times["phases_s"]["run"], times["total_s"]):
        assert seconds == pytest.approx(0.01)
    assert len(times["total_samples_s"]) == 5
    assert "unsynchronised_s" not in times


def test_an_unsynchronised_timer_finds_the_kernels_time_under_free(measure, monkeypatch):
    monkeypatch.setattr(Rng, "also_unsynchronised", True)
    times = measure(QueueingGpu(0.01))["timing"]
    assert times["unsynchronised_s"]["run"] == pytest.approx(LAUNCH_S)
    assert times["unsynchronised_s"]["free"] == pytest.approx(0.01 - LAUNCH_S)
    assert (times["kernel_s"], times["phases_s"]["free"]) == (pytest.approx(0.01), 0)


def test_the_timers_spin_is_no_part_of_a_waiting_runs_enqueue_time(measure):
    class SpinningGpu(QueueingGpu):
        def time(self, work, enqueue_s):
            self.busy_until = self.now + 0.005
            return super().time(work, enqueue_s) - 0.005

    class Waiting(Launching):
        def run(self):
            super().run()
            self.device.synchronize()

    times = measure(SpinningGpu(0.001), Waiting)["timing"]
    assert [times["enqueue_s"], times["kernel_s"]] == pytest.approx([0.001, 0.001])


def test_the_timers_overhead_is_subtracted(measure):
    class SlowTimer(QueueingGpu):
        def time(self, work, enqueue_s):
            return super().time(work, enqueue_s) + 1e-4

    times = measure(SlowTimer(1e-3))["timing"]
    assert [times["kernel_s"], times["timer_overhead_s"]] == pytest.approx([1e-3, 1e-4])


def test_without_synchronising_the_kernels_time_would_be_charged_to_free(measure, monkeypatch):
    def unsynchronised(self, phase, work):
        start = self._device.now
        work()
        self.phases_s[phase] = self._device.now - start

    monkeypatch.setattr(passes.Pass, "_timed", unsynchronised)
    times = measure(QueueingGpu(0.01))["timing"]
    assert times["phases_s"]["run"] == pytest.approx(LAUNCH_S)
    assert times["phases_s"]["free"] == pytest.approx(times["kernel_s"], rel=0.01)


def test_sampling_stops_once_the_median_is_known_to_one_percent(measure):
    times = measure(QueueingGpu(1e-3, noise=0.04))["timing"]
    assert times["stopped"] == "converged"
    assert 20 < len(times["samples_s"]) < 400
    assert times["interval_s"] == pytest.approx([times["kernel_s"]] * 2, rel=0.01)


def test_noisy_sampling_stops_at_the_budget_or_the_limit(measure):
    times = measure(QueueingGpu(1e-2, noise=0.5))["timing"]
    assert times["stopped"] == "budget"
    assert sum(times["samples_s"][:-1]) < 1 <= sum(times["samples_s"])
    times = measure(QueueingGpu(1e-4, noise=1))["timing"]
    assert (times["stopped"], len(times["samples_s"])) == ("sample limit", 2000)


def test_a_run_slower_than_the_budget_is_sampled_once(measure):
    times = measure(QueueingGpu(3.0))["timing"]
    assert times["samples_s"] == times["total_samples_s"] == [pytest.approx(3)]
    assert times["interval_s"] is None


@pytest.mark.parametrize("kernel_s", [1e-3, 0.1, 0.2])
def test_warm_up_lasts_150_ms_however_small_the_budget(kernel_s):
    gpu = QueueingGpu(kernel_s)
    gpu.launch()  # the checked run
    gpu.synchronize()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "perf_counter", lambda: gpu.now)
        samples = sampling.adaptive(sampling.Subject(gpu, gpu.launch, lambda: None, kernel_s), 1e-6)
    assert gpu.now - sum(samples.seconds) >= 0.15


def test_the_fixed_and_batch_protocols_do_their_number_of_runs(measure):
    assert len(measure(QueueingGpu(0.5), name="fixed")["timing"]["samples_s"]) == 100
    gpu = QueueingGpu(0.5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "perf_counter", lambda: gpu.now)
        samples = sampling.batch(sampling.Subject(gpu, gpu.launch, lambda: None, 0.5), 1)
    assert (gpu.launches, samples.seconds) == (60, [pytest.approx(0.5)])


def test_a_run_that_the_timer_cannot_tell_from_nothing_gets_no_time(measure):
    outcome = measure(QueueingGpu(1), Numpy, name="batch")
    assert (outcome["status"], "timing" in outcome) == ("failed", False)


def test_no_peak_is_recorded_where_it_cannot_be_seen(measure):
    class Freeing(Launching):
        frees_while_running = True

    blind = QueueingGpu(0.1)
    blind.sees_free_memory = False
    outcomes = measure(QueueingGpu(0.1)), measure(QueueingGpu(0.1), Freeing), measure(blind)
    assert [o["usage"]["peak_device_bytes"] is None for o in outcomes] == [False, True, True]


def test_a_wrong_answer_has_no_timing(measure):
    class Halved(Launching):
        def run(self):
            super().run()
            self.values /= 2

    outcome = measure(QueueingGpu(0.01), Halved)
    assert outcome["status"] == "wrong"
    assert "timing" not in outcome


@pytest.mark.parametrize("name", sampling.PROTOCOLS)
def test_a_backend_that_stops_working_after_its_check_is_wrong(measure, name):
    class Lazy(Numpy):
        done = False

        def run(self):
            if not self.done:
                super().run()
            self.done = True
            self.device.launch()

    outcome = measure(QueueingGpu(0.01), Lazy, name)
    assert outcome["reason"].startswith("after the last sample, 1000 of 1000 numbers are unwritten")
    assert "timing" not in outcome


def test_a_cell_too_large_for_memory_is_skipped_before_it_allocates(measure):
    class Untouchable(Launching):
        def allocate(self):
            pytest.fail("allocated")

    outcome = measure(QueueingGpu(0.01), Untouchable, n=10**14)
    assert outcome["status"] == "skipped"
    assert "too large for memory" in outcome["reason"]


@given(st.integers(1, 2000))
def test_the_interval_is_the_narrowest_that_covers_95_percent(n):
    interval = sampling.median_interval(list(range(n, 0, -1)))
    if n < 6:
        assert interval is None
    else:
        low, high = interval
        assert high == n + 1 - low
        assert stats.binom.cdf(low - 1, n, 0.5) <= 0.025 < stats.binom.cdf(low, n, 0.5)
