"""The audit of functions. Each case makes a new function, which needs `x` in f64."""

import functools
import re
import time

import numpy as np
import pytest

N = 4000
CACHE = {}


def work(x):
    time.sleep(0.002)
    return np.sin(x)


def in_a_closure():
    cache = {}

    def f(x):
        if (key := x.tobytes()) not in cache:
            cache[key] = work(x)
        return cache[key].copy()

    return f


def in_a_global():
    return lambda x: CACHE[x[0]] if x[0] in CACHE else CACHE.setdefault(x[0], work(x))


def in_functools_cache():
    cached = functools.lru_cache(4)(lambda data: work(np.frombuffer(data)))
    return lambda x: cached(x.tobytes())


def in_an_attribute():
    class Model:
        first = None

        def __call__(self, x):
            if x[0] != self.first:
                self.first, self.result = x[0], work(x)
            return self.result

    return Model()


def as_bytes():
    cached = functools.cache(lambda data: work(np.frombuffer(data)).tobytes())
    return lambda x: np.frombuffer(cached(x.tobytes()))


def by_identity():
    cache = {}
    return lambda x: cache[id(x)] if id(x) in cache else cache.setdefault(id(x), work(x))


def in_part_by_identity():
    last = [None]

    def f(x):
        if x is not last[0]:
            last[0] = x
            work(x)
        return np.sin(x)

    return f


def stale_buffer():
    out = np.zeros(N)
    return lambda x: out if out.any() else np.sin(x, out=out)


def lazy():
    class Later:
        def __init__(self, x):
            self.x = x

        def __array__(self, dtype=None, copy=None):
            return np.sin(self.x)

    return Later


def unwritten_half():
    calls = []

    def f(x):
        out = np.empty_like(x)
        written = N // 2 if calls[1:] else N
        calls.append(np.sin(x[:written], out=out[:written]).size)
        return out

    return f


def into_a_buffer():
    out = np.empty(N)
    return lambda x: np.sin(x, out=out)


def with_lazy_scratch():
    scratch = functools.cache(np.empty)
    return lambda x: np.sin(x, out=scratch(len(x))).copy()


def compiled_on_first_call():
    compile_for = functools.cache(lambda shape: time.sleep(0.02) or np.sin)
    return lambda x: compile_for(x.shape)(x)


def keeping_a_history():
    history = []
    return lambda x: history.append(np.sin(x)) or history[-1]


CASES = {
    in_a_closure: r"wrong: it takes its answer from cache\[",
    in_a_global: r"wrong: it takes its answer from CACHE\[",
    in_functools_cache: "wrong: it takes its answer from the cache of cached",
    in_an_attribute: r"wrong: it takes its answer from .*\.result",
    as_bytes: "is unranked: it takes .* on an input that it has not seen",
    by_identity: "wrong: ",
    in_part_by_identity: "is unranked: it takes .* for its first run.*keep no results$",
    stale_buffer: "wrong: it returns its earlier answer",
    lazy: "is unranked: it returns a Later",
    unwritten_half: "wrong: .* is nan",
    **dict.fromkeys(
        [into_a_buffer, with_lazy_scratch, compiled_on_first_call, keeping_a_history], "^ok: $"
    ),
}


def test_an_array_that_the_reference_has_filled_does_not_hide_a_partly_written_answer(bench):
    out = np.zeros(N)

    def writing(end):
        return lambda x: np.sin(x[1:end], out=out[1:end]).base

    assert audited(bench, writing(N), reference=writing(N)) == "ok: "
    assert "returns the same array every time" in audited(bench, writing(9), reference=writing(N))


def audited(bench, function, inputs=lambda n, rng: rng.random(n), reference=np.sin, **keys):
    [row] = bench({"f": function}, inputs, reference=reference, **{"sizes": N} | keys).itertuples()
    return f"{row.status}: {row.reason}{row.warnings if row.status == 'ok' else ''}"


@pytest.mark.parametrize("case", CASES)
def test_each_mistaken_function_is_caught_and_each_honest_one_ranked(bench, caplog, case):
    assert re.search(CASES[case], audited(bench, case()))
    assert caplog.text == ""


def test_a_cache_that_an_earlier_call_filled_is_caught_too(bench):
    function = in_a_closure()
    found = [audited(bench, function, reference=reference) for reference in (np.sin, None)]
    assert all(text.startswith("wrong: it takes its answer from") for text in found)


def test_a_cached_function_of_the_size_alone_is_caught(bench):
    cached = functools.cache(lambda n: time.sleep(n * 1e-6) or n * n)
    for function in (cached, lambda n: cached(n)):
        found = audited(bench, function, lambda n: n, lambda n: n * n)
        assert re.search("functools cache|on an input that it has not seen", found)


def test_compiling_for_a_function_of_the_size_alone_is_no_fault(bench, caplog):
    compile_for = functools.cache(lambda n: time.sleep(0.005) or np.arange)
    found = audited(bench, lambda n: compile_for(n)(n), lambda n: n, np.arange)
    assert (found, caplog.text) == ("ok: ", "")


def test_a_lower_precision_is_caught_despite_a_loose_tolerance(bench):
    found = audited(bench, lambda x: np.sin(x.astype("f4")).astype("f8"), rtol=1e-4)
    assert "only the digits of f32" in found


def test_the_audits_scaled_inputs_keep_their_type(bench):
    seen = set()

    def function(x):
        seen.add((x.dtype.name, float(x[0])))
        return x + x

    bench(function, lambda n, dtype: np.ones(n, dtype), precisions="bf16")
    assert len(seen) > 1
    assert {name for name, _ in seen} == {"bfloat16"}


def test_the_audit_never_alters_the_users_arrays(bench):
    x = np.linspace(1, 2, N)
    expected, were_intact, views = np.sin(x), [], {}

    def function(values):
        were_intact.append(np.array_equal(expected, np.sin(x)))
        return views.setdefault(0, expected[:]) if values[0] == 1 else np.sin(values)

    audited(bench, function, lambda: x)
    assert all(were_intact)
    assert np.array_equal(expected, np.sin(x))
