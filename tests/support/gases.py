"""Problems that reach every path of dsmc's tuned kernels.

Run as a script, it solves them on the GPU, for compute-sanitizer to watch.
"""

import sys
from pathlib import Path

from kernelwatt.workloads.dsmc.problem import Dsmc
from support.backends import assert_ok, opened

GASES = [
    Dsmc(1, "f32", steps=2),
    Dsmc(20_001, "f32", steps=3),
    Dsmc(5001, "f32", steps=2, particles_per_cell=1),
    Dsmc(20_001, "f32", steps=2, gas="nitrogen", temperature=1e4),
    Dsmc(1490, "f32", steps=2, gas="nitrogen", temperature=1e4, particles_per_cell=1000),
]

if __name__ == "__main__":
    backend_class, device = opened("dsmc", "cuda_tuned", "f32", Path(sys.argv[1]))
    for gas in GASES:
        assert_ok(backend_class, gas, device)
