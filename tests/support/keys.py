"""Edge-case keys that none of the distributions produce.

Run as a script, it gives them to a tuned kernel, for compute-sanitizer to watch.
"""

import sys
from pathlib import Path

import numpy as np

from kernelwatt.catalog.discovery import workloads
from support.backends import assert_ok, opened


def problem_with_keys(workload, keys):
    """Return a problem whose input is exactly `keys`."""
    problem = workloads()[workload].problem(len(keys), "u32")
    vars(problem)["keys"] = np.asarray(keys).astype(np.uint32)
    return problem


def edge_case_keys(n):
    """Return arrays of n keys, by a description of each."""
    generator = np.random.default_rng(n)
    uniform, other = generator.integers(2**32, size=(2, n))
    return {
        "uniform": uniform,
        "zeros": 0 * uniform,
        "largest": uniform | 2**32 - 1,
        "either side of 2^31": 2**31 - 2 + uniform % 4,
        "the highest bit alone": uniform & 2**31,
        "the lowest bit alone": uniform | 2**32 - 2,
        "20 bits": uniform % 2**20,
        "bits across digits": uniform & 0x0FF00FF0,
        "all magnitudes": uniform >> other % 32,
        "one common key": np.where(other % 10, 0xC0FFEE00, uniform),
        "tight clusters": uniform & 0xFE00003F,
        "clusters near the largest": ~(uniform & 0xFF80007F & other) % 2**32,
        "counting down": np.arange(n)[::-1],
    }


if __name__ == "__main__":
    backend_class, device = opened(sys.argv[1], "cuda_tuned", "u32", Path(sys.argv[2]))
    for n in (1, 4095, 70_001):
        for keys in edge_case_keys(n).values():
            assert_ok(backend_class, problem_with_keys(sys.argv[1], keys), device)
