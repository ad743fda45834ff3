"""Statistical tests for Monte Carlo answers. Each returns its faults: none, or one sentence."""

import math

TAIL = 1e-7
STANDARD_ERRORS = 5


def check_count(what: str, count: int, trials: int, p: float, rounding: float = 0) -> list[str]:
    """Test a binomial count by its exact tails, letting `p` be off by `rounding`."""
    from scipy.special import betainc, betaincc  # slow to import, and planning never checks

    high, low = min(p + rounding, 1), max(p - rounding, 0)
    this_many_or_more = betainc(count, trials - count + 1, high) if count > 0 else 1
    this_many_or_fewer = betaincc(count + 1, trials - count, low) if count < trials else 1
    if this_many_or_more >= TAIL and this_many_or_fewer >= TAIL:
        return []
    return [f"{what}: {count} of {trials}, expected about {p * trials:.6g}"]


def check_mean(
    what: str,
    mean: float,
    expected: float,
    deviation: float,
    trials: int,
    rounding: float = 0,
    tail_scale: float = 0,
) -> list[str]:
    """Test a mean of independent values that each have the standard deviation `deviation`.

    A sum of a few values with an exponential tail of scale `tail_scale` is not normal: its
    five-sigma quantile lies (5² − 1) / 3 scales further out (Cornish-Fisher), which is allowed for.
    """
    skew = (STANDARD_ERRORS**2 - 1) / 3 * tail_scale / trials
    allowed = STANDARD_ERRORS * deviation / math.sqrt(trials) + skew + rounding
    if abs(mean - expected) <= allowed:
        return []
    return [f"{what}: {mean:.7g}, expected {expected:.7g} ± {allowed:.2g}"]
