"""Input files, the reporting of bad input, and the documentation of the public names."""

import inspect

import pytest

import kernelwatt
from kernelwatt import BadInput
from kernelwatt.api.errors import exit_on_bad_input, logger
from kernelwatt.api.inputs import read_input


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_input_file_is_read_in_each_documented_encoding(tmp_path, encoding):
    (path := tmp_path / "mesh.txt").write_bytes("café\r\n1 2\r\n".encode(encoding))
    assert read_input(path, str).content == "café\n1 2\n"


def test_an_input_file_that_is_not_text_is_bad_input(tmp_path):
    (path := tmp_path / "mesh.txt").write_bytes(b"mesh \x81\x8d\x90")
    with pytest.raises(BadInput, match=r"mesh\.txt: .*save it as UTF-8"):
        read_input(path, str)


def test_bad_input_is_logged_as_an_error_and_exits_with_status_2(caplog, monkeypatch):
    # Another test may have called logs.configure, which keeps messages from the root logger.
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    with pytest.raises(SystemExit) as raised, exit_on_bad_input():
        raise BadInput("100%s is too much")
    assert raised.value.code == 2
    assert [(r.levelname, r.getMessage()) for r in caplog.records] == [
        ("ERROR", "100%s is too much")
    ]


def test_a_bug_in_kernelwatt_keeps_its_traceback():
    with pytest.raises(KeyError), exit_on_bad_input():
        raise KeyError("a bug")


@pytest.mark.parametrize("name", sorted(set(kernelwatt.__all__) - {"BadInput"}))
def test_a_public_name_documents_each_of_its_arguments(name):
    member = getattr(kernelwatt, name)
    arguments = inspect.getdoc(member).partition("\nArgs:\n")[2]
    assert [p for p in inspect.signature(member).parameters if f"    {p}: " not in arguments] == []
