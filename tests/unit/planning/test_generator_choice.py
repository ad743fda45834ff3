"""The `generator` of rng and slab: what is planned, recorded and matched with older records."""

import json

import pytest
from support import inputs
from support.records import record

from kernelwatt.analysis.compare.matching import compare
from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import params
from kernelwatt.catalog.discovery import workloads
from kernelwatt.config import loader, study
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.jobs import job_for
from kernelwatt.planning.record_names import name_of
from kernelwatt.records import store
from kernelwatt.records.kinds import CEILING
from kernelwatt.workloads.rng.problem import Rng
from kernelwatt.workloads.slab.problem import Slab

REASON = "it has only its own generator: {} is for cuda and numba_cuda"
OWN_BACKEND = """
    from kernelwatt import Backend

    class Mine(Backend):
        workload = "rng"
        outputs = ("values",)

        def run(self):
            raise RuntimeError("it ran")
"""


@pytest.fixture
def cells(tmp_path):
    def of(experiment):
        path = inputs.saved(tmp_path / "s.yaml", f"name: s\nexperiments: [{{{experiment}}}]")
        return [c for c in expand(study.load([loader.read(path)])) if c.kind != CEILING]

    return of


def test_positional_arguments_keep_their_places():
    slab = Slab(9, "f32", 2, 3, 4.0, 5.0)
    expected = {"seed": 2, "generator": None, "layers": 3, "thickness": 4, "opacity": 5}
    assert params.recorded(slab) == expected
    assert params.recorded(Rng(9, "f32", 2)) == {"seed": 2, "generator": None}


def test_generators_are_an_axis_that_reaches_the_cells_process(cells, tmp_path):
    found = cells("workload: slab, backends: cuda, sizes: 9, params: {generator: [Own, XORWOW]}")
    jobs = [json.loads(json.dumps(job_for(cell, tmp_path))) for cell in found]
    assert [job["record"]["params"]["generator"] for job in jobs] == [None, "xorwow"]
    assert [params.problem_of(Slab, job["record"], {}) for job in jobs] == [
        Slab(9, "f32"),
        Slab(9, "f32", generator="xorwow"),
    ]
    assert jobs[0]["name"] != jobs[1]["name"]


def test_an_unknown_generator_is_refused(cells):
    with pytest.raises(BadInput, match=r"params\.generator: .*did you mean 'xorwow'"):
        cells("workload: rng, sizes: 9, params: {generator: xorwov}")
    with pytest.raises(BadInput, match="Choose from own, xoroshiro, xorwow"):
        Rng(9, "f32", generator="philox")


@pytest.mark.parametrize("generator", ["xoroshiro", "xorwow"])
@pytest.mark.parametrize("workload", ["rng", "slab"])
def test_only_the_plain_backends_take_a_generator(cells, workload, generator):
    axis = f"params: {{generator: [own, {generator}]}}"
    found = cells(f"workload: {workload}, sizes: 9, energy: 9, {axis}")
    assert {cell.backend.name for cell in found} == set(workloads()[workload].backends)
    for cell in found:
        is_refused = cell.problem.generator and cell.backend.name not in ("cuda", "numba_cuda")
        assert (cell.skip_reason == REASON.format(generator)) == bool(is_refused)


def test_a_plugins_backend_is_skipped(home):
    home.write("extra/mine.py", OWN_BACKEND)
    reply = home.solve("mine", "--set", "generator=xorwow", workload="rng", plugin="extra")
    assert (reply["status"], reply["reason"]) == ("skipped", REASON.format("xorwow"))
    reply = home.solve("mine", "--set", "generator=own", workload="rng", plugin="extra", expect=1)
    assert "it ran" in reply["reason"]


def test_a_plugins_own_parameter_may_have_the_name(home):
    home.write(
        "drawn/problem.py",
        """
        from dataclasses import dataclass
        from kernelwatt import Problem, choice_parameter, exactly

        @dataclass(frozen=True)
        class Drawn(Problem):
            unit = "number"
            generator: str = choice_parameter("generator", ["pcg", "xorwow"])
            check = exactly(lambda problem: problem.n)
        """,
    )
    home.write(
        "drawn/plain.py",
        """
        from kernelwatt import Backend

        class Plain(Backend):
            outputs = ("count",)

            def run(self):
                self.count = self.problem.n
        """,
    )
    reply = home.solve("plain", "--set", "generator=xorwow", workload="drawn", plugin="drawn")
    assert reply["status"] == "ok"


def test_compare_matches_a_null_with_a_record_that_has_no_generator():
    own, named = (record("cuda", params={"seed": 1, "generator": g}) for g in (None, "xorwow"))
    old = record("cuda", params={"seed": 1})
    found = compare([old], [own, named])
    assert [(pair.old, pair.new) for pair in found.pairs] == [([old], [own])]
    assert (found.added, found.missing) == ([named], [])
    assert compare([own, named], [old]).missing == [named]


def test_status_matches_a_null_with_a_record_that_has_no_generator(home, cells, monkeypatch):
    experiment = {"workload": "rng", "backends": "numpy", "sizes": 1000}
    text = ", ".join(f"{key}: {value}" for key, value in experiment.items())
    home.write("t.yaml", f"name: t\nexperiments: {{{text}}}")
    assert home.stale() == {"numpy": ["it has not been measured"]}
    old = record(**job_for(cells(text)[0], home.root)["record"] | {"status": "ok"})
    old |= {"reason": "", "params": {"seed": 1}, "source_hash": "0" * 16}
    for field in ("sources", "code"):
        old["provenance"][field] = old["provenance"][field] | {"workloads/rng/problem.py": "0" * 8}
    monkeypatch.chdir(home.root)
    store.save(name_of(old), old)
    assert home.stale() == {"numpy": ["kernelwatt/workloads/rng/problem.py changed"]}
