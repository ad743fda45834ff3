"""The winner among a backend's variants, in the analysis and in the report."""

import csv
import io

import pytest
from support.records import beside, doubted, loop, metered, record
from support.reports import page, svgs

from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.groups import label
from kernelwatt.analysis.tuning import tunings
from kernelwatt.records.codec import decode, encode
from kernelwatt.report.sections import tuning as section


def variant(tile):
    return {"tunables": {"tile": tile, "unroll": 1}, "default_tunables": {"tile": 16, "unroll": 1}}


def search(objective, times, finalists=(16, 8, 4, 2)):
    trials = [
        {"tunables": variant(tile)["tunables"], "status": "ok", "reason": "", "kernel_s": seconds}
        for tile, seconds in times.items()
    ]
    found = {
        "finalists": [variant(tile)["tunables"] for tile in finalists],
        "variants": 9,
        "started_at": "",
        "trials_s": 1.0,
    }
    return beside("search", {"name": objective}, found, trials=trials, **variant(16))


def measured(tile, kernel_s, joules):
    loops = {"kernel": loop(joules), "total": loop()}
    return [record(kernel_s=kernel_s, **variant(tile)), metered(loops=loops, **variant(tile))]


CELLS = [*measured(16, 2, 4e-9), *measured(8, 1, 3e-9), *measured(4, 1.5, 2e-9)]


def test_a_lucky_trial_and_an_unranked_cell_win_nothing():
    records = [*CELLS, doubted(kernel_s=0.1, **variant(2)), search("time", {4: 0.001, 8: 5})]
    [tuning] = tunings(records)
    assert label(tuning.winner.cell) == "numpy (tile=8)"
    assert tuning.gain(tuning.winner).value == pytest.approx(2)
    assert "a better one may have been missed" in tuning.summary
    assert tuning.line_to_paste == "tunables: {numpy: {tile: 8, unroll: 1}}"
    rows = csv.DictReader(io.StringIO(cells_csv([*records, record("other")])))
    assert [row["winner"] for row in rows] == ["False", "True", "False", "False", ""]


def test_a_search_for_energy_picks_the_fewest_joules():
    [tuning] = tunings([*CELLS, search("energy", {4: 1})])
    assert [own.cell["tunables"]["tile"] for own in tuning.pareto_front] == [8, 4]
    assert tuning.winner.cell["tunables"]["tile"] == 4
    assert "50.0% less energy than the default." in tuning.summary


def test_each_search_of_a_cell_has_a_winner_among_its_own_finalists():
    searches = search("time", {}, [16, 4]), search("energy", {}, [16, 8])
    assert [own.winner.cell["tunables"]["tile"] for own in tunings([*CELLS, *searches])] == [4, 8]


def test_a_gain_within_the_noise_is_called_so():
    [tuning] = tunings([record(**variant(16)), record(kernel_s=0.999, **variant(8))])
    assert "within the noise. It ties with 1 more." in tuning.summary


def test_sizes_and_devices_have_winners_of_their_own():
    others = [{**cell, **other} for cell in CELLS for other in ({"n": 5}, {"device": "B"})]
    assert len(tunings([*CELLS, *others])) == 3


def test_the_report_plots_the_variants_and_keeps_their_text():
    odd = "<b>$x^2$"
    records = [*CELLS, *measured(odd, 0.5, 9e-9), search("energy", {4: 1, 64: 3}, [16, 8, 4, odd])]
    html = page("t", [decode(encode(own)) for own in records])
    assert odd not in html
    assert "tunables: {numpy: {tile: 4, unroll: 1}}" in html
    assert all(text in svgs(html) for text in ("quick trial", "Pareto front", odd))


def test_the_report_says_how_many_comparisons_it_leaves_out(monkeypatch):
    monkeypatch.setattr(section, "MAX_TUNINGS", 1)
    monkeypatch.setattr(section, "MAX_TUNING_PLOTS", 0)
    html = page("t", [record(n=n, **variant(tile)) for n in (1, 2, 3) for tile in (16, 8)])
    assert html.count("To use the winner") == 1
    assert "no room for 2 more of these comparisons" in html
