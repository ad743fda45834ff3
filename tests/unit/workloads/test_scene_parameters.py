"""The scene that voxel's parameters describe, and the scenes that are refused."""

import hashlib
import math
import random
import re
from unittest import mock

import numpy as np
import pytest
from support import inputs

from kernelwatt.analysis.groups import setting
from kernelwatt.api import inputs as api_inputs
from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import params
from kernelwatt.config import loader, study
from kernelwatt.config.parameters import read_value
from kernelwatt.planning import identity
from kernelwatt.planning.expansion import expand
from kernelwatt.workloads.voxel import _parsers, _volume, problem
from kernelwatt.workloads.voxel._benchmarks import BENCHMARKS
from kernelwatt.workloads.voxel._scene import OUTSIDE, SOURCES, Source
from kernelwatt.workloads.voxel.problem import Voxel

TABLE = "label,mua,mus,g,n\n9,0.1,2,0,1.4\n1,1,1,0,1\n4,0.2,3,0.5,1.3\n"
LABELS = np.resize([9, 9, 4], (4, 6, 3))


def voxel(**given):
    declared = Voxel.parameters()
    read = {k: read_value(v, declared[k]) if isinstance(v, str) else v for k, v in given.items()}
    return Voxel(10**5, "f32", **read)


@pytest.fixture
def own(tmp_path):
    def make(labels=LABELS, table=TABLE, **given):
        files = {"volume": inputs.volume(tmp_path, labels), "media": inputs.media(tmp_path, table)}
        return voxel(**files | given)

    return make


@pytest.fixture
def plan(tmp_path):
    def cells(*settings):
        keys = "workload: voxel, backends: numba_cpu, sizes: [10, 20]"
        listed = ", ".join(f"{{{keys}, params: {{{own}}}}}" for own in settings)
        path = inputs.saved(tmp_path / "s.yaml", f"name: s\nceilings: no\nexperiments: [{listed}]")
        return expand(study.load([loader.read(path)]))

    return cells


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_named_scene_supplies_what_is_left_out(name):
    usual, changed = vars(BENCHMARKS[name]()), vars(voxel(scene=name, reflect="yes").model)
    assert np.array_equal(usual.pop("labels"), changed.pop("labels"))
    assert changed == usual | {"reflects": True}


def test_parameters_override_a_named_scene(tmp_path):
    given = {"gate_ns": "none", "reflect": "no", "voxel_mm": "2", "direction": "3 0 4"}
    scene = voxel(scene="cube60b", media=inputs.media(tmp_path, TABLE), **given).model
    assert (scene.gate_ns, scene.reflects, scene.voxel_mm) == (math.inf, False, 2)
    assert scene.media == (OUTSIDE, (1, 1, 0, 1))
    assert scene.source.direction == pytest.approx((0.6, 0, 0.8))
    pencil = voxel(scene="skinvessel", source="pencil").model.source
    assert pencil == Source("pencil", (100, 100, 20))


def test_a_volume_has_plain_defaults_and_is_no_named_scene(own):
    scene = (made := own()).model
    assert (made.scene, made.output_bytes) == (None, 8 * 72)
    assert (scene.voxel_mm, scene.gate_ns, scene.reflects) == (1, math.inf, False)
    assert scene.source == Source("pencil", (2, 3, 0), (0, 0, 1))
    assert np.array_equal(np.array(scene.media)[scene.labels, 1], np.where(LABELS == 9, 2, 3))
    emitting = own(source="emission", emitters="4").model.emitting_voxels
    assert np.array_equal(emitting, np.flatnonzero(LABELS == 4))
    assert own(source="emission").model.emitting_voxels.size == 72


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scene": "cube60"}, "leave out scene or volume"),
        ({"media": None}, "a volume needs media"),
        ({"labels": LABELS % 9}, "no medium for label 0 of volume.npy.*mua 0, mus 0, g 1, n 1"),
        ({"radius": "1"}, "the pencil source has no radius"),
        ({"emitters": "4"}, "the pencil source has no emitters"),
        ({"source": "isotropic", "direction": "0 0 1"}, "has no direction"),
        ({"source": "emission", "position": "1 1 1"}, "has no position"),
        ({"source": "emission", "emitters": "1 4"}, "names label 1, which no voxel has"),
        ({"source": "disk"}, "needs a radius"),
        ({"source": "disk", "radius": "2.5"}, "from x = -0.5 to 4.5"),
        ({"source": "disk", "radius": "1", "direction": "0 1 1"}, "from z = -0.707"),
        ({"position": "1 6.1 0"}, "misses the box of 4 × 6 × 3"),
        ({"direction": "1 0 -0.1"}, "face z = 0 and points out"),
        ({"position": "4 1 1", "direction": "1 0 1"}, "face x = 4 and points out"),
        ({"direction": "0 0 0"}, "points nowhere"),
        ({"position": "29,5 0"}, "not three numbers"),
        ({"gate_ns": "0"}, "For no gate, write none"),
        ({"voxel_mm": "1,000"}, "not a number"),
        ({"voxel_mm": "1e6"}, "label 4 has mus = 3 per mm"),
        ({"reflect": "true"}, "never end: total internal reflection.*there is no gate"),
        ({"voxel_mm": "1e3", "gate_ns": "1e9"}, "never end: with mus up to 3.*the gate allows"),
    ],
)
def test_a_bad_scene_is_refused_with_the_cause(own, given, cause):
    with pytest.raises(BadInput, match=cause):
        own(**given)


