"""The one rule for winners and ties, and a property test that holds every output to it."""

import contextlib
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from support.claims import claim
from support.records import doubted, record
from support.reports import report, table, view, words

from kernelwatt.analysis.claims import verdicts
from kernelwatt.analysis.measurements import MeasuredValue, Measurements
from kernelwatt.analysis.ranking import rank, rank_cells
from kernelwatt.execution.console import Console

BACKENDS, SIZES = ("cuda", "cupy", "curand", "numba_cuda"), (10, 100, 1000)
ORDERS = {
    (a, b, n): claim(f"name: {a} {b} {n}, order: [{a}, {b}], n: {n}, published: x")
    for a in BACKENDS
    for b in BACKENDS
    for n in SIZES
    if a != b
}


def ranks(*values):
    ranking = rank(MeasuredValue({"k": k}, *value) for k, value in enumerate(values))
    return [(place.cell["k"], place.rank, place.is_tied) for place in ranking.places]


def test_a_chain_of_small_steps_is_not_one_tie():
    found = ranks((3, 0.007), (1.016, 0.007), (1.008, 0.007), (1, 0.007))
    assert found == [(3, 1, True), (2, 1, True), (1, 3, False), (0, 4, False)]


def test_a_noisy_value_is_tied_with_the_best_though_a_closer_one_is_not():
    assert ranks((1, 0.01), (1.05, 0.01), (1.1, 0.2)) == [(0, 1, True), (2, 1, True), (1, 3, False)]


def test_values_with_no_interval_and_zeros_tie_only_if_they_are_equal():
    assert ranks((0, 0), (1, None), (0, 0), (1.001, None)) == [
        *[(0, 1, True), (2, 1, True), (1, 3, False), (3, 4, False)]
    ]


@st.composite
def studies(draw):
    """Cells of one problem whose times are often near a tie, with gaps, repeats and doubts."""
    bundles = draw(st.sampled_from([[{}], [{"origin": "a"}], [{"origin": "a"}, {"origin": "b"}]]))
    scale, records = draw(st.sampled_from([3e-6, 1e-3, 1])), []
    cells = st.tuples(
        st.sampled_from(BACKENDS), st.sampled_from(SIZES), st.sampled_from(range(len(bundles)))
    )
    for backend, n, bundle in draw(st.lists(cells, min_size=4, max_size=14, unique=True)):
        seconds = scale * draw(st.sampled_from([1, 1.004, 1.012, 1.02, 1.04, 1.1, 2]))
        make = draw(st.sampled_from([record] * 9 + [doubted]))
        fields = {"n": n, "measured_at": f"2026-0{bundle + 1}", **bundles[bundle]}
        fields["spread"] = draw(st.sampled_from([0, 0.001, 0.05]))
        for repeat in range(draw(st.sampled_from([1, 1, 3]))):
            records.append(make(backend, seconds * (1 + repeat / 500), repeat=repeat + 1, **fields))
    return records


def named_in(sentence):
    """Return the winners in a sentence such as "cuda and cupy are tied"."""
    winners = re.split(" wins| are tied| has no rival", sentence)[0]
    return set(re.findall(r"\w+", winners)) - {"and"}


@settings(max_examples=40)
@given(studies())
def test_the_overview_the_sections_the_claims_and_the_console_name_the_same_winners(records):
    measurements = Measurements(records)
    at = {n: [cell for cell in measurements.timed if cell["n"] == n] for n in SIZES}
    rankings = {
        n: own for n in SIZES if (own := rank_cells(at[n], "kernel_s", measurements)).places
    }
    winners = {
        n: {own.cell["backend"] for own in ranking.winners} for n, ranking in rankings.items()
    }
    pairs = [
        (n, ranking.best.cell["backend"], other["backend"])
        for n, ranking in rankings.items()
        for other in ranking.cells[1:]
    ]
    claims = [
        ORDERS[key] for n, best, other in pairs for key in ((best, other, n), (other, best, n))
    ]
    html, files = report(records, claims)
    if not rankings:
        assert "nothing to rank" in html
        return

    [line] = table(files, "tables/headlines")
    shown = int(line["n"])
    assert set(line["Fastest kernel"].split(", ")) == winners[shown]

    said = dict(
        re.findall(
            r"By kernel time at n = (\S+), (.*?)\.(?: |$)", words(view(html, "workload-rng"))
        )
    )
    assert next(iter(said)) == f"{shown:,}"
    for size, sentence in said.items():
        n = int(size.replace(",", ""))
        first = {row["Backend"] for row in table(files, f"ranking-{n}") if row["#"] == "1"}
        assert first == named_in(sentence) == winners[n]
    for span in table(files, "winners-card") if any("winners-card" in f for f in files) else []:
        for end in ("Sizes, least", "Sizes, most"):
            assert set(span["Winner"].split(", ")) == winners[int(span[end])]

    found = {row["Name"]: row["Verdict"] for row in table(files, "tables/claims")} if claims else {}
    for n, best, other in pairs:
        assert (found[f"{best} {other} {n}"] == verdicts.HOLDS) == (other not in winners[n])
        assert found[f"{other} {best} {n}"] != verdicts.HOLDS

    with contextlib.redirect_stdout(io.StringIO()) as output:
        Console([]).summarise(records)
    printed = re.findall(r"(?m)^rng on Card \(f32 n=(\S+)\): (.*)", output.getvalue())
    expected = [(f"{shown:,}", winners[shown])] if rankings[shown].places[1:] else []
    assert [(size, named_in(sentence)) for size, sentence in printed] == expected
