"""Render records as one HTML page that needs no network."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from kernelwatt.analysis.claims.evaluation import evaluate
from kernelwatt.records.claim import Claim
from kernelwatt.report.assets import Assets, size
from kernelwatt.report.content import View
from kernelwatt.report.macros import macros
from kernelwatt.report.results import Results
from kernelwatt.report.tables.as_latex import latex
from kernelwatt.report.views import (
    claims,
    devices,
    energy,
    energy_tables,
    history,
    method,
    missing,
    overview,
    profiles,
    workload,
)

PAGE_BYTES, BLOCK_BYTES = 9_900_000, 6_000_000
"""The most that the page may take, and the most that its blocks may take without their plots."""


def page(
    title: str,
    results: Results,
    stated_claims: Sequence[Claim] = (),
    *,
    runs: Sequence[Path] | None = None,
    files: dict[str, bytes] | None = None,
    processes: int = 1,
) -> str:
    """Return the report's HTML.

    Args:
        title: The page's title.
        results: What was measured.
        stated_claims: The study's claims.
        runs: The bundles of the study's history, from the oldest, or None if it keeps none.
        files: If it is given, it receives the page's plots, tables and LaTeX, by their paths in the
            generated folder.
        processes: How many processes may draw plots at once.
    """
    here = Path(__file__).parent
    assets = Assets(files, has_own_cells=any("origin" not in cell for cell in results.timed))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([here / "templates", here / "static"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    evaluated = evaluate(list(stated_claims), results.measurements)
    sections = workload.sections(results)
    assets.keep("latex/macros.tex", macros(evaluated, sections))
    otherwise = "The study states no claims."
    assets.keep("latex/claims.tex", latex(claims.tables(evaluated), otherwise=otherwise))
    for name, text in energy_tables.latex_files(results, booktabs=True).items():
        assets.keep(f"latex/{name}", text)
    of_workloads = list(workload.views(sections, results, assets))
    views = [
        overview.view(title, results, assets),  # after the workloads, whose failures it reports
        *of_workloads,
        claims.view(evaluated, results) if evaluated else None,
        energy.view(results),
        devices.view(results),
        profiles.view(results),
        None if runs is None else history.view(runs, results),
        missing.view(results),
        method.view(results, templates.get_template("method.html")),
    ]
    shown = _within_budget(list(filter(None, views)), assets)
    html = templates.get_template("page.html").render(
        title=title, views=shown, has_files=files is not None
    )
    html = _without_dead_links(html)
    return assets.with_plots(html, PAGE_BYTES - size(html), processes)


def _within_budget(views: list[View], assets: Assets) -> list[tuple[View, Markup, Markup, int]]:
    """Return each view with the HTML of its intro and its blocks, and a count of those left out.

    Every view's first block gets room first. The study's own blocks follow, taken from the views in
    turn, and then the included ones. A block that gets no room still saves its files.
    """
    intros = [assets.html(view.intro) for view in views]
    places = [(v, k) for v, view in enumerate(views) for k in range(len(view.blocks))]
    places.sort(key=lambda at: (at[1] > 0, views[at[0]].blocks[at[1]].is_included, at[1]))
    kept, room = {}, BLOCK_BYTES - sum(map(size, intros))
    for v, k in places:
        if size(html := assets.html([views[v].blocks[k]])) <= room:
            kept[v, k] = html
            room -= size(html)
    found = []
    for v, (view, intro) in enumerate(zip(views, intros, strict=True)):
        own = [kept[v, k] for k in range(len(view.blocks)) if (v, k) in kept]
        found.append((view, intro, Markup("\n").join(own), len(view.blocks) - len(own)))
    return found


def _without_dead_links(html: str) -> str:
    """Remove the links to blocks that got no room. Users' text is escaped, so it never matches."""
    anchors = set(re.findall(r' id="([^"]+)"', html))
    return re.sub(r' href="#([^"]+)"', lambda link: link[0] if link[1] in anchors else "", html)
