"""The rng check passes good random numbers, and catches each kind of bad generator."""

import numpy as np
import pytest

from kernelwatt.workloads.rng.problem import Rng

N = 2**20


def uniform(n=N, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).random(n, dtype)


def faults(values, precision="f32"):
    return "; ".join(Rng(len(values), precision).check(values).faults)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 33, 1000, 2**16 + 1, 2**16 + 33, 300_001])
@pytest.mark.parametrize(("precision", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_right_numbers_pass(n, precision, dtype):
    for seed in range(300 if n < 2000 else 5):
        assert faults(uniform(n, seed, dtype), precision) == ""


def test_the_answer_is_the_mean_and_variance_of_every_number():
    values = uniform(200_003, dtype=np.float64)
    expected = {"mean": values.mean(), "variance": values.var()}
    assert Rng(len(values), "f64").check(values).answer == pytest.approx(expected, rel=1e-12)


def test_both_ends_of_the_interval_are_allowed():
    values = uniform()
    values[[5, 9]] = 0, 1
    assert faults(values) == ""


def test_storing_at_the_thread_index_is_caught():
    values, threads = np.full(N, np.nan, np.float32), 55_296
    values[np.arange(N) % threads] = uniform()
    assert faults(values) == f"{N - threads} of {N} numbers are unwritten or outside [0, 1]"


@pytest.mark.parametrize("index", [0, 2**16 - 1, 2**16, N - 1])
@pytest.mark.parametrize("invalid", [np.nan, -0.1, 1.5, np.inf])
def test_a_single_invalid_number_is_caught(index, invalid):
    values = uniform()
    values[index] = invalid
    assert faults(values).startswith("1 of")


@pytest.mark.parametrize(
    "shared",
    [
        pytest.param(lambda: np.repeat(uniform(N // 256), 256), id="the threads of a block"),
        pytest.param(lambda: np.tile(uniform(N // 8).reshape(-1, 256), 8).ravel(), id="blocks"),
        pytest.param(lambda: np.tile(uniform(N // 2 + 7), 2), id="two batches"),
        pytest.param(lambda: np.append(uniform(), uniform()[12_345:13_000]), id="a short overlap"),
    ],
)
def test_a_shared_seed_is_caught(shared):
    assert "do threads share a stream?" in faults(shared())


def test_a_seed_shared_by_pairs_of_threads_is_caught():
    assert "serial correlation at lag 1:" in faults(np.repeat(uniform(N // 2), 2))


@pytest.mark.parametrize("lag", [1, 2, 3, 4, 32])
def test_mirrored_neighbours_are_caught(lag):
    values = uniform(N - N % (2 * lag)).reshape(-1, 2, lag)
    values[::20, 1] = 1 - values[::20, 0]
    assert f"serial correlation at lag {lag}:" in faults(values.ravel())


@pytest.mark.parametrize(("source", "copy"), [(a, b) for b in range(4) for a in range(b)])
def test_a_generators_word_stored_twice_is_caught(source, copy):
    values = uniform()
    values[copy::4] = values[source::4]
    assert "serial correlation" in faults(values)


def test_a_wrong_distribution_is_caught():
    assert "mean:" in faults(uniform() * np.float32(0.99))
    assert "variance:" in faults(uniform() * np.float32(0.98) + np.float32(0.01))
    assert "numbers below" in faults(np.zeros(N, np.float32))


@pytest.mark.parametrize("bits", [24, 32, 51])
def test_f64_with_too_few_random_bits_is_caught(bits):
    values = np.floor(uniform(dtype=np.float64) * 2.0**bits) / 2.0**bits
    assert "bits 37 to 52" in faults(values, "f64")


def test_the_wrong_type_or_length_is_caught():
    assert "not 1000 numbers in f64" in faults(uniform(1000), "f64")
    assert Rng(1001, "f32").check(uniform(1000)).faults
