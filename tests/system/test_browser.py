"""What readers do with the report, in headless Chromium at the widths of a desktop and a phone."""

import subprocess
from importlib.util import find_spec

import pytest
from support import needs
from support.claims import claims_in
from support.records import doubted, metered, record
from support.reports import page

from kernelwatt import shipped
from kernelwatt.records import bundle

ODD = "<img src=x onerror=alert(1)> " + "long" * 30
SECONDS = dict(zip("abcdefgh", [3, 2e-5, 4e-3, 9e-4, 10, 1.5e-6, 0.2, 7e-2], strict=True))
SCREENS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 360, "height": 740}}
RANKING = "figure:visible:has(table[aria-label^='Ranking at'])"
SCREENS_LONG = "document.documentElement.scrollHeight / innerHeight"


@pytest.fixture(scope="module")
def browser():
    if not find_spec("playwright"):
        needs.lacking("playwright is not installed (pip install playwright)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.program("chromium"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with own cells, a history, odd names and the reference results."""
    folder = tmp_path_factory.mktemp("report")
    mine = {"workload": "mine", "measured_at": "2026-01-02"}
    own = [record(name, kernel_s, **mine) for name, kernel_s in SECONDS.items()]
    own += [
        record("a", 1e-7, n=9, **mine),
        metered("a", **mine),
        record(status="failed", reason=ODD),
    ]
    own += [
        doubted("cached", 1e-9, unranked=[ODD], **mine),
        record(ODD, workload=ODD, device=ODD, prepares=ODD, origin=ODD),
    ]
    earlier = record("a", 6, workload="mine", measured_at="2026-01-01", source_hash="1" * 16)
    (folder / "earlier.jsonl").write_bytes(bundle.dump([earlier]))
    included = [
        r | {"origin": name} for name, path in shipped.bundles().items() for r in bundle.read(path)
    ]
    listings = {"files_of": {"mine": {"a": ["a.py"]}}, "texts": {"a.py": f"SOURCE {ODD}"}}
    keys = {"labels": {"b": "Label B"}, "runs": [folder / "earlier.jsonl"], "processes": 2}
    html = page("My study", own + included, claims_in("  - default"), listings, **keys)
    (folder / "index.html").write_text(html, "utf-8")
    return (folder / "index.html").as_uri()


@pytest.fixture(params=SCREENS)
def tab(browser, report, request):
    tab, mishaps = browser.new_page(offline=True, viewport=SCREENS[request.param]), []
    tab.on("pageerror", mishaps.append)
    tab.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda own: own.url.startswith(report) or mishaps.append(own.url))
    tab.goto(report)
    yield tab
    tab.close()
    assert mishaps == []


def go(tab, anchor):
    script = """anchor => location.hash === '#' + anchor || new Promise(done => {
        addEventListener('hashchange', () => done(), {once: true});
        location.hash = anchor;
    })"""
    tab.evaluate(script, anchor)


def click_view(tab, name):
    tab.locator("nav").get_by_role("link", name=name, exact=True).click()
    tab.locator(f"nav [aria-current]:text-is('{name}')").wait_for()


def choose(tab, selector, value):
    before = tab.url
    tab.locator(".view:visible").get_by_label(selector, exact=True).select_option(value)
    tab.wait_for_url(lambda url: url != before)
    tab.evaluate("new Promise(done => requestAnimationFrame(done))")


def backends(table):
    return table.locator("tbody tr:visible td:nth-child(2)").all_inner_texts()


def test_the_overview_fits_two_screens_and_leads_to_a_winners_ranking(tab):
    assert tab.evaluate(SCREENS_LONG) <= 2
    shown = tab.locator("main").inner_text()
    assert shown.startswith("My study")
    assert (
        shown.index("1 failed") < shown.index("Measured here") < shown.index("Measured elsewhere")
    )
    assert tab.locator(".panels svg:visible").count() > 0
    tab.locator("main").get_by_role("link", name="mine", exact=True).click()
    assert "f wins" in tab.locator("#workload-mine").inner_text()
    assert tab.locator(".view:visible").count() == 1


def test_no_view_or_choice_needs_more_than_eight_screens_or_hides_a_main_value(tab):
    anchors = tab.eval_on_selector_all(".view, [data-choice]", "all => all.map(own => own.id)")
    assert {"claims", "energy", "devices", "profiles", "history", "method"} < set(anchors)
    overflowing = """() => [...document.querySelectorAll('.current td:not(.minor)')]
        .filter(td => td.checkVisibility() && td.getBoundingClientRect().right > innerWidth)
        .map(td => td.closest('table').ariaLabel)"""
    for anchor in anchors:
        go(tab, anchor)
        assert tab.evaluate(SCREENS_LONG) <= 8, anchor
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), anchor
        if tab.viewport_size == SCREENS["phone"]:
            tab.evaluate(
                "document.querySelectorAll('.current details').forEach(d => d.open = true)"
            )
            assert tab.evaluate(overflowing) == [], anchor
            tab.evaluate(
                "document.querySelectorAll('.current .folded').forEach(d => d.open = false)"
            )


