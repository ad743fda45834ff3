"""Scenes for voxel: some with an exact answer, and some that reach every path of its kernels.

Run as a script, it solves the latter with the tuned kernel, for compute-sanitizer to watch.
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np

from kernelwatt.workloads.scattering._adding_doubling import solve
from kernelwatt.workloads.voxel.problem import Voxel
from support import inputs
from support.backends import assert_ok, opened


def own(n, precision, labels, media, **params):
    """Return a problem whose label k has the k-th of `media`, counted from 1."""
    rows = [",".join(map(repr, (label, *medium))) for label, medium in enumerate(media, start=1)]
    with tempfile.TemporaryDirectory() as name:
        volume = inputs.volume(Path(name), labels)
        table = inputs.media(Path(name), "\n".join(["label,mua,mus,g,n", *rows]))
    return Voxel(n, precision, volume=volume, media=table, **params)


def uniform(*shape):
    return np.ones(shape, int)


def wide_slab(n, precision, tau=2.0, albedo=0.9, g=0.75):
    """Return a pencil beam into a slab that is so wide that no light leaves by its sides."""
    medium = tau * (1 - albedo) / 2, tau * albedo / 2, g, 1
    return own(n, precision, uniform(41, 41, 2), [medium])


def absorbed_by_slab(problem):
    """Return the fraction that a `wide_slab` absorbs, by the adding-doubling method."""
    mua, mus, g, _ = problem.model.media[1]
    return solve(2 * (mua + mus), mus / (mua + mus), g, False)[0][2]


def absorbed_by_plate(tau, index, angle):
    """Return the fraction that a clear plate absorbs of a beam that bounces between its faces."""
    inside, outside = math.cos(angle), math.sqrt(1 - (index * math.sin(angle)) ** 2)
    s = (index * inside - outside) / (index * inside + outside)
    p = (inside - index * outside) / (inside + index * outside)
    passing = math.exp(-tau / inside)
    return (1 - passing) / (1 - passing * (s * s + p * p) / 2)


def plate(n, precision, tau=0.5, index=2.0, angle=0.45):
    """Return the scene of `absorbed_by_plate`."""
    beam = {"position": "1.5 1 0", "direction": f"{math.tan(angle)} 0 1"}
    media = [(tau / 2, 0, 0, index)]
    return own(n, precision, uniform(40, 2, 2), media, reflect=True, gate_ns=10, **beam)


_TISSUES = [(0.05, 1, 0.8, 1.4), (0.4, 2, -0.5, 1.0), (0, 0, 1, 1.9)]
_MIXED = np.random.default_rng(1).integers(1, 4, (5, 7, 6))
_LAYERS = np.broadcast_to(np.repeat([1, 3, 2], [3, 20, 2]), (38, 40, 25))
_HALVES = np.broadcast_to(np.repeat([1, 2], 3), (6, 6, 6))
_MANY = [(0.002 * k, 0.01 * k, k / 300, 1 + k / 500) for k in range(255)]
_REFLECTS = {"reflect": True, "gate_ns": 0.2}

ORDINARY = {
    "refraction": (_MIXED, _TISSUES, _REFLECTS),
    "no refraction": (_MIXED, _TISSUES, {"direction": "0.3 -0.2 1"}),
    "short gate": (_MIXED, _TISSUES, {"gate_ns": 0.015}),
    "thick layers": (_LAYERS, _TISSUES, _REFLECTS | {"voxel_mm": 0.2}),
    "from the far face": (_LAYERS, _TISSUES, {"position": "9 30 25", "direction": "0 0 -1"}),
    "tilted disk": (
        _MIXED,
        _TISSUES,
        {"source": "disk", "position": "2.5 3 3", "direction": "1 -1 -0.5", "radius": 2.0},
    ),
    "isotropic": (_MIXED, _TISSUES, _REFLECTS | {"source": "isotropic", "position": "1.2 5.5 2.5"}),
    "emission": (_MIXED, _TISSUES, _REFLECTS | {"source": "emission", "emitters": "1 3"}),
    "255 media": (np.arange(1, 256).reshape(3, 5, 17), _MANY, _REFLECTS),
    "one voxel": (uniform(1, 1, 1), [(0.3, 5, 0, 1.3)], _REFLECTS),
    "straight on or back": (_MIXED % 2 + 1, [(0.1, 1, 1, 1), (0.2, 0.5, -1, 1)], {}),
    "back and then sideways": (_HALVES, [(0.1, 0.3, 0, 1), (0.1, 1, -1, 1)], {}),
    "along voxels' edges": (
        _HALVES,
        [(0, 0, 1, 1), (3, 10, 0.8, 1.4)],
        _REFLECTS | {"voxel_mm": 0.1, "position": "1 3 0", "direction": "1 0 1"},
    ),
}
# These add the numerical extremes, which our own kernels must also get right.
VARIED = ORDINARY | {
    "back and forth along a face": (
        _HALVES,
        [(0.3, 0.1, 0, 1.37), (0, 1, -1, 0.1)],
        _REFLECTS | {"gate_ns": 0.03, "position": "2 6 5", "direction": "0 0 -1"},
    ),
    "hardly absorbs": (uniform(4, 4, 4), [(1e-9, 1, 0, 1)], {}),
    "opaque": (uniform(4, 4, 4), [(300, 1, 0, 1)], {}),
}


def varied(name, n, precision):
    labels, media, params = VARIED[name]
    return own(n, precision, labels, media, **params)


if __name__ == "__main__":
    backend_class, device = opened("voxel", "cuda_tuned", "f32", Path(sys.argv[1]))
    for name in VARIED:
        assert_ok(backend_class, varied(name, 5001, "f32"), device)
