"""Voxel's part of the report: a slice of the map, the profile with depth, and the fractions."""

import base64
import io
from collections.abc import Iterator

from PIL import Image, ImageDraw

from kernelwatt.api.errors import BadInput
from kernelwatt.records.key import Axes, group_by
from kernelwatt.records.schema import Record
from kernelwatt.records.section_writer import SectionWriter
from kernelwatt.workloads.voxel._colours import DECADES, LEVELS, PALETTE

MAX_POINTS = 100
_DEPTH, _ABSORBED = "Depth z", "Absorbed fraction per mm"


def section(cells: list[Record], report: SectionWriter) -> None:
    """Show one setting's map, and each backend's profile and fractions at its largest n."""
    by_size = sorted(cells, key=lambda cell: cell["n"])
    series = group_by(by_size, lambda cell: (cell["backend"], Axes.of(cell), cell["device"]))
    largest = [own[-1] for own in series.values()]
    if with_slice := [cell for cell in by_size if "slice" in cell.get("picture", {})]:
        _show_slice(with_slice[-1], report)
    if points := [point for cell in largest for point in _profile(cell)]:
        report.plot(
            "depth",
            "Absorption against depth, at each backend's largest n",
            points,
            x=_DEPTH,
            y=_ABSORBED,
            series="Backend",
            units={_DEPTH: "mm"},
            log=[_ABSORBED],
        )
    if answered := [cell for cell in largest if _number(cell, "absorbed") is not None]:
        _show_fractions(answered, report)


def _show_slice(cell: Record, report: SectionWriter) -> None:
    picture = cell["picture"]
    plane, scale, sides = picture["slice"], picture["scale"], (picture["width"], picture["height"])
    if not all(map(_is_ordinary, (*sides, plane["voxel_mm"], plane["peak_per_mm3"]))):
        return
    title = f"A slice of the absorption map, from {cell['backend']} at n = {cell['n']:,}"
    try:
        report.image(title, base64.b64decode(picture["png"]))
    except (ValueError, BadInput):  # an included bundle may hold anything
        return
    across = "y" if plane["normal"] == "x" else "x"
    width_mm, height_mm = (side * plane["voxel_mm"] for side in sides)
    sentences = [
        f"The slice shows the voxels at {plane['normal']} = {plane['index']}: {width_mm:.4g} mm"
        f" of {across} from left to right, and {height_mm:.4g} mm of z downwards."
    ]
    if scale > 1:
        sentences.append(f"A pixel is the mean of {scale} × {scale} voxels.")
    if not plane["peak_per_mm3"]:
        report.text(" ".join([*sentences, "Nothing was absorbed in them."]))
        return
    if plane["decades"] == DECADES:
        report.image("Its colours, as a share of the peak", _colour_bar())
    sentences.append(
        f"The colours span {plane['decades']} decades below the peak, which is an absorbed fraction"
        f" of {plane['peak_per_mm3']:.3g} per mm³. Black is less than that range, or nothing."
    )
    report.text(" ".join(sentences))


def _colour_bar() -> bytes:
    """Return a PNG of the colour scale, with a label at each decade."""
    margin, level_width = 20, 17
    bar = Image.frombytes("RGB", (LEVELS, 1), PALETTE[3:])
    bar = bar.resize((LEVELS * level_width, 16), Image.Resampling.NEAREST)
    image = Image.new("RGB", (bar.width + 2 * margin, 44), "white")
    image.paste(bar, (margin, 4))
    draw = ImageDraw.Draw(image)
    for decade in range(DECADES + 1):
        x = margin + bar.width - bar.width * decade // DECADES
        draw.line((x, 20, x, 24), "black")
        draw.text((x, 26), f"1e-{decade}" if decade else "1", "black", anchor="ma", font_size=13)
    image.save(png := io.BytesIO(), "png", optimize=True)
    return png.getvalue()


def _profile(cell: Record) -> Iterator[dict[str, object]]:
    for curve in cell.get("curves", [])[:1]:
        depths = curve.get("depths_mm", [])[:MAX_POINTS]
        for depth, value in zip(depths, curve["measured"], strict=False):
            if _is_ordinary(depth) and _is_ordinary(value) and value > 0:
                yield {"Backend": cell, _DEPTH: float(depth), _ABSORBED: float(value)}


def _show_fractions(cells: list[Record], report: SectionWriter) -> None:
    rows: list[dict[str, object]] = [
        {
            "Backend": cell,
            "Device": cell["device"],
            "Largest n": cell["n"],
            "Absorbed": _number(cell, "absorbed"),
            "Standard error": _rough(_number(cell, "standard_error")),
            "Escaped": _number(cell, "escaped"),
            "Expired": _number(cell, "expired"),
        }
        for cell in cells
    ]
    best = max(cells, key=lambda cell: _number(cell, "reference_n") or 0)
    if (value := _number(best, "reference_value")) is not None:
        reference: dict[str, object] = {
            "Backend": "Reference",
            "Device": None,
            "Largest n": int(_number(best, "reference_n") or 0) or None,
            "Absorbed": value,
            "Standard error": _rough(_number(best, "reference_standard_error")),
        }
        rows.insert(0, reference)
    report.table("fractions", "The fractions of the photons' weight", rows)
    note = "The standard error is that of the absorbed fraction."
    if any(_number(cell, "expired") is None for cell in cells):
        note += " A backend with no expired fraction counts that weight as escaped."
    report.text(note)


def _number(cell: Record, key: str) -> float | None:
    value = cell.get("answer", {}).get(key)
    return float(value) if isinstance(value, int | float) and _is_ordinary(value) else None


def _rough(value: float | None) -> float | None:
    return value and float(f"{value:.2g}")


def _is_ordinary(value: float) -> bool:
    """Return whether a number from a bundle is one that a plot's axis can take."""
    return value == 0 or 1e-60 < abs(value) < 1e60
