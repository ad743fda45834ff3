"""Reading numbers, answers and times from what a program prints."""

import re
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelwatt.measure.programs import answers, numbers, output, timer
from kernelwatt.measure.programs.output import Output

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def fortran(value, letter):
    """Print as the format D24.17 does, which drops the letter before a three-digit exponent."""
    mantissa, exponent = f"{value:.17e}".split("e")
    return mantissa + (letter if len(exponent) == 3 else "") + exponent


def found(pattern, *pieces):
    stream = Output([pattern])
    for piece in pieces:
        stream.add(piece)
    return stream.finish()[pattern]


@given(FINITE)
def test_a_double_reads_back_from_c_fortran_and_python(value):
    texts = [f"{value:.17g}", f"{value:+.17E}", repr(value), value.hex(), repr(np.float64(value))]
    texts += [fortran(value, letter) for letter in "DdEQ"]
    assert {float(numbers.read(f"  {text}")) for text in texts} == {value}


@given(st.integers(-(10**40), 10**40))
def test_an_integer_reads_back_exactly(value):
    for text in (str(value), f"{value:_}", f"{value:+08}", hex(value), f"np.int64({value})"):
        assert (numbers.read(text), type(numbers.read(text))) == (value, int)


@given(st.text("0123456789.+-_eEdDxXpP*n, ", max_size=12))
def test_any_text_is_a_number_or_not_and_agrees_with_python(text):
    value = numbers.read(text)
    answers.recorded(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text):
        assert float(value) == float(text)
    if "," in text or "*" in text:
        assert value is None


@pytest.mark.parametrize(
    ("text", "value", "step"),
    [
        ("1.0D-03", "0.001", "0.0001"),
        (".5", "0.5", "0.1"),
        ("5.", "5", "1"),
        ("0.1-100", "1e-101", "1e-101"),
        ("0x1.8p+1", "3", "0.125"),
        ("1_000.50", "1000.5", "0.01"),
    ],
)
def test_a_number_has_the_resolution_of_its_last_digit(text, value, step):
    assert (numbers.read(text), numbers.resolution(text)) == (Fraction(value), Fraction(step))


@pytest.mark.parametrize("text", ["", "1,5", "1-100", "٣", "1e999999999", "9" * 5000, "nan", "***"])
def test_what_is_not_a_finite_number(text):
    assert numbers.read(text) is None


@pytest.mark.parametrize(
    ("text", "right", "rtol", "atol", "agrees"),
    [
        ("4.2D+01", "42", 0, 0, True),
        ("42.0001", "42", 0, 0, False),
        ("101", "100", 0.01, 0, True),
        ("101.01", "100", 0.01, 0, False),
        ("1e-13", "0", 0.5, 1e-12, True),
        ("1e-13", "0", 0.5, 0, False),
        ("18446744073709551615", "18446744073709551614", 1e-9, 0, False),
        ("0.10000000000000001", "0.1", 0, 0, True),
        ("0.10000000000000002", "0.1", 0, 0, False),
        ("1e-400", "0", 0, 0, False),
        ("0x7fabcd13", "0x7fabcd12", 1e-6, 0, False),
        ("0xff", "255", 0, 0, True),
        ("nan", "nan", 1, 1, False),
        ("-nan(ind)", "-nan(ind)", 1, 1, False),
        ("*****", "*****", 1, 1, False),
        ("Infinity", "inf", 0, 0, True),
        ("inf", "1e308", 1e9, 0, False),
        ("9f3a", "9f3a", 0, 0, True),
        ("9f3a", "9F3A", 1, 1, False),
    ],
)
def test_answers_agree_within_the_tolerance(text, right, rtol, atol, agrees):
    assert answers.agrees(text, right, rtol, atol) is agrees


LINES = st.lists(
    st.sampled_from(["µ = 1.5", "µ = 20", "x µ = 3", "", "noise " * 40, "\x1b[1;32mµ\x1b[0m = 7"]),
    max_size=30,
)


@given(LINES, st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 250), st.booleans())
def test_the_matches_do_not_depend_on_how_the_output_arrives(lines, newline, size, ignore_case):
    pattern = "(?i)" * ignore_case + r"^µ = (\S+)$"
    expected = re.findall(pattern, re.sub("\x1b.*?m", "", "\n".join(lines)), re.MULTILINE)
    data = b"\xff\xfe\n" + newline.join(lines).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(output, "MAX_MATCH", 10)
        patch.setattr(output, "MAX_HELD_BYTES", 0)
        seen = found(pattern, *(data[at : at + size] for at in range(0, len(data), size)))
    assert (seen.matches, seen.text) == (len(expected), "".join(expected[-1:]))


def test_endless_output_with_no_newline_takes_bounded_memory(monkeypatch):
    monkeypatch.setattr(output, "MAX_HELD_BYTES", 2**21)
    stream = Output([pattern := r"(\S+) seconds"])
    tracemalloc.start()
    for index in range(64):
        stream.add(b"x" * 2**20 + b" 1.5 seconds " * (index == 20))
    seen, (_, peak) = stream.finish()[pattern], tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (seen.matches, seen.text) == (1, "1.5")
    assert peak < 2**24
    assert stream.tail == "x" * output.TAIL_BYTES


@pytest.mark.parametrize(
    ("printed", "pattern", "result"),
    [
        ("t 1.0D-03", r"t (\S+)", 1e-3),
        ("t 0.1", r"t (\S+)", 0.1),  # 0.06 s, rounded
        ("t 0.10", r"t (\S+)", "exceeds the 0.06 s"),
        ("t 0.05, 3", r"t ([\d.]+)", 0.05),
        ("t....0.05s", r"(\d\.\d+)s", 0.05),
        ("t 0.000", r"t (\S+)", "print more digits"),
        ("t -1", r"t (\S+)", "positive"),
        ("t NaN", r"t (\S+)", "not a finite number"),
        ("t 1e999", r"t (\S+)", "exceeds"),
        ("t 1.5ms", r"t (\S+)", "keep a unit"),
        ("t ******", r"t (\S+)", "Fortran"),
        ("t 0.01\nt 0.01", r"t (\S+)", "matches 2 times"),
    ],
)
def test_a_printed_time_is_read_or_refused(printed, pattern, result):
    seen = found(pattern, printed.encode())
    if isinstance(result, str):
        with pytest.raises(timer.BadTime, match=result):
            timer.seconds(seen, 1, 0.06)
    else:
        assert timer.seconds(seen, 1, 0.06) == result


@pytest.mark.parametrize(
    ("printed", "pattern", "is_cut"),
    [
        ("t 1.5e-03", r"t ([\d.]+)", True),
        ("t 1,234", r"t (\d+)", True),
        ("t 1,234", r"(\d+)$", True),
        ("t 3.14", r"t (\d+)", True),
        ("t 10.01", r"t.*(\d+\.\d+)", True),
        ("t -1.5", r"([\d.]+)", True),
        ("t 3.14159", r"t (\d\.\d\d)\d*", False),
        ("t 0.05,3", r"t ([\d.]+)", False),
        ("7,234", r"^\d+,(\d+)", False),
        ("t 42.", r"t (\d+)", False),
        ("step-5", r"step-(\d+)", False),
        ("t....0.05s", r"(\d\.\d+)s", False),
    ],
)
def test_a_pattern_that_takes_only_a_part_of_a_number_is_noticed(printed, pattern, is_cut):
    seen = found(pattern, printed.encode())
    assert numbers.is_cut(seen.text, seen.before, seen.after) is is_cut
