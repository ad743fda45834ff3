"""Voxel's slice, its profile with depth, and its time and energy to reach an error."""

import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.records import loop, metered, record
from support.reports import report, table, text, words

from kernelwatt.analysis.warnings import of_kernel_time
from kernelwatt.records.codec import decode, encode
from kernelwatt.workloads.voxel._benchmarks import cube60
from kernelwatt.workloads.voxel._scene import Source
from kernelwatt.workloads.voxel._views import depth_profile, slice_picture

SCENE = replace(cube60(), voxel_mm=0.5, source=Source("pencil", (2, 1, 0)))
ANSWER = {"absorbed": 0.25, "escaped": 0.7, "expired": 0.05, "value": 0.25}
ERRORS = {"standard_error": 1e-5, "target_error": 1e-5, "reference_standard_error": 1e-3}
REFERENCE = {"reference_value": 0.251, "reference_n": 10**5}


def cell(backend="cuda", **answer):
    deposits = np.ones((3, 4, 2))
    return record(
        backend,
        workload="voxel",
        unit="photon",
        answer=ANSWER | ERRORS | REFERENCE | answer,
        picture=slice_picture(deposits, SCENE, 100),
        curves=[depth_profile(deposits, SCENE, 100)],
    )


def pixels(picture):
    return np.array(Image.open(io.BytesIO(base64.b64decode(picture["png"])))).tolist()


def test_the_slice_goes_through_the_source_with_depth_downwards_on_a_log_scale():
    deposits = np.zeros((3, 3, 2))
    deposits[2] = [[8, 0.08 * 0.9], [0, 8e-6 * 1.1], [8e-7, 0]]
    picture = slice_picture(deposits, SCENE, 16)
    assert pixels(picture) == [[24, 0, 0], [16, 1, 0]]
    assert list(picture["slice"].values()) == ["x", 2, 0.5, 4, 6]
    leaning = replace(SCENE, source=Source("pencil", (1, 3, 0), (0.6, 0, 0.8)))
    assert list(slice_picture(deposits, leaning, 16)["slice"].values())[:2] == ["y", 2]
    emitting = replace(SCENE, source=Source("emission"))
    assert slice_picture(deposits, emitting, 16)["slice"]["index"] == 2
    assert pixels(slice_picture(0 * deposits, SCENE, 16)) == [[0] * 3] * 2


def test_a_short_last_bin_keeps_a_uniform_map_uniform():
    deposits = np.ones((3, 5, 131))
    curve, picture = depth_profile(deposits, SCENE, 10), slice_picture(deposits, SCENE, 10)
    assert curve["measured"] == [3] * 44
    assert (curve["depths_mm"][0], curve["depths_mm"][-1]) == (0.75, 65)
    assert pixels(picture) == [[24] * 3] * 66


def test_the_view_has_the_slice_the_profile_and_the_fractions():
    html, files = report([decode(encode(cell())), cell("mcx", expired=None)])
    assert "x = 2: 2 mm of y from left to right, and 1 mm of z downwards" in words(html)
    assert "6 decades below the peak, which is an absorbed fraction of 0.08 per mm³" in words(html)
    assert len(table(files, "depth", "figures")) == 4
    rows = [(row["Backend"], row["Absorbed"], row["Expired"]) for row in table(files, "fractions")]
    assert rows == [("Reference", "0.251", ""), ("cuda", "0.25", "0.05"), ("mcx", "0.25", "")]


@pytest.mark.parametrize(
    "odd",
    [{"png": "é"}, {"png": "AAAA"}, {"width": 10**400}, {"slice": None}],
    ids=["text", "no PNG", "huge", "no plane"],
)
def test_an_odd_bundle_costs_only_the_odd_parts(odd):
    made = cell(escaped="<b>", expired=10**400, reference_value=[1], reference_n=-1)
    made["picture"] = {k: v for k, v in (made["picture"] | odd).items() if v is not None}
    made["curves"][0] |= {"depths_mm": [1e308, 1, 2], "measured": [1, -1]}
    html, files = report([decode(encode(made))])
    assert "<img" not in html
    assert [row["Absorbed"] for row in table(files, "fractions")] == ["0.25"]


def test_the_note_says_whose_standard_error_it_is():
    assert "is the reference's spread per photon, divided by √n" in text([cell()])
    assert "is the backend's own" in text([cell(standard_error=2e-5)])


def test_all_energies_are_of_whole_passes_if_one_cell_has_no_other():
    both = [cell(), metered("cuda", workload="voxel")]
    one = [cell("mcx"), metered("mcx", loops={"total": loop(2e-9)}, workload="voxel")]
    for records, joules in ((both, [1]), (both + one, [3, 2])):
        html, files = report(records)
        rows = sorted(table(files, "to-error-1000000000"), key=lambda row: row["Backend"])
        assert [float(row["Energy (J)"]) for row in rows] == pytest.approx(joules)
        assert ("a whole pass's energy" in words(html)) == ("Energy of" in rows[0]) == (2 in joules)


def test_a_long_call_casts_no_doubt_on_a_librarys_own_timer():
    timed = cell("mcx")
    timed["timing"]["enqueue_s"] = 2 * timed["timing"]["kernel_s"] + 1
    assert "idle gaps" in " ".join(of_kernel_time(timed))
    timed["timing"]["clock"] = "program"
    assert not list(of_kernel_time(timed))
