"""The dsmc workload's parameters, and what the backends and the checks derive from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Array, MonteCarlo, choice_parameter, parameter
from kernelwatt.workloads.dsmc._chunks import map_chunks
from kernelwatt.workloads.dsmc._gases import GASES, Gas
from kernelwatt.workloads.dsmc._initial_state import fill_particles
from kernelwatt.workloads.dsmc._layout import LEVEL, MAX_PAIR_ENERGY, ROTATION, TALLIES, Model
from kernelwatt.workloads.dsmc._totals import Totals, totals

MAX_COLLISIONS_PER_STEP = 100


@dataclass(frozen=True)
class DsmcParameters(MonteCarlo):
    """The gas, its periodic box and its initial particles. `Dsmc` adds the work and the check."""

    gas: str = choice_parameter("gas", GASES)
    density: float = parameter(7.07043e22, 1, 1e28, "particles per cubic metre")
    temperature: float = parameter(273.15, 1, 1e5, "initial translational temperature, in kelvin")
    dt: float = parameter(7e-9, 1e-18, 1e6, "time step, in seconds")
    steps: int = parameter(20, 1, 10**6, "number of time steps")
    particles_per_cell: int = parameter(20, 1, 1000, "mean particles per cell, approximately")

    def __post_init__(self) -> None:
        if self.collisions_per_step > MAX_COLLISIONS_PER_STEP:
            raise BadInput(
                f"dt is {self.dt:g} s, in which a particle would collide"
                f" {self.collisions_per_step:.3g} times at this density and temperature. Lower dt:"
                f" the limit is {MAX_COLLISIONS_PER_STEP}, and the method is accurate below 1"
            )

    @property
    def species(self) -> Gas:
        return GASES[self.gas]

    @property
    def is_molecular(self) -> bool:
        return self.species.vibration_k > 0

    @property
    def quantum(self) -> float:
        """The energy of one vibrational level, in units of the starting kT."""
        return self.species.vibration_k / self.temperature

    @property
    def collisions_per_step(self) -> float:
        """The expected collisions per particle in one step, at the starting temperature."""
        return self.dt * self.species.collision_rate(self.density, self.temperature)

    @property
    def box(self) -> tuple[int, int, int]:
        """The number of cells along each axis. The box is as nearly a cube as possible."""
        wanted = max(self.n / self.particles_per_cell, 1)
        side = round(wanted ** (1 / 3))
        return side, side, max(round(wanted / side**2), 1)

    @property
    def cells(self) -> int:
        x, y, z = self.box
        return x * y * z

    @property
    def model(self) -> Model:
        """The parameters in the kernels' dimensionless units."""
        gas = self.species
        swept = self.dt * gas.swept_volume(MAX_PAIR_ENERGY * self.temperature)
        others_per_cell = max(self.n - 1, 1) / self.cells
        rotates, vibrates = 2 / gas.rotation_number, 2 / gas.vibration_number
        reals = *self.box, 1 - gas.omega, rotates, rotates + vibrates, self.quantum
        return Model(self.density * swept / others_per_cell, *map(self.dtype, reals))

    @property
    def columns(self) -> int:
        """How many numbers describe a particle: 6 for an atom, and 8 for a molecule."""
        return LEVEL + 1 if self.is_molecular else ROTATION

    @cached_property
    def start(self) -> Array:
        """The initial particles as an array of structures, with one row per particle."""
        particles = np.empty((self.n, self.columns), self.dtype)
        fill_particles(particles, self.box, self.species.starts_as_bkw, self.seed)
        return particles

    @cached_property
    def start_by_column(self) -> Array:
        """The initial particles as a structure of arrays: a contiguous transpose of `start`."""
        columns = np.empty(self.start.T.shape, self.dtype)
        map_chunks(lambda rows, k: np.copyto(columns[:, k : k + len(rows)], rows.T), self.start)
        return columns

    @cached_property
    def start_totals(self) -> Totals:
        return totals(self.start)

    @property
    def tally_bytes(self) -> int:
        return 8 * TALLIES * self.steps
