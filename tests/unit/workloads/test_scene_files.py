"""A voxel scene's two files: the volume of labels and the table of media."""

import io
import random
from contextlib import suppress

import numpy as np
import pytest
from support import inputs

from kernelwatt.api.errors import BadInput
from kernelwatt.workloads.voxel import _volume
from kernelwatt.workloads.voxel._media import read_media
from kernelwatt.workloads.voxel._volume import read_volume

MEDIA = {1: (0.5, 10, 0.9, 1.37), 7: (0, 2, -1, 1)}
ROWS = "1,0.5,10,0.9,1.37\n7,0,2,-1,1\n"
PER_CM = "1,5,100,0.9,1.37\n7,0,20,-1,1\n"
HEADER = "label,mua,mus,g,n\n"


def npy(array, save=np.save):
    save(file := io.BytesIO(), array)
    return file.getvalue()


def header_only(shape):
    described = {"descr": "|u1", "fortran_order": False, "shape": shape}
    return npy(described, np.lib.format.write_array_header_1_0)


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2", "<u4", ">u8", "i8", "f2", ">f4", "f8"])
def test_every_layout_of_a_volume_gives_the_same_labels(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(_volume, "CHUNK_VOXELS", 17)
    rng = np.random.default_rng(1)
    for order in "CFCF":
        labels = rng.choice([0, 3, 4, 90, 127], rng.integers(1, 7, 3)).astype(dtype, order=order)
        volume = inputs.volume(tmp_path, labels).content
        assert volume.used == tuple(np.unique(labels))
        assert np.array_equal(np.array(volume.used)[volume.indices - 1], labels)
        assert (volume.indices.dtype, volume.indices.flags.c_contiguous) == (np.uint8, True)


def test_255_labels_of_any_size_are_kept_apart(tmp_path):
    labels = [2**64 - 255 + k for k in range(255)]
    volume = inputs.volume(tmp_path, np.array(labels, np.uint64).reshape(3, 5, 17)).content
    assert (list(volume.used), volume.indices.ravel().tolist()) == (labels, [*range(1, 256)])
    assert list(read_media(f"{HEADER}{labels[3]},1,1,0,1")) == [labels[3]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a .npy file"),
        (npy(np.ones((2, 2, 2)), np.savez), "a .npz"),
        (npy(np.ones((2, 2, 2)))[:-1], "cut off after 191 of its 192 bytes"),
        (npy(np.ones((2, 2, 2)))[:30], "damaged or cut off"),
        (npy(np.ones((1, 1, 1))) * 2, "bytes after its array"),
        (npy(np.full((1, 1, 1), None)), "Python objects"),
        (npy(np.ones((1, 1, 1), complex)), "complex128"),
        (npy(np.ones((2, 2))), r"shape \(2, 2\)"),
        (npy(np.ones((2, 0, 2))), r"shape \(2, 0, 2\)"),
        (header_only((512, 512, 513)), "more than 512³"),
        (npy(np.asfortranarray([[[1, 1], [-2, 1]]] * 2)), r"voxel \(0, 1, 0\) holds -2"),
        *((npy(np.array([[[1, bad]]])), f"holds {bad}") for bad in (0.5, np.nan, np.inf)),
        (npy(np.arange(256).reshape(4, 8, 8)), "more than 255"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_volume_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        read_volume(inputs.saved(tmp_path / "v.npy", content))


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_volume_is_read_or_refused_but_never_crashes(tmp_path):
    rng, whole = random.Random(1), npy(np.ones((2, 3, 4), np.int16))
    for _ in range(300):
        content = bytearray(whole)
        content[rng.randrange(70)] = rng.choice(b"\0\xff(),:'-0129OUf{} \n")
        with suppress(BadInput):
            assert read_volume(inputs.saved(tmp_path / "v.npy", bytes(content))).indices.min() == 1


@pytest.mark.parametrize(
    "text",
    [
        f"Label,µa,μs,Anisotropy,Refractive index\n{ROWS}",
        f"index,mu_a [1/mm],mu_s (mm^-1),g (-),n\n{ROWS}",
        f"medium,Absorption coefficient μa,$\\mu_s$,g,index\n{ROWS}",
        f"Tissue ID,mua (1/cm),μs [cm⁻¹],g,RI\n{PER_CM}",
        f"id,mua_per_cm,mus/cm,g,n\n{PER_CM}",
        f"{HEADER},1/cm,cm-1,,\n{PER_CM}",
        f"{HEADER}-,-,1/mm,-,-\n{ROWS}",
        "label,mua (1/m),mus (1/µm),g,n\n1,500,0.01,0.9,1.37\n7,0,0.002,-1,1",
        "Skin\n\ntissue;id;mus';mus;mua;g;n\nfat;1;1;10;0,5;0,9;1,37\nx;7;4;2;0;-1;1\n;;;;;;",
        "# label mua (1/mm) mus g n\n1.0e+00 .5 10 .9 1.37\n# 2 1 1 1 1\n7.0\t0 2 -1 1",
    ],
)
def test_media_are_read_as_people_write_them(text):
    assert read_media(text) == {label: pytest.approx(own) for label, own in MEDIA.items()}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS, "no row names the columns"),
        (HEADER, "no medium below"),
        *(
            (f"label,mua,{name},g,n\n{ROWS}", "reduced scattering")
            for name in ("mus'", "μs\u2032 (1/mm)", "musp", "mus (reduced)", "mu_s_prime")
        ),
        (f"label,mua (1/in),mus,g,n\n{ROWS}", "unit is not known"),
        (f"label,mua_cm,mus,g,n\n{ROWS}", "unit is not known"),
        (f"label,mua (1/cm),mus,g,n\n{ROWS}", "mus states no unit"),
        (f"# in cm^-1\n{HEADER}{ROWS}", "row 1 mentions 'cm', but the column mua"),
        ("label,mua,mus,g,n,unit\n1,1,1,0,1,1/m", "row 2 mentions '1/m'"),
        (f"label,mua (1/mm),mus,g,n\n,1/cm,1/cm,,\n{ROWS}", "row 2, mua: '1/cm' cannot"),
        (f"index,label,mua,mus,g\n{ROWS}", "no column n"),
        (f"N,label,mua,mus,g,refractive index\n{ROWS}", "two columns for n"),
        (f"{HEADER}{ROWS}1,1,1,0,1", "row 2 and row 4 both have label 1"),
        (f"{HEADER}1.5,1,1,0,1", "row 2, label"),
        (f"{HEADER}1,-0.1,1,0,1", "row 2, mua: -0.1 is negative"),
        (f"{HEADER}1,1,inf,0,1", "row 2, mus: 'inf' is not a finite"),
        (f"{HEADER}1,1,1,1.01,1", "row 2, g"),
        (f"{HEADER}1,1,1,0,0", "row 2, n"),
        (f"{HEADER}1,1,1,0", "row 2, n: the value is missing"),
        (f"{HEADER}1,0,5,1,0,1", "more values"),
        ("label;mua;mus;g;n\n1;0,5;1.000;0;1", "thousands separator"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_media(text)


def test_random_tables_are_read_exactly_and_damaged_ones_never_crash():
    rng = random.Random(1)
    for _ in range(100):
        ranges = (0, 100), (0, 100), (-1, 1), (0.1, 10)
        media = {k: tuple(rng.uniform(*own) for own in ranges) for k in rng.sample(range(999), 3)}
        rows = [("name", *HEADER.strip().split(",")), *(("a", k, *v) for k, v in media.items())]
        order, delimiter = rng.sample(range(6), 6), rng.choice(",;\t| ")
        text = "\n".join(delimiter.join(str(row[k]) for k in order) for row in rows)
        text = text.replace(".", ",") if delimiter == ";" else text
        assert read_media(text) == media
        at = rng.randrange(len(text))
        with suppress(BadInput):
            damaged = read_media(text[:at] + rng.choice('"#,;\n-e (') + text[at + 1 :])
            assert all(own.mua >= 0 and abs(own.g) <= 1 for own in damaged.values())
