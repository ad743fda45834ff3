"""The default initial bodies: a Plummer sphere in equilibrium, of mass 1 and energy near −1/4."""

import numpy as np

from kernelwatt.api.problem import Array

SCALE = 3 * np.pi / 16
ENCLOSED = 0.999
"""The fraction of the model's mass that is sampled. The rest lies arbitrarily far out."""


def plummer_sphere(n: int, seed: int) -> Array:
    """Return n random bodies in f64, with the rows x, y, z, mass, vx, vy and vz."""
    generator = np.random.default_rng(seed)

    def directions() -> Array:
        vectors = generator.normal(size=(3, n))
        return vectors / np.linalg.norm(vectors, axis=0)

    masses = generator.uniform(0.5, 1.5, n)
    radii = SCALE / np.sqrt((ENCLOSED * (1 - generator.random(n))) ** (-2 / 3) - 1)
    escape_squared = 2 / np.hypot(radii, SCALE)
    speeds = np.sqrt(generator.beta(3 / 2, 9 / 2, n) * escape_squared)
    return np.vstack([radii * directions(), masses / masses.sum(), speeds * directions()])
