"""Rankings, cells.csv, and the page as a whole."""

import re
from xml.etree import ElementTree

import pytest
from support import reports
from support.records import CEILING, record
from support.reports import page, report, table, text, view, words

from kernelwatt.analysis import units
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.warnings import of_ranking


def warnings(*records):
    return list(of_ranking([r for r in records if r["kind"] == "cell"], Ceilings(records)))


def rows(*records):
    return reports.rows(cells_csv(records))


def test_a_noisy_total_does_not_pick_one_winner():
    cells = [record("a", 1), record("b", 2), record("c", 3)]
    for cell, passes in zip(cells, ([9, 12, 20], [8, 10, 11], [30, 31, 32]), strict=True):
        cell["timing"] |= {"total_s": passes[1], "total_samples_s": passes}
    assert "By total time, b and a are tied; b is 3.10× ahead of c." in text(cells)


def test_only_cells_of_one_size_are_ranked_together():
    _, files = report([record("a", 5, n=100), record("a", 2, n=10), record("b", 1, n=10)])
    assert [row["Backend"] for row in table(files, "ranking-100")] == ["a"]
    assert [row["× fastest"] for row in table(files, "ranking-10")] == ["1", "2"]


def test_only_cells_of_one_setting_share_a_section():
    others = [{"precision": "f64"}, {"params": {"seed": 2}}, {"origin": "elsewhere"}]
    html = page("t", [record("a"), record("b"), *(record("a", **other) for other in others)])
    assert words(html).count("Ranking at") == 4


def test_a_cpu_cell_says_how_many_threads_it_had():
    assert "12 threads" in page("t", [record(device_kind="cpu", usage={"cpu_threads": 12})])


def test_a_ranking_warns_of_what_undermines_its_ratios():
    found = warnings(
        record("store", 1.5, **CEILING),
        record("a", 1),
        record(
            "b", 2, provenance={"versions": {"driver": "1"}}, conditions=[{"other_processes": 1}]
        ),
        record("c", 3, provenance={"versions": {"driver": "2"}}),
        record("d", 4, conditions=[{"throttle_reasons": []}, {"throttle_reasons": ["power cap"]}]),
    )
    expected = ["driver: 1, 2", "a on Card passes", "b on Card shared", "power cap"]
    assert all(part in text for part, text in zip(expected, found, strict=True))


def test_a_ranking_warns_of_an_old_ceiling_and_a_slow_host():
    today, slow_host = {"measured_at": "2026-01-02T10:00"}, record("c", 4, output_bytes=0)
    slow_host["timing"]["enqueue_s"] = 3.9
    found = warnings(
        record("store", 1, **CEILING, **today),
        record("a", 2, **today),
        record("b", 3, measured_at="2026-01-09T10:00"),
        slow_host,
    )
    expected = ["b on Card is compared with the write bandwidth of another day", "c on Card keeps"]
    assert all(part in text for part, text in zip(expected, found, strict=True))


def test_only_ok_rows_hold_measurements():
    ok, wrong = rows(record(kernel_s=0.5), record(status="wrong"), record(**CEILING))
    assert (float(ok["rate"]), float(ok["total_s"]), ok["joules_per_unit"]) == (2e9, 1, "")
    assert ok["params"] == '{"seed": 1}'
    assert [wrong[key] for key in ("kernel_s", "total_s", "rate")] == ["", "", ""]


def test_every_cell_that_is_not_ok_is_shown():
    statuses = ("skipped", "wrong", "failed", "timeout")
    html = page("t", [record(status=s, reason=f"why {s}", n=n) for s in statuses for n in (7, 9)])
    assert all(f"7 to 9 why {status}" in words(view(html, "missing")) for status in statuses)
    overview = words(view(html, "overview"))
    assert "2 wrong: numpy in rng. 2 failed: numpy in rng. 2 timeout:" in overview
    assert "2 skipped: why skipped." in overview


