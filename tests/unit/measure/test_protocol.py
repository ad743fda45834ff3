"""The measuring protocol, on a stand-in card with a clock of its own."""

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


class QueueingCard(HostRuntime):
    """Like a real card, it takes a launch at once and works on it later."""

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
    def on(card, backend=Launching, name="adaptive", budget_s=1.0, n=1000):
        for module in (passes, timing, sampling):
            monkeypatch.setattr(module, "perf_counter", lambda: card.now)
        return timing.measure(backend, Rng(n, "f32"), card, {"name": name, "budget_s": budget_s}, 0)

    return on


def test_a_kernels_time_is_not_mistaken_for_its_launch_or_for_free(measure):
    timing = measure(QueueingCard(0.01))["timing"]
    assert timing["enqueue_s"] == pytest.approx(LAUNCH_S)
    assert timing["phases_s"]["free"] == 0
    for seconds in (timing["kernel_s"], timing["phases_s"]["run"], timing["total_s"]):
        assert seconds == pytest.approx(0.01)
    assert len(timing["total_samples_s"]) == 5
    assert "unsynchronised_s" not in timing


def test_an_unsynchronised_timer_finds_the_kernels_time_under_free(measure, monkeypatch):
    monkeypatch.setattr(Rng, "also_unsynchronised", True)
    timing = measure(QueueingCard(0.01))["timing"]
    assert timing["unsynchronised_s"]["run"] == pytest.approx(LAUNCH_S)
    assert timing["unsynchronised_s"]["free"] == pytest.approx(0.01 - LAUNCH_S)
    assert (timing["kernel_s"], timing["phases_s"]["free"]) == (pytest.approx(0.01), 0)


def test_the_timers_spin_is_no_part_of_a_waiting_runs_enqueue_time(measure):
    class SpinningCard(QueueingCard):
        def time(self, work, enqueue_s):
            self.busy_until = self.now + 0.005
            return super().time(work, enqueue_s) - 0.005

    class Waiting(Launching):
        def run(self):
            super().run()
            self.device.synchronize()

    timing = measure(SpinningCard(0.001), Waiting)["timing"]
    assert [timing["enqueue_s"], timing["kernel_s"]] == pytest.approx([0.001, 0.001])


def test_what_the_timer_reads_for_no_work_is_taken_off(measure):
    class SlowTimer(QueueingCard):
        def time(self, work, enqueue_s):
            return super().time(work, enqueue_s) + 1e-4

    timing = measure(SlowTimer(1e-3))["timing"]
    assert [timing["kernel_s"], timing["timer_overhead_s"]] == pytest.approx([1e-3, 1e-4])


def test_without_synchronising_it_would_be(measure, monkeypatch):
    def unsynchronised(self, phase, work):
        start = self._device.now
        work()
        self.phases_s[phase] = self._device.now - start

    monkeypatch.setattr(passes.Pass, "_timed", unsynchronised)
    timing = measure(QueueingCard(0.01))["timing"]
    assert timing["phases_s"]["run"] == pytest.approx(LAUNCH_S)
    assert timing["phases_s"]["free"] == pytest.approx(timing["kernel_s"], rel=0.01)


def test_sampling_stops_once_the_median_is_known_to_one_percent(measure):
    timing = measure(QueueingCard(1e-3, noise=0.04))["timing"]
    assert timing["stopped"] == "converged"
    assert 20 < len(timing["samples_s"]) < 400
    assert timing["interval_s"] == pytest.approx([timing["kernel_s"]] * 2, rel=0.01)


def test_noisy_sampling_stops_at_the_budget_or_the_limit(measure):
    timing = measure(QueueingCard(1e-2, noise=0.5))["timing"]
    assert timing["stopped"] == "budget"
    assert sum(timing["samples_s"][:-1]) < 1 <= sum(timing["samples_s"])
    timing = measure(QueueingCard(1e-4, noise=1))["timing"]
    assert (timing["stopped"], len(timing["samples_s"])) == ("sample limit", 2000)


def test_a_run_slower_than_the_budget_is_sampled_once(measure):
    timing = measure(QueueingCard(3.0))["timing"]
    assert timing["samples_s"] == timing["total_samples_s"] == [pytest.approx(3)]
    assert timing["interval_s"] is None


@pytest.mark.parametrize("kernel_s", [1e-3, 0.1, 0.2])
def test_warm_up_lasts_150_ms_however_small_the_budget(kernel_s):
    card = QueueingCard(kernel_s)
    card.launch()  # the checked run
    card.synchronize()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "perf_counter", lambda: card.now)
        samples = sampling.adaptive(
            sampling.Subject(card, card.launch, lambda: None, kernel_s), 1e-6
        )
    assert card.now - sum(samples.seconds) >= 0.15


def test_the_papers_protocols(measure):
    assert len(measure(QueueingCard(0.5), name="fixed")["timing"]["samples_s"]) == 100
    card = QueueingCard(0.5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "perf_counter", lambda: card.now)
        samples = sampling.batch(sampling.Subject(card, card.launch, lambda: None, 0.5), 1)
    assert (card.launches, samples.seconds) == (60, [pytest.approx(0.5)])


def test_a_run_that_the_timer_cannot_tell_from_nothing_gets_no_time(measure):
    outcome = measure(QueueingCard(1), Numpy, name="batch")
    assert (outcome["status"], "timing" in outcome) == ("failed", False)


def test_no_peak_is_recorded_where_it_cannot_be_seen(measure):
    class Freeing(Launching):
        frees_while_running = True

    blind = QueueingCard(0.1)
    blind.sees_free_memory = False
    outcomes = measure(QueueingCard(0.1)), measure(QueueingCard(0.1), Freeing), measure(blind)
    assert [o["usage"]["peak_device_bytes"] is None for o in outcomes] == [False, True, True]


def test_a_wrong_answer_has_no_timing(measure):
    class Halved(Launching):
        def run(self):
            super().run()
            self.values /= 2

    outcome = measure(QueueingCard(0.01), Halved)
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

    outcome = measure(QueueingCard(0.01), Lazy, name)
    assert outcome["reason"].startswith("after the last sample, 1000 of 1000 numbers are unwritten")
    assert "timing" not in outcome


def test_a_cell_too_large_for_memory_is_skipped_before_it_allocates(measure):
    class Untouchable(Launching):
        def allocate(self):
            pytest.fail("allocated")

    outcome = measure(QueueingCard(0.01), Untouchable, n=10**14)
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
