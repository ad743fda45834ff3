"""Names the tables that repeat those of the transport paper, which covers rng and slab."""

_PAPER = (
    "Askar et al., Exploring Numba and CuPy for GPU-Accelerated Monte Carlo Radiation Transport"
)
COUNTERPARTS = {
    ("energy", "f32", 10**9): ("Table 2", _PAPER),
    ("power", "f32", 10**9): ("Table 3", _PAPER),
}
