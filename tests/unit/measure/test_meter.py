"""Reading a card's meter, on traces that an H100 gave."""

from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from support import needs
from support.nvml import UUID, Replay

from kernelwatt.measure.power.loops import summarise_loop
from kernelwatt.measure.power.meter import Meter, NoMeter

TRACES = ("steady", "power-capped")
LOAD_STARTS_S = 1.0


@pytest.fixture
def card(request, monkeypatch):
    return Replay(getattr(request, "param", "steady"), monkeypatch)


def watcher_of(card, uuid=UUID):
    from kernelwatt.measure.power.watcher import Watcher
    from kernelwatt.runtimes.cuda.nvml import Monitor

    return Watcher(Monitor(uuid), card.now, card.sleep)


def steps(card):
    """Each value of the counter by the time of its step, from a line through all of the trace."""
    seen = [(b[1] / 1e6, b[2] / 1e3) for a, b in pairwise(card.reads) if a[2] != b[2]]
    first_s = np.percentile([time - 0.1 * k for k, (time, _) in enumerate(seen)], 25)
    return {round(first_s + 0.1 * k, 6): joules for k, (_, joules) in enumerate(seen)}


def joules_a_run(card, start_s=2, end_s=7.5):
    times, joules = zip(
        *((t, j) for t, j in steps(card).items() if start_s < t < end_s), strict=True
    )
    first, last = np.interp([times[0], times[-1]], *zip(*card.progress, strict=True))
    return (joules[-1] - joules[0]) / (last - first)


def metered(card, delay_s=0.0):
    card.time = 0
    watcher = watcher_of(card)
    source, idle_w = watcher.idle()
    card.time = LOAD_STARTS_S + delay_s
    window = watcher.window(3.0)
    return source, idle_w, window, summarise_loop(window, card.progress, 1, idle_w)


@pytest.mark.parametrize("card", TRACES, indirect=True)
def test_a_window_starts_and_ends_on_a_step_wherever_it_falls(card):
    known = steps(card)
    for delay_s in np.arange(0, 2, 0.037):
        source, idle_w, window, loop = metered(card, delay_s)
        start, end = (min(known, key=lambda t: abs(t - window[k])) for k in ("start_s", "end_s"))
        assert window["joules"] == pytest.approx(known[end] - known[start])
        assert abs(loop["window_s"] - (end - start)) <= window["error_s"] < 0.03
        assert (source, idle_w) == ("counter", pytest.approx(123.5, rel=0.02))
        assert loop["joules_per_unit"] == pytest.approx(joules_a_run(card), rel=0.012)
        assert 0.0005 < loop["uncertainty_j"] / loop["joules_per_unit"] < 0.03


def test_the_counter_is_left_alone_but_for_a_few_reads_before_a_window(card):
    _, _, window, _ = metered(card)
    assert not [t for t in card.counter_reads if window["start_s"] + 0.01 < t < window["end_s"]]
    assert sum(LOAD_STARTS_S < t < window["start_s"] + 0.01 for t in card.counter_reads) < 12


@pytest.mark.parametrize("card", ["power-capped"], indirect=True)
def test_the_cards_state_is_kept(card):
    card.processes = 2
    loop = metered(card)[3]
    assert loop["power_w"] == pytest.approx(700, rel=0.01)
    assert loop["utilisation"] == pytest.approx(0.99, abs=0.01)
    assert (loop["throttle_reasons"], loop["other_processes"]) == (["power cap"], 1)
    assert (loop["memory_clock_mhz"], 48 <= loop["temperature_c"] <= 53) == (None, True)
    assert 1700 < loop["sm_clock_mhz"] < 1980


@pytest.mark.parametrize("card", TRACES, indirect=True)
@pytest.mark.parametrize("counter", ["unsupported", "always zero"])
def test_without_a_counter_the_power_is_sampled(card, counter):
    card.answer("TotalEnergyConsumption", lambda _: card.fail(3) if counter == "unsupported" else 0)
    source, _, _, loop = metered(card)
    assert source == "sampled power"
    assert loop["joules_per_unit"] == pytest.approx(joules_a_run(card), rel=0.015)


def test_polling_takes_the_mean_of_its_polls(card):
    card.time = 2.5
    window = watcher_of(card).polled(5, 1)
    assert (len(window["states"]), window["end_s"]) == (5, pytest.approx(7.5))
    loop = summarise_loop(window, card.progress, 1, 120)
    assert loop["joules_per_unit"] == pytest.approx(joules_a_run(card), rel=0.01)


@pytest.mark.parametrize(
    ("uuid", "power", "reason"),
    [
        (UUID, lambda card: card.fail(3), "power: the card does not support it"),
        (UUID, lambda card: card.fail(4), "power: this user is not permitted"),
        (UUID, lambda card: card.fail(999), "error 999"),
        (UUID, lambda card: 0, "it reads 0 W"),
        ("GPU-another", lambda card: 5000, "no card of this UUID"),
    ],
)
def test_no_meter_is_a_reason_and_never_zero_joules(card, uuid, power, reason):
    from kernelwatt.runtimes.base import NoReading

    card.answer("TotalEnergyConsumption", lambda _: card.fail(3))
    card.answer("PowerUsage", lambda _: power(card))
    with pytest.raises(NoReading, match=reason):
        watcher_of(card, uuid).idle()


def test_a_counter_that_is_reset_or_lost_gives_no_figure(card):
    from kernelwatt.measure.power.counter import CounterError
    from kernelwatt.runtimes.base import NoReading

    card.reads = [(*read[:2], read[2] - (read[0] > 3) * 3_000_000) for read in card.reads]
    with pytest.raises(CounterError, match="backwards"):
        metered(card)
    card.time = 0
    watcher = watcher_of(card)
    watcher.idle()
    card.answer("TotalEnergyConsumption", lambda _: card.fail(15))
    with pytest.raises(NoReading, match="fallen off the bus"):
        watcher.window(3)


def test_the_meters_process_passes_nvmls_trouble_on(monkeypatch):
    from kernelwatt.shipped import PACKAGE

    needs.modules("pynvml")
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent), prepend=":")
    with closing(Meter("GPU-00000000-0000-0000-0000-000000000000")) as meter:
        meter.ask("idle")
        with pytest.raises(NoMeter, match=r"is missing|not loaded|no card of this UUID"):
            meter.answer()
