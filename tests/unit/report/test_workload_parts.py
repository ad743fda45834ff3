"""The parts of the report that workloads add with a report.py of their own."""

import base64
import re
import subprocess
import sys
import textwrap

import pytest
from support.records import beside, record
from support.reports import page, report, svgs, table, text, view, words

from kernelwatt.measure.timing import measure
from kernelwatt.records.codec import decode, encode
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.shipped import PACKAGE
from kernelwatt.workloads.dsmc.problem import Dsmc
from kernelwatt.workloads.dsmc.serial import Serial


def dsmc(backend, *times, **fields):
    return record(backend, *times, workload="dsmc", **fields)


def cell(n, reflected, backend="numpy"):
    answer = {"reflected": reflected, "absorbed": 0.0}
    expected = {"expected_reflected": 0.2, "expected_absorbed": 1e-15}
    return record(backend, n=n, work=n, workload="scattering", answer=answer | expected)


def test_a_fraction_is_shown_with_its_distance_in_standard_errors():
    shown = text([cell(10**4, 0.194), cell(100, 0.25), cell(100, 0.2, "<b>")])
    assert "Deterministic – – 0.2 1e-15" in shown
    assert "numpy Card 1e4 0.194 0 -1.5" in shown
    assert "&lt;b&gt; Card 100 0.2 0 0" in shown
    assert "deterministic answer" not in text([record(workload="scattering", answer={"mean": 0.5})])


@pytest.mark.filterwarnings("error")
def test_the_convergence_plot_needs_two_sizes_and_leaves_out_what_never_happens():
    assert "Reflected" not in svgs(page("t", [cell(100, 0.25)]))
    svg = svgs(page("t", [cell(100, 0.2), cell(10**4, 0.2)]))
    assert "Reflected" in svg
    assert "Absorbed" not in svg


@pytest.mark.slow
def test_a_measured_gas_is_drawn_beside_theory():
    problem = Dsmc(1000, "f32", gas="nitrogen", temperature=1e4, steps=100)
    outcome = measure(Serial, problem, HostRuntime(), {"name": "adaptive", "budget_s": 0.01}, 0)
    gas = decode(encode(record("serial", n=1000, workload="dsmc", curves=outcome["curves"])))
    assert [len(curve["measured"]) for curve in gas["curves"]] == [41] * 3
    assert gas["curves"][0]["measured"][-1] == outcome["answer"]["temperature"]
    html = page("t", [gas])
    assert "Relaxation against theory" in html
    assert "Vibrational temperature against time" in svgs(html)
    assert "Relaxation" not in text([dsmc("serial")])


def test_the_ladder_gives_each_rungs_gain_and_lane_efficiency():
    times = {"cuda_sorted": 5.0, "cuda": 8.0, "cuda_metropolis": 5.01, "cuda_coalesced": 4.0}
    cells = [dsmc(backend, seconds) for backend, seconds in times.items()]
    kernels = [
        {"name": "k", "calls": 1, "total_s": seconds, "metrics": {"lane_efficiency": share}}
        for seconds, share in [(3, 1.0), (1, 0.2)]
    ]
    profile = {"kernels": kernels, "copies": [], "api": [], "native_report": ""}
    profiled = beside("profile", {"name": "ncu"}, profile, "cuda", n=10**6, workload="dsmc")
    small = [dsmc("cuda", n=10**6), profiled]
    shown = text([*cells, *small, dsmc("cuda", n=10**10)])
    assert "The ladder of optimisations on Card at n = 1,000,000,000" in shown
    assert "cuda – – 1.00× 80.0% 20.0% 1e6 cuda_coalesced 2.00× a gain 2.00× – – –" in shown
    assert "cuda_sorted 0.80× a loss 1.60× – – – cuda_metropolis 1.00× the same method" in shown
    molecules = [cell | {"params": {"gas": "nitrogen"}} for cell in cells]
    assert text(molecules * 2).count("1.00× a tie") == 1
    assert "The ladder" not in text([dsmc("cuda"), dsmc("cuda_tuned")])


def test_life_shows_the_picture_of_its_largest_cell():
    def with_picture(n):
        png = base64.b64encode(b"\x89PNG" + bytes([n])).decode()
        picture = {"left": 0, "top": 0, "width": n, "height": n, "scale": 1, "png": png}
        return record(n=n, workload="life", picture=picture)

    html = page("t", [with_picture(20), with_picture(10), record(n=30, workload="life")])
    assert re.findall(r'base64,([^"]+)', html) == [with_picture(20)["picture"]["png"]]


