"""The search strategy, on landscapes that were recorded on GPUs."""

import csv
from itertools import chain

import pytest
from support.paths import TESTS

from kernelwatt.measure.tuning.strategy import Strategy

LANDSCAPES = sorted((TESTS / "recorded").glob("landscape-*.csv"))


def read(path):
    """Return the variants, and a function that gives the trial of one."""
    with path.open() as file:
        rows = list(csv.DictReader(file))
    times = [row.pop("kernel_us") for row in rows]
    variants = [{name: int(text) for name, text in row.items()} for row in rows]

    def trial(variant):
        time = times[variants.index(variant)]
        result = {"status": "ok", "kernel_s": float(time)} if time else {"status": "failed"}
        return {"tunables": variant, **result}

    return variants, trial


def searched(variants, trial, budget, seed=0, trials=()):
    trials = list(trials)
    for variant in chain.from_iterable(Strategy(variants, budget, seed).batches(trials)):
        trials.append(trial(variant))
    return trials


def best(trials):
    return min(own["kernel_s"] for own in trials if "kernel_s" in own)


@pytest.mark.parametrize("path", LANDSCAPES, ids=lambda path: path.stem)
def test_a_fifth_of_the_space_gets_within_2_percent_for_9_seeds_in_10(path):
    variants, trial = read(path)
    target, budget = 1.02 * best(map(trial, variants)), len(variants) // 5
    runs = [searched(variants, trial, budget, seed) for seed in range(10)]
    assert sum(best(trials) <= target for trials in runs) >= 9
    assert {len({str(own["tunables"]) for own in trials}) for trials in runs} == {budget}


def test_there_are_landscapes():
    assert len(LANDSCAPES) == 2


def test_a_small_space_is_tried_whole_and_in_one_batch():
    variants = [{"tile": tile, "mode": mode} for tile in (4, 2) for mode in ("a", True)]
    assert next(Strategy(variants, 4).batches([])) == variants


@pytest.mark.parametrize("done", [1, 12, 17, 29])
def test_a_search_goes_on_from_any_trial_and_starts_with_the_default(done):
    variants, trial = read(LANDSCAPES[0])
    first = searched(variants, trial, 30)[:done]
    trials = searched(variants, trial, 30, trials=first)
    assert len({str(own["tunables"]) for own in trials}) == len(trials) == 30
    assert trials[0]["tunables"] == variants[0]


def test_a_search_in_which_nearly_all_variants_fail_uses_its_whole_budget():
    variants = [{"k": k} for k in range(50)]

    def trial(variant):
        result = {"status": "failed"} if variant["k"] else {"status": "ok", "kernel_s": 1.0}
        return {"tunables": variant, **result}

    for order in (variants, variants[1:]):
        assert len({own["tunables"]["k"] for own in searched(order, trial, 48)}) == 48
