"""What the report does with unranked cells, and with backends that prepare something."""

import re

import pytest
from support.claims import claim
from support.records import CEILING, DOUBT, doubted, loop, metered, record
from support.reports import report, table, text, words

from kernelwatt import shipped
from kernelwatt.records import bundle
from kernelwatt.report.files import write_energy_tables
from kernelwatt.report.folder import ENERGY_OUTPUTS
from kernelwatt.report.results import Results

HOSTILE = "<script>x</script> 50% {{ 7*7 }}"


def plots(html):
    return re.findall(r'href="generated/(figures/[^"]+)"', html)


@pytest.mark.slow
@pytest.mark.parametrize("study", ["dsmc-h100", "nbody-h100", "transport-h100"])
def test_unranked_copies_of_real_cells_change_no_comparison(study):
    real = bundle.read(shipped.bundles()[study])
    copies = [
        own | {"backend": f"cached_{own['backend']}", "unranked": [DOUBT]}
        for own in real
        if own["kind"] == "cell" and "timing" in own
    ]
    for own in copies:
        own["timing"] = own["timing"] | {"kernel_s": own["timing"]["kernel_s"] / 1.01}
    (html, before), (html_after, after) = report(real), report(real + copies)
    assert len(table(after, "tables/unranked")) == len(copies)
    assert plots(html) == plots(html_after)
    for name, content in before.items():
        if not name.startswith("tables/source"):
            without_note = re.sub(r" Left out as unranked: [^.]*\.", "", after[name])
            assert reworded(without_note) == reworded(content), name


def reworded(content):
    """Return a file without the words in which it speaks of unranked cells."""
    return re.sub(r"(only|lack a) ranked", r"\1", content).replace("ranked", "measured")


def test_no_plot_draws_an_unranked_cell():
    def drawn(**fields):
        needs = {"read_bytes": 1, "written_bytes": 1, "flops": 9, "bound_by": "", "data_bytes": 1}
        records = [record("store", **CEILING), record(**CEILING | {"workload": "fma"})]
        for n in (10, 100, 1000):
            for other in ({}, {"precision": "f64"}, {"device": "Other"}):
                records.append(record("cached", n=n, needs=needs, **other, **fields))
        return plots(report(records)[0])

    names = " ".join(drawn())
    assert all(kind in names for kind in ("time", "throughput", "precisions", "cards", "roofline"))
    assert drawn(unranked=[DOUBT]) == []


def test_a_doubted_backend_does_not_move_the_tables_to_a_size_where_it_wins():
    records = [record("serial", 1e-5, n=10), record("cached", 1e-7, n=10)]
    records += [record("serial", 1, n=1000), doubted("cached", 1e-7, n=1000)]
    html, files = report(records)
    [line] = table(files, "headlines")
    found = line["Fastest kernel"], line["Kernel (s)"], line["Lead, note"]
    assert found == ("serial", "1", "the only ranked backend")
    assert re.findall(r"Ranking at n = (\S+)", words(html)) == ["1,000"]
    assert "Speed-up" not in html
    source = {row["Backend"]: row for row in table(files, "source-rng")}["cached"]
    assert (source["Numbers a second"], source["Numbers a second, note"]) == ("", "unranked")


def test_an_unranked_mpi_cell_is_in_no_scaling_or_comparison():
    mpi = {"communication_s": 0, "hosts": 1, "cores": 8, "cards": 0, "oversubscribed": False}
    on_cpu = {"device": "Host", "device_kind": "cpu", "mpi": mpi | {"library": "MPICH"}}
    cells = [record("cuda"), record("mpi", 8, **on_cpu), record("mpi", 4, ranks=2, **on_cpu)]
    files = report([*cells, doubted("mpi", 0.1, ranks=4, **on_cpu)])[1]
    assert [row["Ranks"] for row in table(files, "scaling")] == ["1", "2"]
    assert table(files, "best-ranks-tried")[0]["Speed-up over MPI: cuda Card"] == "4"


def test_an_unranked_baseline_gives_no_speed_up():
    serial, all_cores, cuda = record("serial", 8), record("numba_cpu", 2), record("cuda", 0.5)
    assert "Speed-up" not in text([doubted("serial", 8), all_cores, cuda])
    _, last = table(report([serial, doubted("numba_cpu", 2), cuda])[1], "speed-ups")
    assert (last["Over one core (serial)"], last["Over all cores (numba_cpu)"]) == ("16", "")


@pytest.mark.parametrize("origin", [{}, {"origin": "elsewhere"}])
def test_a_study_of_only_unranked_cells_lists_them_with_times_and_reasons(origin):
    fields = {"workload": "life", **origin}
    records = [record("a", 2, **fields), doubted("a", 8, repeat=2, unranked=[HOSTILE], **fields)]
    claims = [claim("value: cuda, published: 1")]
    html, files = report([*records, metered("a", **fields), doubted("cuda", **origin)], claims)
    assert "Every timed cell is unranked" in html
    assert "Ranking at" not in html
    assert html.count("<script") == 2
    cell, _, energy = table(files, "tables/unranked")
    assert float(cell["Kernel (s)"]) == 4
    assert cell["Why it is unranked"] == f"It {HOSTILE} (seen in repeat 2)."
    assert energy["Why it is unranked"] == "It belongs to an unranked cell."
    assert f"is unranked: it {DOUBT}" in table(files, "claims")[0]["Verdict, note"]
    assert r"kw:kwverdict:c\endcsname{not testable here}" in files["latex/macros.tex"]


@pytest.mark.parametrize("cell", [doubted("bad"), record("bad", status="wrong")])
def test_no_file_gives_the_energy_of_an_unranked_or_wrong_cell(tmp_path, cell):
    loops = dict.fromkeys(["kernel", "total"], loop(1e-10, power_w=777))
    records = [record("good"), metered("good"), metered("bad", loops=loops)]

    def files_with_its_power(records):
        write_energy_tables(tmp_path, Results(records))
        files = report(records)[1] | {n: (tmp_path / n).read_text() for n in ENERGY_OUTPUTS}
        return {name for name, content in files.items() if "777" in content}

    assert files_with_its_power([record("bad"), *records]) > set(ENERGY_OUTPUTS)
    assert files_with_its_power([cell, *records]) == set()
    assert "its energy is left out" in (tmp_path / "energy.csv").read_text()
    assert table(report([cell, *records])[1], "headlines")[0]["Least energy"].startswith("good")


def test_a_backend_that_prepares_is_declared_and_ranked_by_total_time_too():
    planned = record("cuda", 0.1, prepares=HOSTILE)
    planned["timing"] |= {"total_s": 9, "total_samples_s": [9]}
    others = [record("a", 1), record("b", 1.02)]
    html, files = report([planned, *others], [claim("value: cuda, published: 1")])
    assert html.count("<script") == 2
    assert f"cuda prepares {HOSTILE}" in table(files, "headlines")[0]["Fastest kernel, note"]
    assert f"cuda prepares {HOSTILE}" in table(files, "claims")[0]["Measured on, note"]
    first = table(files, "ranking-1000000000")[0]
    assert (first["Backend"], first["Prepares"]) == ("cuda", HOSTILE)
    by_total = table(files, "ranking-by-total-1000000000")
    ranks = [(row["#"], row["Backend"]) for row in by_total]
    assert ranks == [("1", "a"), ("1", "b"), ("3", "cuda")]
    [times] = (own for name, own in files.items() if name.startswith("latex/rng"))
    assert re.search(r"(?m)^cuda & .* & 3 \\\\$", times)
    assert "Ranking by total" not in report(others)[0]
