"""What the tables and the page make of cells with ranks, and of unsynchronised times."""

import base64
import re

import pytest
from support.records import CEILING, loop, metered, record

from kernelwatt.analysis import energy, mpi
from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.mpi_vs_gpu import mpi_comparisons
from kernelwatt.report.page import page

HARDWARE = {"hardware": {"compute_capability": "8.0", "multiprocessors": 100}}


def ranked(ranks, kernel_s, n=64, backend="mpi", **teamwork):
    mpi = {"communication_s": kernel_s / 10, "hosts": 1, "cores": 8, "cards": 0}
    mpi |= {"oversubscribed": ranks > 8, "library": "<MPI>", **teamwork}
    kind = "gpu" if mpi["cards"] else "cpu"
    return record(backend, kernel_s, n=n, ranks=ranks, device=kind, device_kind=kind, mpi=mpi)


def on_a_card(kernel_s, n, **fields):
    cell = record("cuda", kernel_s, n=n, **({"provenance": HARDWARE} | fields))
    cell["timing"]["phases_s"] |= {"upload": kernel_s / 4, "download": kernel_s * 3 / 4}
    return cell


def figures(html):
    found = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", html)
    return "".join(base64.b64decode(figure).decode() for figure in found)


def test_scaling_is_against_the_fewest_ranks_of_the_same_size():
    alone, steps = mpi.strong_scalings([ranked(8, 2.5), ranked(2, 8), ranked(1, 1, n=3)])
    assert [(s.record["ranks"], s.speed_up, s.efficiency) for s in steps] == [
        (2, 1, 1),
        (8, 3.2, 0.8),
    ]
    assert len(alone) == 1


def test_a_card_meets_the_ring_of_n_ranks_and_the_fastest_ring():
    cells = [ranked(4, 8, n=4), ranked(2, 6, n=4), ranked(16, 40, n=16), on_a_card(1, n=4)]
    cells.append(ranked(2, 0.1, n=4, backend="mpi_cuda", cards=2))
    diagonal, fastest = mpi_comparisons(cells)
    assert [[c["ranks"] for c in match.mpi] for match in (diagonal, fastest)] == [[4, 16], [2]]
    assert list(diagonal.gpus) == [("cuda", "Card")]
    duel, none = (diagonal.duel(cell, ("cuda", "Card")) for cell in diagonal.mpi)
    assert (duel.speed_up, duel.per_core, duel.per_item, none) == (4, 4 / 6400, 1, None)
    assert mpi_comparisons(cells[:3]) == []

    html = page("t", cells)
    assert html.count("One card against mpi on cpu") == 2
    assert "&lt;MPI&gt;" in html
    for text in ("mpi (n ranks)", "Speed-up of the card", "card's cores", "Parallel efficiency"):
        assert text in figures(html)


def test_a_card_of_unknown_cores_has_no_efficiency_per_core():
    html = page("t", [ranked(4, 8, n=4), on_a_card(1, n=4, provenance={})])
    assert "Speed-up of the card" in figures(html)
    assert "card's cores" not in figures(html)


@pytest.mark.parametrize(("processes", "is_shared"), [(2, False), (3, True)])
def test_a_cells_own_ranks_are_no_strangers_on_its_card(processes, is_shared):
    cell = ranked(3, 1, backend="mpi_cuda", cards=1) | {
        "conditions": [{"other_processes": processes}]
    }
    html = page("t", [cell])
    assert "mpi_cuda (3 ranks) on gpu had more ranks than cards (3 on 1)" in html
    assert ("shared the card" in html) == is_shared
    joules = metered("mpi_cuda", loops={"total": loop(other_processes=processes)}, ranks=3)
    assert bool(list(energy.warnings(joules))) == is_shared


def test_several_cards_are_not_held_to_one_cards_limit():
    ceilings = Ceilings([record(**CEILING, device="gpu")])
    one, two = (ceilings.standing(ranked(2, 0.5, backend="mpi_cuda", cards=k)) for k in (1, 2))
    assert (one.share, two.share, two.warnings) == (2, None, [])


def test_unsynchronised_times_stand_beside_the_true_ones():
    cells = [on_a_card(5.2, n) for n in (100, 2000)]
    for cell in cells:
        cell["timing"]["unsynchronised_s"] = {"run": 0.009, "free": 5.191}
    html = page("t", cells)
    assert re.search(r"5\.2\ss</td>.*9\sms</td><td[^>]*>5\.19\ss", html, re.DOTALL)
    assert "Unsynchronised" in figures(html)
    assert "Unsynchronised" not in page("t", [on_a_card(1, 100)])
