"""Programs that an MPI launcher starts."""

import shutil
import sys
from pathlib import Path

import pytest
from support import needs, processes
from support.program_jobs import RIGHT, job, measured

from kernelwatt.measure.programs import ranks


def launcher(tmp_path, version=""):
    body = f'[ "$1" = --version ] && echo {version} && exit\n'
    processes.script(tmp_path, body + 'for r in 0 1; do MPI_LOCALRANKID=$r "$@"; done')
    return [str(tmp_path / "my launcher")]


def test_separate_runs_of_one_rank_are_refused(tmp_path):
    made = measured(job(tmp_path, RIGHT, launcher=launcher(tmp_path), ranks=2))
    assert made["status"] == "failed"
    assert "as 2 separate runs would" in made["reason"]


@pytest.mark.parametrize(("version", "status"), [("Open MPI", "failed"), ("HYDRA", "ok")])
def test_the_launcher_must_be_of_the_linked_mpi(tmp_path, monkeypatch, version, status):
    real = ranks.output_of
    linked = "libmpi.so.12 => /lib/libmpi.so.12"
    monkeypatch.setattr(ranks, "output_of", lambda *w: linked if w[0] == "ldd" else real(*w))
    made = measured(job(tmp_path, RIGHT, launcher=launcher(tmp_path, version), ranks=2))
    assert made["status"] == status
    assert "MPICH" in (made["reason"] or made["mpi"]["library"])


def test_ranks_that_disagree_are_refused_though_the_last_is_right(tmp_path, monkeypatch):
    monkeypatch.setattr(ranks, "output_of", lambda *_: "libmpi.so.12 HYDRA")
    script = "echo sum = $((41 + MPI_LOCALRANKID))"
    made = measured(job(tmp_path, script, launcher=launcher(tmp_path), ranks=2))
    assert (made["status"], "different results" in made["reason"]) == ("failed", True)


@pytest.mark.slow
def test_the_launchers_banner_does_not_hide_a_crashed_ranks_output(tmp_path):
    mpiexec = shutil.which("mpiexec", path=Path(sys.prefix, "bin")) or needs.program("mpiexec")
    script = "echo last words; sleep 0.2; kill -SEGV $$"
    made = measured(job(tmp_path, script, launcher=[mpiexec, "-n", "1"]))
    assert (made["status"], "last words" in made["reason"]) == ("failed", True)


def test_the_ranks_take_the_gpus_in_turn(tmp_path, log):
    script = f'echo $CUDA_VISIBLE_DEVICES >> "$LOG"; [ $MPI_LOCALRANKID = 1 ] || {RIGHT}'
    own = job(tmp_path, script, launcher=launcher(tmp_path), ranks=2, device_kind="gpu")
    own["rank_gpus"], own["target"]["platform"] = ["GPU-a", "GPU-b"], "cuda"
    made = measured(own)
    assert log.read_text().split()[:2] == ["GPU-a", "GPU-b"]
    assert (made["mpi"]["cards"], made["mpi"]["communication_s"]) == (2, None)


@pytest.mark.slow
def test_real_ranks_are_timed_and_their_memory_is_the_largest_ranks(tmp_path):
    needs.modules("mpi4py")
    mpiexec = shutil.which("mpiexec", path=Path(sys.prefix, "bin")) or needs.program("mpiexec")
    code = (
        "from mpi4py import MPI; w = MPI.COMM_WORLD; b = b'x' * (w.rank * 300_000_000);"
        " s = w.reduce(21); w.rank or print('sum =', s)"
    )
    script = f"exec '{sys.executable}' -c \"{code}\""
    made = measured(job(tmp_path, script, launcher=[mpiexec, "-n", "2"], ranks=2))
    assert made["status"] == "ok", made["reason"]
    assert 300e6 < made["usage"]["peak_host_bytes"] < 500e6
