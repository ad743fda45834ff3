"""A natural logarithm that LLVM can vectorise. It cannot vectorise a call to libm's."""

import math
from typing import Any

import numba
import numpy as np


def _log_for(real: Any, integer: Any, terms: int) -> Any:
    """Build the logarithm for the float type `real`, whose bits are viewed as `integer`.

    It uses ln(x) = e ln 2 + 2 atanh((m − 1) / (m + 1)), where x = m 2^e and √½ ≤ m < √2, with
    `terms` terms of the series for atanh.
    """
    mantissa_bits = int(np.finfo(real).nmant)
    root_half = int(real(math.sqrt(0.5)).view(integer))
    highest = real(2 / (2 * terms - 1))
    series = tuple(real(2 / (2 * k + 1)) for k in reversed(range(terms - 1)))

    @numba.njit(fastmath={"contract"}, error_model="numpy")
    def log(x: float) -> Any:
        bits = real(x).view(integer)
        exponent = integer(integer(bits - root_half) >> mantissa_bits)
        m = integer(bits - (exponent << mantissa_bits)).view(real)
        s = (m - real(1)) / (m + real(1))
        total = highest
        for coefficient in series:
            total = total * (s * s) + coefficient
        return real(exponent) * real(math.log(2)) + s * total

    return log


log_f32 = _log_for(np.float32, np.int32, terms=5)
log_f64 = _log_for(np.float64, np.int64, terms=10)
