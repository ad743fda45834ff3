"""Drawing a plot from its data."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelwatt.report import formats
from kernelwatt.report.plots.images import draw_all
from kernelwatt.report.plots.plot import N_AXIS, Axis, Line, Panel, Plot, Point, in_rows
from kernelwatt.report.plots.scales import y_scale
from kernelwatt.report.plots.styles import dashes, styles

TIME = Axis("Time", formats.SECONDS)


def drawn(panel, widths=()):
    [images] = draw_all([(Plot("p", "A plot", [panel]), list(widths))], 1)
    return images


def numbers(pattern, html):
    return [tuple(map(float, found)) for found in re.findall(pattern, html)]


def test_a_marker_lies_at_the_ticks_of_its_values_and_under_its_tooltip():
    points = [Point(10, 1e-3), Point(1000, 0.1), Point(100, 1e-2)]
    html = drawn(Panel("Title", N_AXIS, TIME, [Line("a", points, marker="o")])).html
    markers = numbers(r'<use [^>]* x="(\S+)" y="(\S+)"', html)
    circles = numbers(r'<circle cx="(\S+)" cy="(\S+)"', html)
    assert [pytest.approx(own, abs=0.1) for own in markers] == circles
    for (x, y), size, time in zip(circles, ["10", "1,000", "100"], ["1", "100", "10"], strict=True):
        assert numbers(rf'x="(\S+)" y="(\S+)"[^>]*>{size}<', html)[0][0] == pytest.approx(
            x, abs=0.1
        )
        assert numbers(rf'x="(\S+)" y="(\S+)"[^>]*>{time}\sms<', html)[0][1] == pytest.approx(
            y, abs=3
        )
    assert {"Title", "Size n", "Time"} <= set(re.findall(r">([^<]+)</text>", html))


def test_a_sideways_panel_has_its_first_row_on_top():
    lines = [Line(name, [Point(5, seconds)], marker="s") for name, seconds in (("a", 1), ("b", 9))]
    html = drawn(in_rows("Title", TIME, lines)).html
    first, second = numbers(r'<circle cx="(\S+)" cy="(\S+)"', html)
    assert (first[0] < second[0], first[1] < second[1]) == (True, True)
    assert "Backend: b\nTime: 9\xa0s" in html


@pytest.mark.filterwarnings("error")
def test_any_name_and_line_style_can_be_drawn():
    names = ["$\\frac$", "Ядро", "核", "a\x00\nb", "x" * 300, '<g id="line9-0">', "", "h"]
    lines = [
        Line(n, [Point(1, 1), Point(2, 0)], marker="*", dashes=dashes(k))
        for k, n in enumerate(names)
    ]
    images = drawn(
        Panel(" ".join(names), Axis(names[0]), Axis(names[4], formats.RATIO), lines), [1]
    )
    assert images.pdfs[0].startswith(b"%PDF")
    assert "&lt;g id=" in images.html


@settings(max_examples=60)
@given(st.lists(st.floats(1e-15, 1e18), min_size=1, max_size=4), st.booleans())
def test_an_axis_covers_its_values_and_has_a_few_ticks(values, is_log):
    scale = y_scale(Axis("y", formats.SECONDS, is_log), [Line("a", [Point(1, y) for y in values])])
    assert all(0 < scale.fraction(value) < 1 for value in values)
    assert 2 <= len(scale.ticks) <= 6
    assert all(scale.low <= tick <= scale.high for tick in scale.ticks)


def test_a_workloads_own_backends_get_colours_of_their_own():
    found = styles([["cuda_tuned", "mine", "other", "third"], ["mine", "fourth"]])
    assert len({found[name].colour for name in ("cuda_tuned", "mine", "other", "third")}) == 4
    assert found["fourth"].colour != found["mine"].colour
