"""Input files, text parameters and MPI ranks in a study."""

import json
from dataclasses import replace

import pytest
from support import inputs

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import params
from kernelwatt.config import loader, study
from kernelwatt.planning import identity, jobs
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.record_names import name_of
from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import CELL, ENERGY
from kernelwatt.runtimes.device import Device
from kernelwatt.workloads.life.problem import Life


@pytest.fixture
def cells(tmp_path):
    def of(experiment, kind=CELL):
        path = inputs.saved(tmp_path / "s.yaml", f"name: s\nexperiments: [{{{experiment}}}]")
        return [cell for cell in expand(study.load([loader.read(path)])) if cell.kind == kind]

    return of


def test_ranks_multiply_only_the_mpi_backends(cells):
    found = cells("workload: nbody, backends: [numpy, mpi], sizes: [2, 5], ranks: [1..4 x2, N]")
    assert [(c.backend.name, c.problem.n, c.ranks) for c in found] == [
        *[("numpy", 2, 1), ("mpi", 2, 1), ("mpi", 2, 2), ("mpi", 2, 4)],
        *[("numpy", 5, 1), ("mpi", 5, 1), ("mpi", 5, 2), ("mpi", 5, 4), ("mpi", 5, 5)],
    ]
    assert len({name_of(identity.blank_record(cell)) for cell in found}) == len(found)


def test_one_rank_for_each_body_is_skipped_if_the_machine_is_too_small(cells):
    [cell] = cells("workload: nbody, backends: mpi, sizes: 60000, ranks: n")
    assert cell.skip_reason


def test_ranks_take_the_gpus_of_one_model_in_turn(cells):
    [cell] = cells("workload: slab, backends: mpi_cuda, sizes: 9, ranks: 3")
    two = replace(cell, device=Device("gpu", "A GPU", uuid="a", other_uuids=("b",)))
    assert (two.rank_gpus, replace(two, axes=Axes()).rank_gpus) == (["a", "b"], ["a"])
    one = replace(two, device=replace(two.device, other_uuids=()))
    assert len({identity.blank_record(c)["environment_hash"] for c in (one, two)}) == 2


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [
        ("workload: life, sizes: 9, ranks: 2", "ranks: none of these backends uses MPI"),
        ("workload: slab, sizes: 9, ranks: 0", "'0' is not a number of ranks"),
        ("workload: slab, sizes: 9, ranks: 1e9", "'1e9' is not a number of ranks"),
        ("workload: life, sizes: 9, params: {steps: 0}", "nothing to time"),
        ("workload: life, sizes: 9, params: {rule: B3/S23V}", "params.rule: .*von Neumann"),
        ("workload: life, sizes: 9, params: {pattern: g.rl}", "there is no file 'g.rl'"),
        ("workload: life, sizes: 2, params: {pattern: g.rle}", "g.rle: .*larger than the grid"),
    ],
)
def test_a_mistake_gives_its_line_and_its_cause(cells, tmp_path, experiment, cause):
    inputs.saved(tmp_path / "g.rle", inputs.GLIDER)
    with pytest.raises(BadInput, match=f"s.yaml:2:.*{cause}"):
        cells(experiment)


def test_a_file_that_decides_n_gives_one_cell_with_its_energy_and_a_warning(
    cells, tmp_path, caplog
):
    inputs.saved(tmp_path / "b.csv", inputs.FIGURE_EIGHT)
    experiment = (
        "workload: nbody, backends: cuda, sizes: [71, 72], energy: 72, params: {bodies: b.csv}"
    )
    sizes = [cell.problem.n for kind in (CELL, ENERGY) for cell in cells(experiment, kind)]
    assert sizes == [3, 3]
    assert caplog.messages.count("n is 3, as the input says, and not 72") == 1


def test_a_file_that_changes_after_planning_fails_its_cell(cells, tmp_path):
    path = inputs.saved(tmp_path / "g.rle", inputs.GLIDER)
    [cell] = cells("workload: life, backends: numpy, sizes: 9, params: {pattern: g.rle}")
    job = json.loads(json.dumps(jobs.job_for(cell, tmp_path)))
    assert params.problem_of(Life, job["record"], job["inputs"]) == cell.problem
    inputs.saved(path, inputs.ACORN)
    with pytest.raises(RuntimeError, match="changed during the run"):
        params.problem_of(Life, job["record"], job["inputs"])
