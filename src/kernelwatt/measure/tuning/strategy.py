"""Choose the variants that a search tries next.

The choice depends only on the trials so far, so a search that was killed goes on where it stopped.
"""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from kernelwatt.api.problem import Array
from kernelwatt.records.search import Trial, Variant

BATCH = 4
"""How many variants are chosen at a time, so that they can be compiled in parallel."""
RANDOM_SHARE = 0.25
"""The share of its budget that a search spends on random variants, before Optuna takes over."""


class Strategy:
    """Chooses among the allowed `variants`, of which the first is always tried.

    Args:
        variants: The variants that the restrictions allow.
        budget: The most variants to try. If there are no more than this, all are tried.
        seed: The seed of the random choices.
    """

    def __init__(self, variants: list[Variant], budget: int, seed: int = 0) -> None:
        self.variants, self.count, self._seed = variants, min(budget, len(variants)), seed
        self._values = {name: _ordered({v[name]: None for v in variants}) for name in variants[0]}
        self._indices = {self._point(variant): index for index, variant in enumerate(variants)}
        self._points = np.array(list(self._indices))

    def _point(self, variant: Variant) -> tuple[int, ...]:
        """Return the position of each of a variant's values among that tunable's."""
        return tuple(positions[variant[name]] for name, positions in self._values.items())

    def batches(self, trials: list[Trial]) -> Iterator[list[Variant]]:
        """Yield the variants to try next. The caller adds their results to `trials` meanwhile."""
        while (left := self.count - len(trials)) > 0:
            is_untried = np.ones(len(self.variants), bool)
            is_untried[[self._indices[self._point(own["tunables"])] for own in trials]] = False
            yield [self.variants[index] for index in self._next(trials, is_untried)[:left]]

    def _next(self, trials: list[Trial], is_untried: Array) -> list[int]:
        if self.count == len(self.variants):
            return list(np.flatnonzero(is_untried))
        random = np.random.default_rng(self._seed)
        order = np.array([0, *(1 + random.permutation(len(self.variants) - 1))])
        untried = order[is_untried[order]]
        lacking = math.ceil(RANDOM_SHARE * self.count) - len(trials)
        if lacking > 0 or not any("kernel_s" in trial for trial in trials):
            return list(untried[: max(lacking, BATCH)])
        chosen = []
        for point in self._suggestions(trials):  # Optuna knows nothing of restrictions or repeats
            nearest = abs(self._points[untried] - point).sum(axis=1).argmin()
            chosen.append(untried[nearest])
            if not len(untried := np.delete(untried, nearest)):
                break
        return chosen

    def _suggestions(self, trials: list[Trial]) -> list[list[int]]:
        """Return the points that Optuna's tree-structured Parzen estimator would try next."""
        import optuna  # slow to import, and a search of a small space does without it

        axes = {
            name: optuna.distributions.IntDistribution(0, len(own) - 1)
            for name, own in self._values.items()
        }
        slowest_s = max(trial.get("kernel_s", 0) for trial in trials)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore"):
                seed = self._seed * 10**6 + len(trials)
                sampler = optuna.samplers.TPESampler(
                    n_startup_trials=0, multivariate=True, constant_liar=True, seed=seed
                )
                study = optuna.create_study(sampler=sampler)
                for trial in trials:
                    params = dict(zip(axes, self._point(trial["tunables"]), strict=True))
                    seconds = trial.get("kernel_s", 2 * slowest_s)
                    told = optuna.create_trial(params=params, distributions=axes, value=seconds)  # type: ignore[arg-type]
                    study.add_trial(told)
                asked = [study.ask(axes).params for _ in range(BATCH)]  # type: ignore[arg-type]
        finally:
            optuna.logging.set_verbosity(verbosity)
        return [[params[name] for name in axes] for params in asked]


def _ordered(values: dict[object, None]) -> dict[object, int]:
    """Number a tunable's values: in ascending order if they are numbers, and else as listed."""
    are_numbers = all(isinstance(value, int | float) for value in values)
    ordered = sorted(values) if are_numbers else values  # type: ignore[type-var]
    return {value: position for position, value in enumerate(ordered)}
