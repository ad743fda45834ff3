"""The parts of the report that workloads add with a report.py of their own."""

import re
import subprocess
import sys
import textwrap

import pytest
from support.records import beside, record, svgs, text

from kernelwatt import workloads
from kernelwatt.measure.timing import measure
from kernelwatt.records.codec import decode, encode
from kernelwatt.report import templating
from kernelwatt.report.page import page
from kernelwatt.report.sections import workload_parts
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
    assert "Deterministic 0.200000 0.000000" in shown
    assert "numpy Card 1e4 (-1.5 SE) 0.194000 0.000000" in shown
    assert "&lt;b&gt; Card 100 (+0.0 SE) 0.200000" in shown
    assert "deterministic answer" not in text([record(workload="scattering", answer={"mean": 0.5})])


@pytest.mark.filterwarnings("error")
def test_the_convergence_plot_needs_two_sizes_and_leaves_out_what_never_happens():
    assert "<img" not in page("t", [cell(100, 0.25)])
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
    assert "Vibrational temperature, K" in svgs(html)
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
    assert "The ladder on Card at n = 1e9" in shown
    assert "cuda – 1.00× 80.0% 20.0% 1e6 cuda_coalesced 2.00× a gain 2.00× – – –" in shown
    assert "cuda_sorted 0.80× a loss 1.60× – – – cuda_metropolis 1.00× the same method" in shown
    molecules = [cell | {"params": {"gas": "nitrogen"}} for cell in cells]
    assert text(molecules * 2).count("1.00× a tie") == 1
    assert "2.00× too few samples" in text([dsmc("cuda", 2, spread=0), dsmc("cuda_sorted")])
    assert "The ladder" not in text([dsmc("cuda"), dsmc("cuda_tuned")])


def test_life_shows_the_picture_of_its_largest_cell():
    def with_picture(n):
        picture = {"left": 0, "top": 0, "width": n, "height": n, "scale": 1, "png": f"png{n}"}
        return record(n=n, workload="life", picture=picture)

    html = page("t", [with_picture(20), with_picture(10), record(n=30, workload="life")])
    assert re.findall(r"base64,(png\d+)", html) == ["png20"]


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Return a function that adds the workload `planted`, with these files, in a scratch folder."""
    folder = tmp_path / "workloads" / "planted"
    folder.mkdir(parents=True)
    monkeypatch.setattr(workloads, "__path__", [*workloads.__path__, str(folder.parent)])
    for module in (workload_parts, templating):
        monkeypatch.setattr(module, "PACKAGE", tmp_path)

    def write(files):
        for name, content in {"__init__.py": "", "problem.py": "", **files}.items():
            (folder / name).write_text(textwrap.dedent(content))

    workload_parts._hook.cache_clear()
    yield write
    workload_parts._hook.cache_clear()
    for name in ("kernelwatt.workloads.planted", "kernelwatt.workloads.planted.report"):
        sys.modules.pop(name, None)


def test_a_new_workloads_report_file_adds_to_each_of_its_sections(plant):
    code = """
        def section(cells, context):
            plot = context.plot(lambda figure: figure.suptitle("Planted plot"), height_in=1)
            return {"labels": [context.label(cell) for cell in cells], "plot": plot}
    """
    template = """
        <p>Planted: {{ own.labels | join(", ") }}</p>
        {% filter plot(own.plot, section.name ~ "-own", "A title") %}{% endfilter %}
    """
    plant({"report.py": code, "report.html": template})
    cells = [record("<b>", workload="planted"), record("c", workload="planted", precision="f64")]
    files = {}
    html = page("t", [*cells, record("d"), cells[0] | {"backend": "e"}], files=files)
    assert re.findall("Planted: (.*)</p>", html) == ["&lt;b&gt;, e", "c"]
    assert svgs(html).count("Planted plot") == 2
    assert sum(name.endswith("-own.pdf") for name in files) == 2


def test_a_new_workloads_appendix_gets_its_cells_and_a_link(plant):
    code = """
        from types import SimpleNamespace

        def appendix(cells, context):
            return SimpleNamespace(anchor="extra", title="Extra", count=len(cells))
    """
    plant({"report.py": code, "report.html": '<h2 id="extra">{{ own.count }} planted</h2>'})
    cells = [record(workload="planted", status=status) for status in ("ok", "failed")]
    html = page("t", [*cells, record()])
    assert '<a href="#extra">Extra</a>' in html
    assert '<h2 id="extra">2 planted</h2>' in html


def test_every_report_file_loads_without_numba_or_a_gpu_library():
    names = sorted(path.parent.name for path in PACKAGE.glob("workloads/*/report.py"))
    assert {"dsmc", "life", "scan", "scattering", "sort", "sort_by_key"} <= set(names)
    imports = "".join(f"import kernelwatt.workloads.{name}.report; " for name in names)
    code = f"import sys; {imports}print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cupy", "pyopencl", "kernelwatt.report"} & set(loaded)
