"""Declared tunables and restrictions, and an experiment's `tunables` and `tune`."""

import contextlib
import json
from importlib import import_module
from itertools import count
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.plugins import PROBLEM

from kernelwatt.analysis.tuning import _as_yaml
from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.environment import flags
from kernelwatt.catalog.tunables import Space, typed
from kernelwatt.config import loader, program_values, study
from kernelwatt.planning import identity
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.record_names import name_of
from kernelwatt.runtimes.cuda.platform import Cuda

DECLARED = (
    '{"tile": [16, 8], "BLOCK_M": range(1, 3), "fast": [False, True], "mode": ["a"], "x": [.5]}'
)


@pytest.fixture
def load(tmp_path):
    numbers = count()

    def loaded(keys="", tunables=DECLARED, more="", top="ceilings: false", cu=None):
        (folder := tmp_path / f"{next(numbers)}" / "w").mkdir(parents=True)
        (folder / "problem.py").write_text(dedent(PROBLEM))
        lines = ["from kernelwatt import Backend", "class B(Backend):", f" tunables = {tunables}"]
        (folder / "b.py").write_text("\n".join([*lines, f" {more}", " def run(self): self.tile"]))
        if cu:
            (folder / "b.cu").write_text(cu)
        text = f"name: t\nplugins: .\n{top}\nexperiments: {{workload: w, sizes: 24, {keys}}}"
        return study.load([loader.parse(text, folder / "s.yaml")])

    return loaded


def records(loaded):
    return list(map(identity.blank_record, expand(loaded)))


def test_listed_values_take_the_declared_types_and_the_rest_keep_their_defaults(load):
    listed = "tunables: {B: {Tile: [2^6, 16], block_m: 2, fast: yes, mode: 7, x: 1}}"
    assert [json.dumps(record["tunables"]) for record in records(load(listed))] == [
        json.dumps({"tile": tile, "BLOCK_M": 2, "fast": True, "mode": "7", "x": 1.0})
        for tile in (64, 16)
    ]


def test_the_default_variant_is_the_plain_cell(load):
    [plain], [listed, other] = records(load()), records(load("tunables: {b: {tile: [16, 8]}}"))
    assert name_of(plain) == name_of(listed) != name_of(other)
    assert (plain["format"], other["format"]) == (1, 5)


def test_a_search_is_named_by_its_space_and_its_budget(load):
    keys = "", "max_variants: 5", "tunables: {b: {tile: [4]}}"
    found = [record for more in keys for record in records(load(f"tune: time, {more}"))]
    assert [record["kind"] for record in found] == ["search"] * 3
    assert len(set(map(name_of, found))) == 3


def test_a_default_that_is_ruled_out_is_skipped_but_the_others_are_searched(load):
    more = 'restrictions = ["n % tile == 0"]'
    [skipped] = records(load(more=more))
    assert skipped["reason"] == "ruled out by the restriction n % tile == 0"
    [search] = records(load("tune: time", more=more))
    assert (search["kind"], search["tunables"]["tile"]) == ("search", 8)
    [nothing] = records(load("tune: time", more='restrictions = "n < 0"'))
    assert (nothing["kind"], nothing["status"]) == ("cell", "skipped")


def test_without_a_meter_a_search_for_energy_is_skipped_and_the_default_is_timed(load, monkeypatch):
    monkeypatch.setattr("kernelwatt.runtimes.host.rapl.skip_reason", lambda: "none here")
    found = [(r["kind"], r["status"] == "skipped") for r in records(load("tune: energy"))]
    assert found == [("search", True), ("cell", False), ("energy", True)]