@pytest.fixture
def plugin(tmp_path):
    """Return a function that writes a plugin's report.py, and gives the listings that name it."""

    def write(code):
        (tmp_path / "mine").mkdir()
        (tmp_path / "mine" / "report.py").write_text(textwrap.dedent(code).lstrip())
        info = {"description": "", "plugin": str(tmp_path / "mine"), "digest": ""}
        return {"files_of": {}, "texts": {}, "workloads": {"mine": info}}

    return write


def mine(backend, *times, **fields):
    return record(backend, *times, workload="mine", **fields)


def test_a_plugin_adds_text_a_table_and_a_plot_to_each_of_its_sections(plugin):
    listings = plugin("""
        import numpy as np

        def section(cells, report):
            report.text(f"<i>{len(cells)} cells, tied: {report.tied(cells[0], cells[-1])}")
            rows = [
                {"Backend": c, "n": np.int64(c["n"]), "Delay": (np.float32(0.5), 0.25, 1), "X":
                np.nan} for c in cells
            ]
            report.table("My delays", "Delays", rows, units={"Delay": "s"})
            rows += [{"Backend": "theory", "n": n, "Delay": 0.4} for n in (5, 50)]
            report.plot("delay", "Planted", rows, x="n", y="Delay", series="Backend", log=["n"])
            for cell in cells:
                cell["timing"]["kernel_s"] = 1e-9
    """)
    cells = [mine("<b>", n=5), mine("<b>", 2, n=50), mine("c", n=5, precision="f64"), record("d")]
    html, files = report(cells, listings=listings)
    assert re.findall(r"&lt;i&gt;(\d) cells, tied: (\w+)", html) == [("2", "False"), ("1", "True")]
    row = table(files, "f32-1d9329-my-delays")[0]
    assert list(row.values()) == ["<b>", "5", "0.5", "0.25", "1", ""]
    assert "500 ms 250 ms to 1 s" in words(html)
    assert "1 ns" not in words(html)  # it changed only its own copy
    drawn = svgs(page("t", cells[:2], listings=listings))
    assert all(own in drawn for own in ("Delay against n", "theory", "<b> n: 50 Delay: 0.5"))


def test_a_zero_is_kept_in_a_logarithmic_plots_data_and_not_drawn(plugin):
    listings = plugin("""
        def section(cells, report):
            rows = [{"B": cells[0], "n": n, "Error": e} for n, e in ((1, 0), (2, 1e-7))]
            report.plot("error", "Errors", rows, x="n", y="Error", series="B", log=["Error"])
    """)
    html = page("t", [mine("a")], listings=listings)
    assert (svgs(html).count("Error: "), "cannot be drawn on a logarithmic" in html) == (1, True)
    assert len(table(report([mine("a")], listings=listings)[1], "error", "figures")) == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "report.py:2: ZeroDivisionError"),
        ("raise SystemExit(3)", "report.py:2: SystemExit"),
        ("return (", "report.py:2: SyntaxError"),
        ("report.table('a', 'A', {'x': [1]})", "report.py:2: each row must be a dictionary"),
        ("report.plot('a', 'A', [{'n': 1}], x='n', y='m', series='n')", "unknown heading 'm'"),
        ("report.plot('a', 'A', [{'n': 'one'}], x='n', y='n', series='n')", "'n' holds text"),
        ("report.image('A', 'a.png')", "the bytes of a PNG file"),
    ],
)
def test_a_mistake_in_a_plugins_section_is_named_and_costs_nothing_else(
    plugin, tmp_path, body, cause
):
    html, _ = report([mine("a")], listings=plugin(f"def section(cells, report):\n    {body}\n"))
    for anchor in ("overview", "workload-mine"):
        assert cause in words(view(html, anchor))
    assert "Ranking at" in html
    assert str(tmp_path) not in html


def test_every_report_file_loads_without_numba_or_a_gpu_library():
    names = sorted(path.parent.name for path in PACKAGE.glob("workloads/*/report.py"))
    assert {"dsmc", "life", "rng", "scan", "scattering", "sort", "sort_by_key"} <= set(names)
    imports = "".join(f"import kernelwatt.workloads.{name}.report; " for name in names)
    code = f"import sys; {imports}print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cupy", "pyopencl", "matplotlib", "kernelwatt.report"} & set(loaded)
