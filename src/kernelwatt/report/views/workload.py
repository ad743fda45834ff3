"""A workload's view: a pane for each of its settings, with selectors to choose among them."""

import re
from collections.abc import Iterator

from markupsafe import Markup

from kernelwatt.analysis import merging, units
from kernelwatt.analysis.energy import is_of_program
from kernelwatt.analysis.groups import Setting, bundle_of, date, setting
from kernelwatt.analysis.tuning import Tuning, tunings
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import names
from kernelwatt.report.assets import Assets
from kernelwatt.report.content import Block, Item, View, aside, definitions, link, paragraph
from kernelwatt.report.device_filter import ALL_DEVICES
from kernelwatt.report.results import Results, device_text, problem_text
from kernelwatt.report.sections import (
    across,
    mpi_against_gpu,
    phases,
    rankings,
    scaling,
    sizes,
    source,
    speed_ups,
    time_to_error,
    tuning,
    workload_hooks,
)
from kernelwatt.report.sections.section import Section
from kernelwatt.report.tables import as_html, as_latex

SELECTORS = "Device", "Precision", "Parameters", "Protocol"


def sections(results: Results) -> list[Section]:
    """Return a section for each setting, in the study's order."""
    return [Section(cells, results) for cells in group_by(results.timed, setting).values()]


def views(all_sections: list[Section], results: Results, assets: Assets) -> Iterator[View]:
    """Yield a view for each workload, and save each section's LaTeX file for a paper."""
    tuned = group_by(
        tunings(results.records, results.measurements), lambda own: setting(own.winner.cell)
    )
    # A view opens with the setting of its first row in the overview.
    rows = {key: k for k, key in enumerate(group_by(results.headlines, lambda h: setting(h.cell)))}
    ordered = sorted(
        all_sections, key=lambda s: (bool(s.setting.origin), rows.get(s.setting, len(rows)))
    )
    for workload, own in group_by(ordered, lambda one: one.setting.workload).items():
        timed = [cell for section in own for cell in section.timed]
        ranked, short = list(filter(is_ranked, timed)), across.varied_params(timed)
        compared = [
            *across.parameter_blocks(ranked, results),
            *across.precision_blocks(ranked, results),
        ]
        included = [block for block in compared if block.is_included]
        blocks = [
            *(_pane(one, short[one.setting.params], tuned, assets) for one in own),
            *(block for block in compared if not block.is_included),
            Block(
                "Included parameter sets and precisions compared", included, True, is_included=True
            ),
            *source.blocks(timed, results),
        ]
        intro = [paragraph(_description(timed[0], results))]
        yield View(results.anchor("workload", workload), workload, intro, blocks, SELECTORS, True)


def _description(cell: Record, results: Results) -> str:
    """Return two sentences on a workload: from its problem's docstring, as far as that goes."""
    name, unit = cell["workload"], cell["unit"]
    info = results.listings.get("workloads", {}).get(name)
    text = " ".join(info["description"].split()) if info else ""
    if is_of_program(cell):
        text = f"{name} is a program, which runs as a process of its own for each sample."
    elif cell.get("provenance", {}).get("shared_process"):
        text = f"{name} compares Python functions that are given the same inputs."
    elif not text:
        text = f"{name} is a workload whose description is not available to this study."
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", text if text[-1] in ".!?" else f"{text}.")
    return " ".join([*sentences, f"Its work is counted in {unit}s, and n is its size."][:2])


def _pane(
    section: Section, params: str, tuned: dict[Setting, list[Tuning]], assets: Assets
) -> Block:
    path = f"latex/{section.name}.tex"
    otherwise = "Every cell of this section is unranked."
    assets.keep(path, as_latex.latex(rankings.for_a_paper(section), otherwise=otherwise))
    paper = assets.links({"Times for a paper (LaTeX)": path})
    items: list[Item] = [
        aside(Markup("{}<br>{} {}").format(section.setting.params, _origin(section), paper)),
        *_rankings(section, params),
        *tuning.blocks(section, tuned.get(section.setting, [])),
        *speed_ups.blocks(section),
        *time_to_error.blocks(section),
        *sizes.blocks(section),
        *scaling.blocks(section),
        *phases.blocks(section),
        *mpi_against_gpu.blocks(section),
        *workload_hooks.blocks(section),  # last, so that it cannot take the name of another's file
        Block("What each backend does", _notes(section), is_folded=True),
    ]
    own = section.setting
    details = own.workload, own.precision, params, names.of_protocol(own.protocol)
    title, is_included = (
        units.with_origin(own.origin, ", ".join(filter(None, details))),
        bool(own.origin),
    )
    return Block(
        title,
        items,
        anchor=section.name,
        is_pane=True,
        is_included=is_included,
        subject=problem_text(own),
    )


def _origin(section: Section) -> Markup:
    days = sorted({date(cell)[:10] for cell in section.timed} - {""})
    when = f" on {' to '.join(dict.fromkeys([days[0], days[-1]]))}" if days else ""
    if not section.setting.origin:
        return Markup("Measured by this study{}.").format(when)
    bundles = list(dict.fromkeys(map(bundle_of, section.timed)))
    text = Markup("Measured elsewhere{}, and included from {}.").format(when, units.listed(bundles))
    return text + (f" {merging.RULE} " + link("merging", "More on merging.") if bundles[1:] else "")


def _rankings(section: Section, params: str) -> Iterator[Block]:
    """Yield the rankings of each choice of device. The view opens with the first."""
    own, results = section.setting, section.results
    has_several = len(section.by_device) > 1

    def block(device: str, anchor: str, items: Iterator[Item]) -> Block:
        name = device_text(own.origin, device)
        choice = name, own.precision, params or own.params, own.protocol
        title = "Ranking of all devices" if device == ALL_DEVICES else f"Ranking on {device}"
        subject = problem_text(own) + f", on {device}" * (device != ALL_DEVICES)
        return Block(title, list(items), False, anchor, choice, only_for=device, subject=subject)

    each = [
        block(
            device,
            results.device_anchor(cells[0]),
            rankings.items(section, cells, device * has_several),
        )
        for device, cells in section.by_device.items()
    ]
    if has_several:
        anchor = results.anchor(section.name, "on", ALL_DEVICES, "")
        together = block(ALL_DEVICES, anchor, rankings.items(section, section.timed))
        # Included devices may never have shared a machine.
        each.insert(len(each) if own.origin else 0, together)
    yield from each


def _notes(section: Section) -> list[Markup]:
    rows = []
    for backend, cells in group_by(section.timed, lambda cell: cell["backend"]).items():
        texts = [cells[-1]["note"]]
        if prepares := next(filter(None, (cell.get("prepares") for cell in cells)), ""):
            texts.append(f"It prepares {prepares}, which its kernel time leaves out.")
        if any(texts):
            name = as_html.backend(section.results.backend(cells[0], backend).backends[0])
            rows.append((name, " ".join(texts)))
    return [definitions(rows)] if rows else []
