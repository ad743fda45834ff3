"""Reading the claims in a study file."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.claims import claim, claims_in

from kernelwatt.api.errors import BadInput
from kernelwatt.config import loader, study

CLEAN = """\
  - name: ring
    workload: nbody
    n: 2..256
    crossover: [{backend: mpi, ranks: n}, cuda]
    published: {GTX: 38}
    points: {MPI: {2: 0.1, 4: 0.2}}
  - {name: r, workload: slab, ratio: [cupy, cuda], of: power_w, published: 221 / 125}
"""
RATIO = "ratio: [cupy, cuda], "


@pytest.mark.parametrize(
    ("text", "bound", "value"),
    [
        ("22x", "", 22),
        ("1.5 ×", "", 1.5),
        ("10%", "", 0.1),
        ("< 20 %", "<", 0.2),
        (">=2.2e13", "≥", 2.2e13),
        ("≤ 1.3", "≤", 1.3),
        ("206 / 76", "", 206 / 76),
        ("10% / 46%", "", 10 / 46),
    ],
)
def test_a_published_value_is_read_as_papers_write_it(text, bound, value):
    [stated] = claim(f"{RATIO}published: {{A100: '{text}'}}")["published"]
    assert (stated["hardware"], stated["bound"]) == ("A100", bound)
    assert stated["value"] == pytest.approx(value)


@given(st.floats(1e-20, 1e20), st.sampled_from(["", "<", "≥"]), st.sampled_from(["", "x", " ×"]))
def test_any_published_value_reads_back(value, bound, sign):
    [stated] = claim(f"{RATIO}published: '{bound}{value:.6e}{sign}'")["published"]
    assert (stated["bound"], stated["value"]) == (bound, pytest.approx(value, rel=1e-6))


def test_an_operand_replaces_the_claims_keys_and_adds_to_its_params():
    operands = (
        "ratio: [{precision: double, params: {opacity: 2}}, {backend: [CuPy, numpy], n: 1e3}]"
    )
    keys = f"workload: slab, backend: cuda, n: 10..2^10, params: {{layers: 3}}, {operands}"
    first, second = claim(f"{keys}, published: 2")["operands"]
    assert (first["backends"], first["precision"], first["sizes"]) == (["cuda"], "f64", [10, 1024])
    assert first["params"] == {"layers": 3, "opacity": 2, "thickness": 1, "seed": 1}
    assert (second["backends"], second["sizes"]) == (["cupy", "numpy"], [1000, 1000])
    assert (second["precision"], second["params"]["opacity"]) == ("f32", 0.5)


def test_points_may_be_merged_and_come_in_order():
    points = "points: {a: &a {8: 2, 2: 1}, b: {<<: *a, 8: 5, 4: 3}}"
    found = claim(f"exponent: cuda, published: 1, {points}")["points"]
    assert found == {"a": [(2, 1), (8, 2)], "b": [(2, 1), (4, 3), (8, 5)]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("published: 2", "exactly one of"),
        (f"{RATIO}value: cuda, published: 2", "exactly one of"),
        ("ratio: cuda, published: 2", "takes two operands"),
        ("ratio: [cuda, cuda], published: 2", "the same cells"),
        ("ratio: [cupi, cuda], published: 2", "cupy"),
        ("ratio: [{backend: cuda, of: power_w}, cupy], published: 2", "different units"),
        (f"{RATIO}of: speed, published: 2", "quantity"),
        (f"{RATIO}n: 100..10, published: 2", "backwards"),
        (f"{RATIO}params: {{sead: 2}}, published: 2", "seed"),
        (f"{RATIO}published: 0", "above zero"),
        (f"{RATIO}published: 1 / 0", "above zero"),
        (f"{RATIO}published: 1e40", "out of range"),
        (f"{RATIO}published: {{a: 1, a: 2}}", "duplicate"),
        (f"{RATIO}published: 2, points: {{a: {{1: 1}}}}", "only a crossover or an exponent"),
        (f"{RATIO}published: 2, name: 名前", "Latin letter"),
        (RATIO, "'published' is missing"),
        ("order: [cupy, cuda], published: {A100: 2}", "has no value"),
        ("crossover: [cupy, cuda], published: < 5", "takes a size"),
        ("exponent: cuda, published: 1 / 2", "only a ratio"),
    ],
)
def test_a_mistake_is_named_with_its_line(keys, message):
    with pytest.raises(BadInput, match=rf"s\.yaml:4:.*{message}"):
        claim(keys)


def test_names_that_would_share_a_macro_are_refused():
    line = "  - {{name: {}, workload: rng, value: cuda, published: 1}}\n"
    with pytest.raises(BadInput, match="another claim is named"):
        claims_in(line.format("Café au lait") + line.format("cafe-au-lait"))


def test_another_studys_claims_are_taken_once(tmp_path):
    (tmp_path / "a.yaml").write_text(f"name: a\ninclude: reference\nclaims:\n  - b.yaml\n{CLEAN}")
    (tmp_path / "b.yaml").write_text("claims: [a.yaml, dsmc, dsmc]")
    names = [one["name"] for one in study.load([loader.read(tmp_path / "a.yaml")]).claims]
    assert names == ["ring", "r", *(one["name"] for one in claims_in("  - dsmc"))]
    with pytest.raises(BadInput, match="states no claims"):
        claims_in("  - energy")


@settings(max_examples=300)
@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 8),
    st.text("[]{}:,-&*<>/%.0'\"\n xe1", max_size=4),
)
def test_any_damage_gives_claims_or_a_message(start, length, inserted):
    with suppress(BadInput):
        found = claims_in(CLEAN[:start] + inserted + CLEAN[start + length :])
        assert json.loads(json.dumps(found, allow_nan=False)) is not None


def test_a_file_is_identified_by_its_content_and_overrides_parameters_as_in_a_cell(tmp_path):
    (path := tmp_path / "p.rle").write_text("x = 3, y = 1, rule = B36/S23\n3o!")
    keys = f"workload: life, params: {{pattern: '{path}'}}, value: numpy, published: 1"
    params = claim(keys)["operands"][0]["params"]
    assert (params["rule"], len(params["pattern"])) == ("B36/S23", 64)
