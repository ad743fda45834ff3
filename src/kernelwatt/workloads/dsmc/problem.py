"""The DSMC workload: a gas in a periodic box, and the numbers that its kernels need."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Array, Demand, MonteCarlo, Verdict, choice_parameter, parameter
from kernelwatt.workloads.dsmc._checks import judge
from kernelwatt.workloads.dsmc._chunks import by_chunk
from kernelwatt.workloads.dsmc._gases import GASES, Gas
from kernelwatt.workloads.dsmc._layout import LEVEL, ROTATION, TALLIES, TOP_ENERGY, Model
from kernelwatt.workloads.dsmc._start import fill
from kernelwatt.workloads.dsmc._totals import Totals, totals

MOST_COLLISIONS_A_STEP = 100


@dataclass(frozen=True)
class Dsmc(MonteCarlo):
    """Move n particles of a rarefied gas, index them by cell, and collide pairs in each cell."""

    unit = "particle-step"

    gas: str = choice_parameter("gas", GASES)
    density: float = parameter(7.07043e22, 1, 1e28, "particles in a cubic metre")
    temperature: float = parameter(273.15, 1, 1e5, "of the motion at the start, in kelvin")
    dt: float = parameter(7e-9, 1e-18, 1e6, "length of a step, in seconds")
    steps: int = parameter(20, 1, 10**6, "steps")
    particles_per_cell: int = parameter(20, 1, 1000, "mean, as nearly as whole cells allow")

    def __post_init__(self) -> None:
        if self.collisions_a_step > MOST_COLLISIONS_A_STEP:
            raise BadInput(
                f"dt is {self.dt:g} s, in which a particle would collide"
                f" {self.collisions_a_step:.3g} times at this density and temperature. The most is"
                f" {MOST_COLLISIONS_A_STEP}, and the method is accurate below 1"
            )

    @property
    def species(self) -> Gas:
        return GASES[self.gas]

    @property
    def is_molecular(self) -> bool:
        return self.species.vibration_k > 0

    @property
    def quantum(self) -> float:
        return self.species.vibration_k / self.temperature

    @property
    def collisions_a_step(self) -> float:
        return self.dt * self.species.collision_rate(self.density, self.temperature)

    @property
    def box(self) -> tuple[int, int, int]:
        """In cells, and nearly a cube."""
        wanted = max(self.n / self.particles_per_cell, 1)
        side = round(wanted ** (1 / 3))
        return side, side, max(round(wanted / side**2), 1)

    @property
    def cells(self) -> int:
        x, y, z = self.box
        return x * y * z

    @property
    def model(self) -> Model:
        gas = self.species
        swept = self.dt * gas.swept_volume(TOP_ENERGY * self.temperature)
        others_a_cell = max(self.n - 1, 1) / self.cells
        rotates, vibrates = 2 / gas.rotation_number, 2 / gas.vibration_number
        reals = *self.box, 1 - gas.omega, rotates, rotates + vibrates, self.quantum
        return Model(self.density * swept / others_a_cell, *map(self.dtype, reals))

    @property
    def columns(self) -> int:
        return LEVEL + 1 if self.is_molecular else ROTATION

    @cached_property
    def start(self) -> Array:
        particles = np.empty((self.n, self.columns), self.dtype)
        fill(particles, self.box, self.species.starts_as_bkw, self.seed)
        return particles

    @cached_property
    def start_by_column(self) -> Array:
        columns = np.empty(self.start.T.shape, self.dtype)
        by_chunk(lambda rows, k: np.copyto(columns[:, k : k + len(rows)], rows.T), self.start)
        return columns

    @cached_property
    def start_totals(self) -> Totals:
        return totals(self.start)

    @property
    def work(self) -> int:
        return self.n * self.steps

    @property
    def output_bytes(self) -> int:
        return self.n * self.columns * self.real_bytes

    @property
    def tally_bytes(self) -> int:
        return 8 * TALLIES * self.steps

    @property
    def demand(self) -> Demand:
        moved = self.output_bytes * self.steps
        return Demand(read_bytes=moved, written_bytes=moved)

    def miniature(self) -> Self:
        return replace(super().miniature(), steps=1)

    def check(self, result: Any) -> Verdict:
        return judge(self, result)
