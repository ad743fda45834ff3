"""The gases that can be simulated, in the variable hard sphere (VHS) model."""

import math
from typing import NamedTuple

BOLTZMANN = 1.380649e-23
REFERENCE_K = 273.0


class Gas(NamedTuple):
    """The physical constants of one species."""

    mass_kg: float
    diameter_m: float
    """The molecular diameter at the temperature `REFERENCE_K`."""
    omega: float
    """The viscosity index ω: viscosity grows as the temperature to this power."""
    vibration_k: float = 0
    """The characteristic vibrational temperature. It is 0 for atoms, which have no internal energy.
    """
    rotation_number: float = math.inf
    """The rotational collision number: a molecule's collisions per exchange of rotational energy.
    """
    vibration_number: float = math.inf
    """The vibrational collision number, defined in the same way."""
    starts_as_bkw: bool = False
    """Whether velocities start in the Bobylev-Krook-Wu (BKW) distribution, not in a Maxwellian."""

    def collision_rate(self, density: float, temperature: float) -> float:
        """Return one particle's collisions per second in equilibrium.

        The kernels do not use this formula, so the check can compare their collision counts with
        it.
        """
        speed = math.sqrt(math.pi * BOLTZMANN * REFERENCE_K / self.mass_kg)
        softening = math.pow(temperature / REFERENCE_K, 1 - self.omega)
        return 4 * self.diameter_m**2 * density * speed * softening

    def swept_volume(self, energy_k: float) -> float:
        """Return a pair's collision cross-section × its relative speed, in m³/s.

        `energy_k` is the energy of the pair's relative motion in kelvin, that is, divided by
        Boltzmann's constant.
        """
        speed = math.sqrt(4 * BOLTZMANN * energy_k / self.mass_kg)
        softening = math.pow(REFERENCE_K / energy_k, self.omega - 0.5)
        return math.pi * self.diameter_m**2 * softening / math.gamma(2.5 - self.omega) * speed


GASES = {
    "argon": Gas(6.63e-26, 4.17e-10, 0.81),
    "maxwell": Gas(6.63e-26, 4.17e-10, 1.0, starts_as_bkw=True),
    "nitrogen": Gas(4.65e-26, 4.17e-10, 0.74, 3371.0, rotation_number=5, vibration_number=50),
}
