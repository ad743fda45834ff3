"""Rankings, cells.csv, and the page as a whole."""

import base64
import csv
import io
import re
from xml.etree import ElementTree

import pytest
from support.records import CEILING, record, text

from kernelwatt.analysis import units
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.ranking import rankings
from kernelwatt.records.kinds import CELL
from kernelwatt.report.page import page


def ranked(*records):
    return rankings(CELL.select(records), Ceilings(records))


def rows(*records):
    return list(csv.DictReader(io.StringIO(cells_csv(records), newline="")))


def test_overlapping_intervals_tie_but_do_not_chain():
    [ranking] = ranked(record("d", 3), record("c", 1.016), record("b", 1.008), record("a", 1))
    places = [(p.record["backend"], p.rank, p.tied, p.slowdown) for p in ranking.places]
    assert places == [
        ("a", 1, True, 1),
        ("b", 1, True, 1.008),
        ("c", 3, False, 1.016),
        ("d", 4, False, 3),
    ]


def test_a_noisy_total_does_not_pick_one_winner():
    cells = [record("a", 1), record("b", 2), record("c", 3)]
    for cell, passes in zip(cells, ([9, 12, 20], [8, 10, 11], [30, 31, 32]), strict=True):
        cell["timing"] |= {"total_s": passes[1], "total_samples_s": passes}
    assert "b a tied 10 s 3.10× ahead of c" in text(cells)


def test_only_cells_of_one_size_are_ranked_together():
    largest, fullest = ranked(record("a", 5, n=100), record("a", 2, n=10), record("b", 1, n=10))
    assert (largest.n, len(largest.places)) == (100, 1)
    assert (fullest.n, [p.slowdown for p in fullest.places]) == (10, [1, 2])


def test_only_cells_of_one_setting_share_a_section():
    others = [{"precision": "f64"}, {"params": {"seed": 2}}, {"origin": "elsewhere"}]
    html = page("t", [record("a"), record("b"), *(record("a", **other) for other in others)])
    assert html.count("Ranking at") == 4


def test_a_cpu_cell_says_how_many_threads_it_had():
    assert "12 threads" in page("t", [record(device_kind="cpu", usage={"cpu_threads": 12})])


def test_a_ranking_warns_of_what_undermines_its_ratios():
    [ranking] = ranked(
        record("store", 1.5, **CEILING),
        record("a", 1),
        record(
            "b", 2, provenance={"versions": {"driver": "1"}}, conditions=[{"other_processes": 1}]
        ),
        record("c", 3, provenance={"versions": {"driver": "2"}}),
        record("d", 4, conditions=[{"throttle_reasons": []}, {"throttle_reasons": ["power cap"]}]),
    )
    expected = ["driver: 1, 2", "a on Card passes", "b on Card shared", "power cap"]
    assert all(part in text for part, text in zip(expected, ranking.warnings, strict=True))


def test_a_ranking_warns_of_an_old_ceiling_and_a_slow_host():
    today, slow_host = {"measured_at": "2026-01-02T10:00"}, record("c", 4, output_bytes=0)
    slow_host["timing"]["enqueue_s"] = 3.9
    [ranking] = ranked(
        record("store", 1, **CEILING, **today),
        record("a", 2, **today),
        record("b", 3, measured_at="2026-01-09T10:00"),
        slow_host,
    )
    expected = ["b on Card is compared with the write bandwidth of another day", "c on Card keeps"]
    assert all(part in text for part, text in zip(expected, ranking.warnings, strict=True))


def test_only_ok_rows_hold_measurements():
    ok, wrong = rows(record(kernel_s=0.5), record(status="wrong"), record(**CEILING))
    assert (float(ok["rate"]), float(ok["total_s"]), ok["joules_per_unit"]) == (2e9, 1, "")
    assert ok["params"] == '{"seed": 1}'
    assert [wrong[key] for key in ("kernel_s", "total_s", "rate")] == ["", "", ""]


def test_every_cell_that_is_not_ok_is_shown():
    statuses = ("skipped", "wrong", "failed", "timeout")
    html = page("t", [record(status=s, reason=f"why {s}", n=n) for s in statuses for n in (7, 9)])
    assert all(f"<td>7; 9</td><td>why {status}</td>" in html for status in statuses)


def test_users_text_stays_text():
    text = '=1+1,"<script>x</script>\n$\\frac$ {{ 7*7 }}'
    hostile = dict.fromkeys(["device", "reason", "note", "origin", "workload", "unit"], text)
    records = [record(text, **hostile), record(**hostile | {"device": "b", "n": 5})]
    records.append(record(text, status="failed", params={text: text}, **hostile))
    html = page(text, records)
    assert html.count("<script") == 1
    assert "&lt;script&gt;x&lt;/script&gt;" in html
    svg = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', html)[1]))
    assert "<script>x</script>" in "".join(svg.itertext())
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
    assert "cuda Card 500 ps 16.0× –" in text(cells[::2])
    assert "Speed-up" not in text(cells[1:])


def test_a_ranking_says_when_it_mixes_gpus_of_one_model():
    def shown(*gpus):
        return text([record(f"b{k}", provenance={"card": gpu}) for k, gpu in enumerate(gpus)])

    assert "mix 2 GPUs of model Card" in shown("a", "b", "a")
    assert "These ratios mix" not in shown("a", "a")