def test_users_text_stays_text():
    text = '=1+1,"<script>x</script>\n$\\frac$ {{ 7*7 }}'
    hostile = dict.fromkeys(["device", "reason", "note", "origin", "workload", "unit"], text)
    records = [record(text, **hostile), record(**hostile | {"device": "b", "n": 5})]
    records.append(record(text, status="failed", params={text: text}, **hostile))
    html = page(text, records)
    assert html.count("<script") == 2
    assert "&lt;script&gt;x&lt;/script&gt;" in html
    panels = re.findall(r'(?s)<svg viewBox="0.*?</svg>', html.replace("xlink:", ""))
    assert "<script>x</script>" in "".join(ElementTree.fromstring(panels[0]).itertext())
    assert {row["reason"] for row in rows(*records)} == {f"'{text}"}


def test_the_page_needs_no_other_file():
    html = page("t", [record(n=10), record(n=100, spread=0)])
    links = re.findall(r'(?:src|href)="([^"]*)', html)
    assert len(links) > 1
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "url(" not in html


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, "–"), (0, "0 s"), (1.2126e-3, "1.213 ms"), (0.99999e-3, "1 ms"), (1500, "1500 s")],
)
def test_times_are_printed_with_their_unit(seconds, text):
    assert units.seconds(seconds).replace("\xa0", " ") == text


def test_speed_ups_compare_cells_of_one_size():
    times = {"serial": 8.0, "numba_cpu": 2.0, "cuda": 0.5}
    cells = [record(backend, seconds) for backend, seconds in times.items()]
    shown = text([*cells, record("cuda", 0.001, n=10**10), record("serial", 9, n=10**11)])
    assert "Speed-up over the CPU at n = 1e9" in shown
    assert "cuda Card 500 ps 16.0× 4.00×" in shown
    assert table(report(cells[::2])[1], "speed-ups")[1]["Over all cores (numba_cpu)"] == ""
    assert "Speed-up" not in text(cells[1:])


def test_a_ranking_says_when_it_mixes_gpus_of_one_model():
    def shown(*gpus):
        return text([record(f"b{k}", provenance={"card": gpu}) for k, gpu in enumerate(gpus)])

    assert "mix 2 GPUs of model Card" in shown("a", "b", "a")
    assert "These ratios mix" not in shown("a", "a")


def test_the_overview_says_what_was_measured_and_puts_the_studys_own_results_first():
    included = record("a", origin="theirs", device="Other", workload="dsmc")
    html = page(
        "A <title>", [included, record("a", measured_at="2026-01-02T10:00"), record("b", 2)]
    )
    shown = words(view(html, "overview"))
    assert shown.startswith(
        "A &lt;title&gt; This study measured 2 cells of rng on Card, last on 2026-01-02."
    )
    order = [
        shown.index(own)
        for own in ("Measured here", "Card: 1 workload", "Measured elsewhere", "Other: 1")
    ]
    assert order == sorted(order)
    assert "<svg" in view(html, "overview")


def test_the_overview_sets_no_included_devices_times_side_by_side():
    slow, fast = record("a", 8, origin="x", device="New", n=5), record("b", 1, origin="y")
    shown = words(view(report([slow, fast])[0], "overview"))
    assert "do not compare devices" in shown
    assert not re.search(r"\d s\b", shown)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Add two\nvectors. It is quick.\n\nA third.", "Add two vectors. It is quick."),
        ("Add vectors", "Add vectors. Its work is counted in numbers, and n is its size."),
    ],
)
def test_a_workloads_view_starts_with_two_sentences(description, expected):
    info = {"description": description, "plugin": "", "digest": ""}
    html, _ = report([record()], listings={"files_of": {}, "texts": {}, "workloads": {"rng": info}})
    assert f"<p>{expected}</p>" in view(html, "workload-rng")


def test_no_two_elements_share_an_id_and_every_link_leads_to_one():
    names = ["a b", "a-b", "кластер", "сервер"]
    records = [
        record(w, workload=w, device=d, n=n) for w in names[1:] for d in names for n in (1, 9)
    ]
    html = page("t", records)
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)
