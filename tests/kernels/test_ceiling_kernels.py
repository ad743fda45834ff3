"""The kernels that measure the CPU's ceilings."""

import numpy as np
import pytest

from kernelwatt.workloads.ceilings.fma import host_chains
from kernelwatt.workloads.ceilings.fma.problem import STEPS, Fma
from kernelwatt.workloads.ceilings.write import host_stream
from kernelwatt.workloads.ceilings.write.problem import WORD


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_the_fma_kernel_takes_every_step_and_its_check_can_fail(precision):
    problem = Fma(768, precision)
    counts, one = np.full(769, np.nan, problem.dtype), problem.dtype(1)
    host_chains.count(counts[:-1], one, one)
    assert (problem.check(counts[:-1]).faults, np.isnan(counts[-1])) == ([], True)
    assert problem.check(counts).faults
    host_chains.count(counts[:-1], one, 2 * one)
    assert set(counts[:-1]) == {2 * STEPS}
    assert problem.check(counts[:-1]).faults


@pytest.mark.parametrize("count", [0, 3, 16, 99])
def test_streaming_stores_write_every_word_and_no_other_however_they_are_aligned(count):
    for start in range(1, 18):
        words = np.zeros(128, np.uint32)
        host_stream.stream(words[start : start + count])
        assert list(np.flatnonzero(words == WORD)) == list(range(start, start + count))