def test_sources_may_touch_the_faces(own):
    assert own(source="disk", radius="2").model.source.radius == 2
    assert own(position="4 6 3", direction="-1 0 -1").model.source.position == (4, 6, 3)
    assert own(source="isotropic", position="0 0 3").model.source.position == (0, 0, 3)


def test_scenes_whose_photons_end_are_accepted(own):
    with pytest.raises(BadInput) as refusal:
        own(reflect="true")
    advised = re.search(r"at most (\S+),", str(refusal.value))[1]
    assert own(reflect="true", gate_ns=advised).model.gate_ns == 8700
    assert own(np.ones((2, 2, 2)), reflect="true").model.reflects  # its index is the outside's
    slab, dense = np.ones((300, 300, 2)), "label,mua,mus,g,n\n1,0,50,{},1"
    assert own(slab, dense.format(0.9)).model.gate_ns == math.inf
    with pytest.raises(BadInput, match="never end"):
        own(slab, dense.format(-1))


def test_every_spelling_of_a_vector_has_one_key():
    rng = random.Random(1)
    for _ in range(200):
        values = [rng.randint(-40, 40) / 4 for _ in range(2)] + [rng.randint(1, 9)]
        forms = [" ".join(map(str, values)), str(values), ",".join(f"{v:e}" for v in values)]
        [key] = set(map(_parsers.position, forms))
        assert list(_parsers.vector(key)) == values
        along = _parsers.direction(key)
        assert (
            along == _parsers.direction(along) == _parsers.direction(str([3 * v for v in values]))
        )
    assert _parsers.labels("5, 02,5") == "2 5"


def test_a_study_writes_a_vector_with_spaces_and_a_plain_scene_has_a_short_label(plan):
    cells = plan("", "scene: cube60", "position: 29 30 0", "position: '29.0, 30, 0'")
    assert [setting(identity.blank_record(cell)).params for cell in cells[::2]] == [
        "scene = cube60, seed = 1",
        "position = 29 30 0, scene = cube60, seed = 1",
    ]
    with pytest.raises(BadInput, match=r"position\[0\].*as in 29 29 0"):
        plan("position: [29, 29, 0]")


def test_planning_hashes_a_large_volume_once_and_leaves_its_labels_to_the_job(
    own, plan, monkeypatch
):
    with pytest.raises(BadInput, match="no medium for label 5") as at_once:
        own(np.full((9, 9, 9), 5))
    monkeypatch.setattr(api_inputs, "MAX_PLANNER_BYTES", 1000)
    files = "volume: volume.npy, media: media.csv"
    with (
        mock.patch.object(hashlib, "file_digest", wraps=hashlib.file_digest) as hashed,
        mock.patch.object(_volume, "_chunks", side_effect=AssertionError),
    ):
        cells = plan(files, f"{files}, gate_ns: [1, 2]")
        assert ([cell.problem.output_bytes for cell in cells], hashed.call_count) == ([5832] * 6, 1)
    with pytest.raises(BadInput) as in_job:
        params.problem_of(Voxel, identity.blank_record(cells[0]), params.paths(cells[0].problem))
    assert str(in_job.value) == str(at_once.value)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_large_volumes_miniature_needs_the_same_kernel(own, monkeypatch, kind):
    monkeypatch.setattr(problem, "MAX_MINIATURE_VOXELS", 10)
    large = own(source=kind, reflect="true", gate_ns="1", radius="1" if kind == "disk" else None)
    small = large.miniature()
    assert (small.n, small.volume) == (1024, None)
    assert (small.model.source.kind, small.model.reflects) == (kind, True)
