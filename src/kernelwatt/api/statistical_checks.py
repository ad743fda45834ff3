"""Statistical tests for Monte Carlo answers.

Each returns a list of faults, which is empty or holds one sentence that starts with `what`.
"""

import math

TAIL = 1e-7
"""A count fails if one as extreme has a probability below this."""
STANDARD_ERRORS = 5
"""A mean fails if it is more than this many standard errors from its expected value."""


def check_count(what: str, count: int, trials: int, p: float, rounding: float = 0) -> list[str]:
    """Test a count of successes, each of probability `p`, by its exact binomial tails.

    `p` may be off by `rounding` in either direction.
    """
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
    """Test the mean of `trials` independent values that have the standard deviation `deviation`.

    The mean may be off by five standard errors plus `rounding`. If the values have an exponential
    tail, pass its scale as `tail_scale`. A sum of a few such values is not normal: its five-sigma
    quantile lies (5² − 1) / 3 scales further out (Cornish-Fisher), and the test allows for that.
    """
    skew = (STANDARD_ERRORS**2 - 1) / 3 * tail_scale / trials
    allowed = STANDARD_ERRORS * deviation / math.sqrt(trials) + skew + rounding
    if abs(mean - expected) <= allowed:
        return []
    return [f"{what}: {mean:.7g}, expected {expected:.7g} ± {allowed:.2g}"]
