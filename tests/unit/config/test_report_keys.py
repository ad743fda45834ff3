"""A study's title, labels and baseline."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.records import record

from kernelwatt.api.errors import BadInput
from kernelwatt.config import loader, study
from kernelwatt.records import bundle


def read(text, included="reference"):
    loaded = study.load([loader.parse(f"name: t\ninclude: {included}\n{text}", Path("s.yaml"))])
    return loaded.title, loaded.labels, loaded.baseline


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ("", {}, "")),
        ("title:\nlabels: {}\nbaseline:", ("", {}, "")),
        ("title: 2026\nlabels: {CUDA: 3.10, cupy: }", ("2026", {"cuda": "3.10"}, "")),
        ("baseline: Numba-CPU", ("", {}, "numba_cpu")),
        ("baseline: My f\nlabels: {My f: F}", ("", {"My f": "F"}, "My f")),
    ],
)
def test_they_name_any_backend_that_the_study_knows_or_includes(tmp_path, text, expected):
    (tmp_path / "mine.jsonl").write_bytes(bundle.dump([record("My f")]))
    assert read(text, tmp_path / "mine.jsonl") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("baseline: nupmy", r"s.yaml:3:11.*did you mean 'numpy'"),
        ("baseline: [numpy, cuda]", r"s.yaml:3:11"),
        ("labels:\n  cuppy: CuPy", r"s.yaml:4:3.*did you mean 'cupy'"),
        ("labels: CUDA C", r"s.yaml:3:9.*as in 'labels: \{cuda: CUDA C\}'"),
        ("labels: {cuda: [a, b]}", r"s.yaml:3:16"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)


@settings(max_examples=25)
@given(st.from_regex(r"[!-~]([ -~µ核]{0,20}[!-~])?", fullmatch=True))
def test_a_quoted_title_or_label_reads_back(text):
    quoted = json.dumps(text, ensure_ascii=False)
    assert read(f"title: {quoted}\nlabels: {{cuda: {quoted}}}") == (text, {"cuda": text}, "")
