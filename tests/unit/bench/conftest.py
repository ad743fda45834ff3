import pytest

import kernelwatt as kw
from kernelwatt.measure import sampling


@pytest.fixture
def bench(monkeypatch):
    """`kw.bench` on one random array, with hardly any warm-up or sampling."""
    monkeypatch.setattr(sampling, "WARM_UP_S", 0.001)

    def quick(functions, inputs=lambda n, dtype, rng: (rng.random(n).astype(dtype),), **keys):
        return kw.bench(functions, inputs, **{"sizes": 2000, "budget_s": 0.003} | keys)

    return quick
