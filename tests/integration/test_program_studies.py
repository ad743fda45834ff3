"""Whole runs of studies with `programs`: the example, and a program that we did not write."""

import json

import pytest
from support import needs, stand_in_gpus
from support.studies_of_programs import study_text

pytestmark = pytest.mark.slow

STUDY = r"""
name: t
programs:
  heat:
    unit: cell update
    params: {steps: 100}
    work: n * n * steps
    answer: {checksum: 'checksum = (\S+)'}
    check: {reference: serial, rtol: 1e-9}
    backends:
      serial: {sources: heat/, build: make serial, command: "./serial {n} {steps}"}
      omp:
        sources: heat/
        build: make omp CFLAGS={flags}
        command: ./omp {n} {steps}
        time: {pattern: 'solve: (\S+)', unit: ms}
        env: {OMP_PROC_BIND: close}
        runtime: host
        tunables: {flags: [-O2, -O3]}
      short: {sources: heat/, build: make serial, command: "./serial {n} 99"}
      broken: {sources: heat/, build: make nothing, command: "./serial {n} {steps}"}
  golly:
    unit: generation
    answer: {population: '^1,103: (\d+)'}
    check: {expect: {population: 116}}
    backends:
      quicklife: {sources: r.rle, command: "bgolly -m {n} -i {n} r.rle"}
experiments:
  - {workload: heat, backends: [omp, short, broken], sizes: 64, threads: 1, budget_s: 0.02}
  - {workload: golly, sizes: 1103, budget_s: 0.02}
"""
R_PENTOMINO = "x = 3, y = 3, rule = B3/S23\nb2o$2o$bo!\n"


def test_golly_is_measured_and_a_wrong_or_broken_backend_costs_the_others_nothing(home):
    needs.program("bgolly")
    home.skip_page()
    home.command("new", "heat", "--program")
    home.write("t.yaml", STUDY)
    home.write("r.rle", R_PENTOMINO)
    before = sorted((home.root / "heat").iterdir())
    omp, short, broken, golly = cells = home.run(expect=1)
    assert sorted((home.root / "heat").iterdir()) == before
    assert "études" not in json.dumps(cells, ensure_ascii=False)
    assert (omp["timing"]["clock"], golly["timing"]["clock"]) == ("program", "process")
    assert (omp["status"], omp["work"], omp["threads"]) == ("ok", 64 * 64 * 100, 1)
    assert omp["provenance"]["program"]["build"] == [["make", "omp", "CFLAGS=-O2"]]
    assert (short["status"], "timing" in short) == ("wrong", False)
    assert (broken["status"], "No rule to make target" in broken["reason"]) == ("failed", True)
    assert (golly["status"], golly["answer"]) == ("ok", {"population": 116})
    assert golly["provenance"]["versions"]["bgolly"].startswith("sha256 ")
    assert len(golly["provenance"]["program"]["executable_sha256"]) == 64
    assert home.stale().keys() == {"short", "broken"}


@pytest.mark.alone
def test_a_program_sees_one_gpu_and_each_of_its_ranks_another(checkout):
    needs.modules("mpi4py")
    checkout.skip_page()
    stand_in_gpus.install(checkout, [stand_in_gpus.A100] * 2)
    checkout.env["USES"] = str(checkout.root / "uses")
    command = "sh -c 'echo $CUDA_VISIBLE_DEVICES >> \"$USES-%s\"'"
    backends = {name: {"runtime": name, "command": command % name} for name in ("cuda", "mpi_cuda")}
    text = study_text(backends, {"ranks": 2}, {"repeats": 2}, check="exit_status")
    (checkout.root / "study.yaml").write_text(text)
    checkout.run("--cores", "2")
    assert [row["status"] for row in checkout.rows()] == ["ok"] * 4
    seen = {name: set((checkout.root / f"uses-{name}").read_text().split()) for name in backends}
    assert sorted(uuid[:6] for uuid in seen["mpi_cuda"]) == ["GPU-01", "GPU-02"]
    assert seen["cuda"] <= seen["mpi_cuda"]
    assert not any("," in uuid for uuid in seen["mpi_cuda"])
