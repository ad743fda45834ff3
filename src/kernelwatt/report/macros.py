"""Write macros.tex, with which a paper quotes the values of claims and speed-ups."""

from collections.abc import Iterator

from kernelwatt.analysis import units
from kernelwatt.analysis.claims import verdicts
from kernelwatt.analysis.claims.evaluation import ClaimResult, EvaluatedClaim
from kernelwatt.analysis.groups import label
from kernelwatt.analysis.speed_ups import SpeedUp
from kernelwatt.records.key import group_by
from kernelwatt.report import claim_text, names
from kernelwatt.report.sections import speed_ups
from kernelwatt.report.sections.across import varied_params
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables import as_latex

OF_CLAIMS = ("kwclaim", "kwlow", "kwhigh", "kwpublished", "kwverdict", "kwverdicttext", "kwwhere")
OF_SPEED_UPS = ("kwspeedup", "kwspeeduplow", "kwspeeduphigh", "kwspeedupwhere")
_KWVERDICT = {verdicts.OTHER_MAGNITUDE: "same direction but another size"}
r"""A manuscript may test the text of \kwverdict, so that text must not follow the report's."""
_PREAMBLE = r"""% \input this in the preamble. \kwclaim{NAME} is a claim's value,
% \kwlow and \kwhigh the ends of its 95% interval, \kwpublished the first published value,
% \kwverdicttext the verdict on that, and \kwwhere the device and the sizes.
% \kwspeedup{WORKLOAD/BACKEND} is a speed-up over the study's baseline, \kwspeeduplow and
% \kwspeeduphigh the ends of its 95% interval, and \kwspeedupwhere what it was measured on.
\providecommand{\kwlookup}[2]{\ifcsname kw:#1:#2\endcsname\csname kw:#1:#2\endcsname
  \else\errmessage{kernelwatt has no claim or speed-up #2}\fi}
"""
_WARNING = r"""\PackageWarningNoLine{kernelwatt}{Some values rest on records that were measured
  elsewhere, or whose source has changed. See \protect\kwwhere and \protect\kwspeedupwhere}"""


def macros(evaluated: list[EvaluatedClaim], sections: list[Section]) -> str:
    """Return the text of macros.tex. The sections come in the study's order."""
    lines = [
        rf"\providecommand{{\{macro}}}[1]{{\kwlookup{{{macro}}}{{#1}}}}"
        for macro in (*OF_CLAIMS, *OF_SPEED_UPS)
    ]
    cells = [cell for one in evaluated for result in one.results for cell in result.cells]
    for one in evaluated:
        for key, result in _claim_keys(one).items():
            lines += _definitions(OF_CLAIMS, key, _claim_texts(one, result))
    for key, (own, params) in _speed_up_keys([s for s in sections if s.results.baseline]).items():
        lines += _definitions(OF_SPEED_UPS, key, _speed_up_texts(own, params))
        cells.append(own.cell)
    if any("origin" in cell for cell in cells):
        lines.append(_WARNING)
    return _PREAMBLE + "".join(f"{line}\n" for line in lines)


def _definitions(own: tuple[str, ...], key: str, texts: list[str]) -> Iterator[str]:
    for macro, text in zip(own, texts, strict=True):
        yield rf"\expandafter\def\csname kw:{macro}:{key}\endcsname{{{as_latex.text(text)}}}"


def _claim_keys(one: EvaluatedClaim) -> dict[str, ClaimResult | None]:
    """Return the claim's first result as NAME, and its first on each device as NAME/DEVICE."""
    name = names.joined(one.claim["name"])
    keyed: dict[str, ClaimResult | None] = {name: next(iter(one.results), None)}
    for result in one.results:
        keyed.setdefault(f"{name}/{names.joined(claim_text.where(result))}", result)
    return keyed


def _claim_texts(one: EvaluatedClaim, result: ClaimResult | None) -> list[str]:
    claim, stated = one.claim, one.claim["published"][0]
    theirs = claim_text.published(claim, stated).rstrip("×")
    if not result:
        return [*[units.MISSING] * 3, theirs, *[verdicts.UNTESTABLE] * 2, units.MISSING]
    ends = [claim_text.stated_value(claim, end) for end in result.interval or ()]
    texts = claim_text.value_text(claim, result.value), *(ends or [units.MISSING] * 2)
    word, where = one.verdict(result, stated).word, claim_text.basis(claim, result)
    return [*(text.rstrip("×") for text in texts), theirs, _KWVERDICT.get(word, word), word, where]


def _speed_up_keys(sections: list[Section]) -> dict[str, tuple[SpeedUp, str]]:
    """Return each speed-up by its keys, with the parameters that set its problem apart.

    A short key selects by the study's order, so that noise in the times cannot move it to another
    problem. For a workload that the study measured itself, it never selects an included cell.
    """
    keyed: dict[str, tuple[SpeedUp, str]] = {}
    for workload, own in group_by(sections, lambda section: section.setting.workload).items():
        anchor, short = own[0].results.anchor, varied_params([s.timed[0] for s in own])
        is_own = any(not section.setting.origin for section in own)
        for section in own:
            found, params = speed_ups.of_section(section), short[section.setting.params]
            keyed |= {speed_ups.macro_key(one, section): (one, params) for one in found}
            alike = group_by(found, lambda o: (o.cell["backend"], o.cell["device"], o.cell["n"]))
            for variants in () if section.setting.origin and is_own else alike.values():
                best = min(variants, key=lambda one: one.cell["timing"]["kernel_s"])
                keys = {anchor(label(one.cell)): one for one in variants}
                keys[f"{anchor(best.cell['backend'])}/best"] = best
                for key, one in keys.items():
                    keyed.setdefault(f"{anchor(workload)}/{key}", (one, params))
    return keyed


def _speed_up_texts(own: SpeedUp, params: str) -> list[str]:
    ratio, cell = own.of(own.time), own.cell
    assert ratio
    ends = [units.significant(end) for end in ratio.interval or ()] or [units.MISSING] * 2
    details = (
        " against ".join(dict.fromkeys([cell["device"], own.baseline["device"]])),
        cell["precision"],
        f"n = {units.size(cell['n'])}",
        params,
        names.of_protocol(cell["protocol"]["name"]),
        label(cell).removeprefix(cell["backend"]).strip(" ()"),
    )
    where = [", ".join(filter(None, details)), *["whole processes"] * (own.time == "total_s")]
    where += claim_text.caveats([cell, own.baseline])
    return [units.significant(ratio.value), *ends, "; ".join(where)]
