"""`kernelwatt solve --save` writes a checked answer's array, and never harms a file otherwise."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import inputs

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.api.problem import Verdict
from kernelwatt.cli import solve
from kernelwatt.config.study import workloads_with
from kernelwatt.measure import timing
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.workloads.voxel import _checks
from kernelwatt.workloads.voxel._tally import Tally

SCENE = "volume=volume.npy", "media=media.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs.volume(tmp_path, np.ones((2, 3, 4), order="F"))
    inputs.media(tmp_path, "label,mua,mus,g,n\n1,0.5,0,0,1")


def solved(save, workload="voxel", settings=SCENE):
    cell = solve.cell_from(workload, "numba_cpu", "100", "f64", settings, 1, workloads_with(None))
    return solve.solve_cell(cell, True, Path(save))


def files():
    return {path.name: path.read_bytes() for path in Path().glob("*.*")}


def test_the_saved_map_has_the_volumes_axes_and_sums_to_the_absorbed_fraction(capfd, monkeypatch):
    deposits = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4) / 10)

    class Planted(Backend):
        outputs = ()

        def run(self):
            pass

        def download(self):
            return Tally(deposits, 27.6, 72.4, 0)

    def run(cell, save):
        return timing.solve(Planted, cell.problem, HostRuntime(), str(save))

    monkeypatch.setattr(solve, "_run", run)
    monkeypatch.setattr(_checks, "verdict", lambda *_: Verdict({"absorbed": 0.276}, []))
    Path("map.npy").write_text("old")
    assert solved("map.npy") == 0
    assert json.loads(capfd.readouterr().out) == {"status": "ok", "answer": {"absorbed": 0.276}}
    assert np.array_equal(np.load("map.npy"), deposits / 100)
    assert set(files()) == {"map.npy", "media.csv", "volume.npy"}


@pytest.mark.parametrize("status", ["wrong", "failed", "skipped"])
def test_a_file_is_left_alone_unless_the_cell_is_ok(monkeypatch, status):
    def run(cell, save):
        save.write_text("new")
        return {"status": status, "reason": "planted"}

    monkeypatch.setattr(solve, "_run", run)
    Path("map.npy").write_text("old")
    before = files()
    assert (solved("map.npy"), files()) == (1, before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("map.npy", "slab", ()), "slab has no array to save"),
        (("missing/map.npy",), "there is no folder"),
        ((".",), "is a folder"),
        (("map.mat",), "must end in .npy"),
        (("link.npy",), "is the input volume"),
        (("m" * 300 + ".npy",), "cannot write"),
    ],
)
def test_a_bad_destination_is_refused_before_the_run(monkeypatch, arguments, cause):
    monkeypatch.delattr(solve, "_run")
    Path("link.npy").symlink_to("volume.npy")
    before = files()
    with pytest.raises(BadInput, match=cause):
        solved(*arguments)
    assert files() == before