@pytest.mark.parametrize(
    ("keys", "tunables", "more", "message"),
    [
        ("tunables: {b: {tiel: 1}}", DECLARED, "", "s.yaml:4.*unknown tunable 'tiel'.*'tile'"),
        ("tunables: {b: {tile: 1.5}}", DECLARED, "", "fractional"),
        ("tunables: {c: {tile: 1}}", DECLARED, "", "unknown backend"),
        ("tune: speed", DECLARED, "", "unknown objective"),
        ("max_variants: 5", DECLARED, "", "add 'tune: time'"),
        ("tune: time", "{}", "", "none of these backends declares tunables"),
        ("tune: time", '{"tile": TILES}', "", "b.py:3: tunables: name 'TILES'.*without importing"),
        ("tune: time", '{"tile": 16}', "", "tile needs a list"),
        ("tune: time", '{"grid": [1]}', "", "the name grid is taken"),
        ("tune: time", '{"a": [None]}', "", "a has None"),
        ("tune: time", '{k: range(200) for k in "abc"}', "", "8,000,000 combinations"),
        ("", DECLARED, 'restrictions = ["tiel < 3"]', "unknown name 'tiel'"),
        ("", DECLARED, 'restrictions = ["tile.real"]', "cannot read the restriction"),
        ("", DECLARED, 'restrictions = ["mode < 3"]', "fails at .*TypeError"),
    ],
)
def test_a_mistake_is_named(load, keys, tunables, more, message):
    with pytest.raises(BadInput, match=message):
        records(load(keys, tunables, more))


def test_a_class_attribute_sets_the_default(load):
    loaded = load(more="tile = 2 * 2")
    backend = loaded.workloads["w"].backends["b"]
    assert backend.space.values["tile"] == [4, 16, 8]
    assert records(loaded)[0]["tunables"]["tile"] == import_module(backend.module).B.tile == 4


def test_an_attribute_of_the_plugins_own_is_left_alone(load, caplog):
    [record] = records(load(tunables='["tile"]'))
    assert "tunables" not in record
    assert "It is ignored" in caplog.text


def test_a_tunable_is_a_macro_unless_only_python_uses_it(load):
    def macros(cu, tunables='{"tile": [8], "fast": [True]}'):
        loaded = load(tunables=tunables, more='runtime = "cuda"', cu=cu)
        found = flags(loaded.workloads["w"].backends["b"], Cuda.typical_gpu, "f32")
        return [flag for flag in found if flag.startswith("-D") and "REAL" not in flag]

    assert macros("int a[TILE];") == ["-DTILE=8", "-DFAST=1"]
    assert macros("int MY_TILES;") == ["-DFAST=1"]
    with pytest.raises(BadInput, match="cannot be a macro"):
        macros("TILE", '{"tile": ["$(reboot)"]}')


def limits(workload, top="", **keys):
    experiment = {"workload": workload, "sizes": 64, "backends": "numpy"} | keys
    text = f"name: t\n{top}\nexperiments: {json.dumps(experiment)}"
    cells = expand(study.load([loader.parse(text, study.Path("s.yaml"))]))
    return {(c.workload.name, c.problem.precision) for c in cells if c.kind.name == "ceiling"}


def test_only_the_ceilings_that_cells_use_are_measured():
    assert limits("sort") == {("copy", "u32")}
    assert limits("rng", precisions="f64") == {("write", "u32"), ("fma", "f64")}
    assert limits("rng", "ceilings: false") == set()


@given(st.text("nt01 ()[].,+-*/%<>=!'andor_", max_size=12))
def test_any_restriction_is_evaluated_or_refused(text):
    space = Space({"t": [0, 2]}, (text.replace("**", "*").replace("<<", "<"),))
    with contextlib.suppress(BadInput):
        space.check_names(())
        assert all(variant["t"] in (0, 2) for variant in space.variants({"n": 4}))


@given(
    st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=8) | st.floats().map(str)
)
def test_a_programs_value_keeps_its_text_through_the_line_to_paste(text):
    assert str(typed(text)) == text
    pasted = loader.parse(f"{{a: {_as_yaml(typed(text))}}}", study.Path("s.yaml"))
    assert program_values.any_text(pasted.pairs()[0][1]) == text
