"""Decoding users' files, in which a wrong guess of the encoding would be a silent misread."""

import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kernelwatt.text import decode

# A leading U+FEFF is a byte-order mark, and UTF-16's mark before a NUL is UTF-32's mark.
TEXTS = st.text().filter(lambda text: not text.startswith(("\ufeff", "\0")))


@given(TEXTS)
@example("")
@example("é")
@example("n²≥×\x1b\x07")
@example("# coding: cp1252\nname: café")
def test_unicode_text_reads_back_from_each_encoding(text):
    assert decode(text.encode()) == text
    assert decode(text.encode("utf-8-sig")) == text
    assert decode(codecs.BOM_UTF16_LE + text.encode("utf-16-le")) == text
    assert decode(codecs.BOM_UTF16_BE + text.encode("utf-16-be")) == text


@pytest.mark.parametrize(
    "text", ["é", "name: café", "5 µs, 20 €, “a”", "x" * 500_000 + "ü\n"], ids=len
)
def test_windows_1252_reads_back(text):
    assert decode(text.encode("cp1252")) == text


def test_bytes_in_none_of_the_encodings_are_refused():
    with pytest.raises(UnicodeError):
        decode(b"name: \x81\x8d")
