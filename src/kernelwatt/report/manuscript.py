"""The LaTeX files: booktabs tables with uncertainties, and a macro for each claim's figure."""

from collections.abc import Iterator

from kernelwatt.analysis.claims import Finding, Judged
from kernelwatt.analysis.groups import label
from kernelwatt.analysis.ranking import Ranking
from kernelwatt.analysis.readings import Reading, Readings
from kernelwatt.analysis.verdicts import UNTESTABLE
from kernelwatt.records.key import group_by
from kernelwatt.report import claim_text, latex, names, units
from kernelwatt.report.latex import Table
from kernelwatt.report.section import Section

MACROS = ("kwclaim", "kwlow", "kwhigh", "kwpublished", "kwverdict", "kwwhere")
_PREAMBLE = r"""% \input this in the preamble. \kwclaim{NAME} is a claim's figure,
% \kwlow and \kwhigh the ends of its 95% interval, \kwpublished the first published value,
% \kwverdict the verdict on that, and \kwwhere the device and the sizes.
\providecommand{\kwlookup}[2]{\ifcsname kw:#1:#2\endcsname\csname kw:#1:#2\endcsname
  \else\errmessage{kernelwatt has no claim #2}\fi}
"""
_WARNING = r"""\PackageWarningNoLine{kernelwatt}{Some claims rest on records that were measured
  elsewhere, or whose source has changed. See \protect\kwwhere}"""
_INTERVALS = "± is half the 95% interval, which allows for the spread between processes."


def times(section: Section, readings: Readings) -> str:
    tables = (_times(section, ranking, readings) for ranking in section.rankings)
    return latex.latex(tables, booktabs=True)


def macros(judged: list[Judged]) -> str:
    """NAME is a claim's first finding, and NAME/DEVICE its first on that device."""
    lines = [rf"\providecommand{{\{macro}}}[1]{{\kwlookup{{{macro}}}{{#1}}}}" for macro in MACROS]
    for one in judged:
        name = names.joined(one.claim["name"])
        keyed: dict[str, Finding | None] = {name: next(iter(one.findings), None)}
        for finding in one.findings:
            keyed.setdefault(f"{name}/{names.joined(claim_text.where(finding))}", finding)
        lines += [
            rf"\expandafter\def\csname kw:{macro}:{key}\endcsname{{{latex.text(text)}}}"
            for key, finding in keyed.items()
            for macro, text in zip(MACROS, _macro_texts(one, finding), strict=True)
        ]
    cells = (cell for one in judged for finding in one.findings for cell in finding.cells)
    lines += [_WARNING] * any("origin" in cell for cell in cells)
    return _PREAMBLE + "".join(f"{line}\n" for line in lines)


def claims(judged: list[Judged]) -> str:
    """A table for each source."""
    headings = ["Published", "On", "Ours", "95% interval", "On", "Verdict"]
    tables = (
        Table(
            f"Claims of {source}" if source else "Claims",
            {"": headings},
            [row for one in own for row in _claim_rows(one)],
            [],
            first="Claim",
            widths_em=(8, 4.5, 6.5, 4.8, 5.5, 10.7, 6),
        )
        for source, own in group_by(judged, lambda one: one.claim["source"]).items()
    )
    return latex.latex(tables, booktabs=True, otherwise="The study states no claims.")


def _times(section: Section, ranking: Ranking, readings: Readings) -> Table:
    cells = [place.record for place in ranking.places]
    devices = [cell["device"] for cell in cells]
    has_several = len(set(devices)) > 1
    headings, columns = ["Device"] * has_several, [devices] * has_several
    for quantity, title, unit in (
        ("kernel_s", "Kernel", "s"),
        ("total_s", "Total", "s"),
        ("rate", f"{cells[0]['unit'].capitalize()}s a second", ""),
    ):
        read = [reading for cell in cells if (reading := readings.read(cell, quantity))]
        scale, unit = units.common_unit([reading.value for reading in read], unit)
        headings.append(f"{title} ({unit})" if unit else title)
        columns.append([_uncertain(reading, scale) for reading in read])
    setting = section.setting
    caption = f"{setting.workload} in {setting.precision} at n = {units.size(ranking.n)}"
    caption += f" ({setting.params})" * bool(setting.params) + f", {setting.protocol} protocol"
    caption += f", on {devices[0]}" * (not has_several)
    rows = [(label(cell), list(row)) for cell, *row in zip(cells, *columns, strict=True)]
    notes = [_INTERVALS, *["Its source has changed since."] * section.source_changed]
    return Table(units.sourced(setting.origin, caption), {"": headings}, rows, notes)


def _uncertain(reading: Reading, scale: float) -> str:
    low, high = reading.interval or (0, 0)
    return units.uncertain(reading.value / scale, (high - low) / 2 / scale)


def _macro_texts(one: Judged, finding: Finding | None) -> list[str]:
    claim, stated = one.claim, one.claim["published"][0]
    theirs = claim_text.published(claim, stated).rstrip("×")
    if not finding:
        return [*[units.MISSING] * 3, theirs, UNTESTABLE, units.MISSING]
    ends = [claim_text.given(claim, end) for end in finding.interval or ()] or [units.MISSING] * 2
    ours = [text.rstrip("×") for text in (claim_text.figure(claim, finding.value), *ends)]
    return [*ours, theirs, one.verdict(finding, stated).word, claim_text.basis(claim, finding)]


def _claim_rows(one: Judged) -> Iterator[tuple[str, list[str]]]:
    claim = one.claim
    for stated in claim["published"]:
        theirs = [claim_text.published(claim, stated), stated["hardware"]]
        for finding in one.findings:
            ours = [claim_text.figure(claim, finding.value), claim_text.interval(claim, finding)]
            where = claim_text.basis(claim, finding)
            yield claim["name"], [*theirs, *ours, where, one.verdict(finding, stated).word]
        if not one.findings:
            yield claim["name"], [*theirs, *[units.MISSING] * 3, UNTESTABLE]