def test_selectors_choose_one_ranking_which_has_an_address_and_a_way_back(tab):
    click_view(tab, "slab")
    assert "cuda_tuned and mpi_cuda are tied" in tab.locator("main").inner_text()
    choose(tab, "Device", "NVIDIA H200 (measured elsewhere)")
    choose(tab, "Precision", "f64")
    for _ in range(2):
        shown = tab.locator("#workload-slab .pane:visible").inner_text()
        assert shown.startswith("slab, f64")
        assert ("Ranking on NVIDIA H200" in shown, "H100 80GB" in shown) == (True, False)
        assert tab.locator(RANKING).count() == 1
        tab.reload()
    tab.go_back()
    tab.locator(".pane:visible h3:text('slab, f32')").wait_for()
    tab.go_back()
    tab.go_back()
    tab.locator("h1:visible").wait_for()


def test_the_navigation_and_a_tables_headings_stay_in_view(tab):
    tab.set_viewport_size(tab.viewport_size | {"height": 400})
    go(tab, "workload-mine")
    table = tab.locator(RANKING).first
    table.locator("tbody tr").nth(3).evaluate("row => scrollBy(0, row.getBoundingClientRect().top)")
    assert tab.locator("nav").bounding_box()["y"] == 0
    assert 0 <= table.locator("thead").bounding_box()["y"] < 50
    go(tab, "claims")
    box = tab.locator(".scroll:visible").first
    box.evaluate("box => box.scrollTop = 900")
    assert box.locator("thead").bounding_box()["y"] == pytest.approx(box.bounding_box()["y"], abs=2)


def test_a_column_sorts_by_value_and_a_filter_says_when_nothing_matches(tab):
    go(tab, "workload-mine")
    table = tab.locator(RANKING).first
    fastest_first = [{"b": "Label B"}.get(name, name) for name in sorted(SECONDS, key=SECONDS.get)]
    table.get_by_role("button", name="Backend").click()
    assert backends(table) == sorted(fastest_first, key=str.lower)
    for expected in fastest_first, fastest_first[::-1]:
        table.get_by_role("button", name="Kernel").click()
        assert backends(table) == expected
    table.get_by_label("Filter rows").fill("900  D")
    assert backends(table) == ["d"]
    table.get_by_label("Filter rows").fill("fortran")
    assert table.get_by_role("status").inner_text() == "No row matches “fortran”."
    table.get_by_label("Filter rows").fill("")
    assert (len(backends(table)), table.get_by_role("status").is_visible()) == (len(SECONDS), False)


def test_a_point_gives_its_value_and_interval_to_the_pointer_and_the_keyboard(tab):
    go(tab, "workload-mine")
    first, tooltip = tab.locator(".points circle:visible").first, tab.get_by_role("tooltip")
    first.hover()
    assert "Size n: 9\nTime of one run: 100\xa0ns (95% interval" in tooltip.inner_text()
    tab.mouse.move(0, 0)
    assert not tooltip.is_visible()
    first.focus()
    tab.keyboard.press("ArrowRight")
    assert "3\xa0s (95% interval 2.967\xa0s to 3.033\xa0s)" in tooltip.inner_text()
    box = tooltip.bounding_box()
    assert 0 <= box["x"] <= tab.viewport_size["width"] - box["width"]


def test_a_backends_name_opens_its_source_and_back_returns_to_the_table(tab):
    go(tab, "workload-mine")
    name = tab.locator(RANKING).first.get_by_role("link", name="a", exact=True)
    name.scroll_into_view_if_needed()
    before = tab.evaluate("scrollY")
    name.click()
    tab.locator("pre:visible:has-text('SOURCE')").wait_for()
    assert 0 <= tab.locator("pre:visible").bounding_box()["y"] < tab.viewport_size["height"]
    tab.go_back()
    tab.wait_for_function("top => Math.abs(scrollY - top) < 2", arg=before)


def test_the_history_marks_what_changed(tab):
    click_view(tab, "History")
    tab.locator(".points circle:visible").nth(1).focus()
    assert "Changed: its source changed" in tab.get_by_role("tooltip").inner_text()


def test_without_javascript_everything_is_there(browser, report):
    tab = browser.new_page(java_script_enabled=False)
    tab.goto(report)
    for selector in (".view", ".pane", "table", ".panels svg", "pre"):
        assert tab.locator(f"{selector}:visible").count() == tab.locator(selector).count() > 0


def test_in_print_everything_is_there(browser, tmp_path):
    records = [record("a", device="One"), record("b", device="Two"), doubted("c", precision="f64")]
    listings = {"files_of": {"rng": {"a": ["a.py"]}}, "texts": {"a.py": "SOURCE"}}
    (tmp_path / "index.html").write_text(page("t", records, (), listings), "utf-8")
    tab = browser.new_page()
    tab.goto(f"{(tmp_path / 'index.html').as_uri()}#workload-rng")
    tab.pdf(path=tmp_path / "page.pdf")
    text = subprocess.check_output(
        [needs.program("pdftotext"), tmp_path / "page.pdf", "-"], text=True
    )
    expected = (
        "Measured here",
        "Ranking on Two",
        "rng, f64",
        "Phases at",
        "SOURCE",
        "Winners and ties",
    )
    assert [own for own in expected if own not in text] == []


def test_a_backend_has_one_colour_throughout(browser, report):
    tab = browser.new_page()
    tab.goto(report)
    script = "all => all.map(one => [one.parentNode.textContent, one.style.background])"
    pairs = {tuple(pair) for pair in tab.eval_on_selector_all("td .backend i", script)}
    assert len(pairs) == len(dict(pairs)) > len(SECONDS)
