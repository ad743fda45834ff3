"""The host's energy and that of programs, in the tables, the claims and `compare`."""

import csv
import io
import json
from contextlib import suppress

import pytest
from support.paths import DATA
from support.records import loop, metered, record
from support.reports import energy_tables, power_tables, report, text
from support.reports import table as csv_table

from kernelwatt.analysis import energy
from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.claims.evaluation import evaluate
from kernelwatt.analysis.energy_csv import energy_csv, power_csv
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.time_to_error import time_to_error
from kernelwatt.api.errors import BadInput
from kernelwatt.cli.compare import compare_bundles
from kernelwatt.config import study
from kernelwatt.records import bundle

CPU = {"device": "Host", "device_kind": "cpu"}
PROGRAM = {"provenance": {"program": {"command": ["./heat"]}}}
HOST = {"zones": ["package-0", "package-0/dram"], "idle_power_w": 40.0, "busy_cores": 0.1}


def on_cpu(backend="numpy", joules=8e-9, host=HOST, **fields):
    """Return a CPU cell and its energy record."""
    own = {"utilisation": None, "other_processes": None}
    loops = {"kernel": loop(joules, 90, **own), "total": loop(9e-9, 80, **own)}
    loops |= {"covers": "host", "host": host, "idle_power_w": 40.0}
    return [record(backend, **CPU, **fields), metered(backend, loops=loops, **CPU, **fields)]


def on_gpu(backend="cupy", **fields):
    """Return a GPU cell and its energy record, which has the host's too."""
    kernel, total = (
        {"joules_per_unit": j, "uncertainty_j": 0, "power_w": 60} for j in (2e-10, 5e-10)
    )
    loops = {"kernel": loop(host=kernel), "total": loop(3e-9, host=total), "host": HOST}
    return [record(backend, **fields), metered(backend, loops=loops, **fields)]


def program(backend, clock, joules=4e-9, **fields):
    """Return a program's cell on a GPU, and its energy record."""
    cell = record(backend, **PROGRAM, **fields, usage=usage())
    cell["timing"] |= {"clock": clock, "phases_s": {}}
    loops = {"total": loop(joules), "host_reason": "no RAPL"}
    return [cell, metered(backend, loops=loops, **PROGRAM, **fields)]


def usage():
    unknown = ["blocks", "threads_per_block", "peak_device_bytes", "peak_host_bytes"]
    return dict.fromkeys(unknown) | {"cpu_threads": 1}


def columns(table, *names):
    return [[row[name] for name in names] for row in csv.DictReader(io.StringIO(table))]


@pytest.mark.parametrize("write", [cells_csv, energy_csv, power_csv])
def test_released_columns_keep_their_places(write):
    path = DATA / "released/expected" / write.__name__.replace("_", ".")
    released = path.read_text().splitlines()[0].split(",")
    records = on_gpu(device="NVIDIA H100 80GB HBM3", origin="bundle")
    header = write(records).splitlines()[0].split(",")
    assert header[: len(released)] == released
    assert header[header.index("threads") + 1 :] in (["tunables"], ["tunables", "winner"])


def test_the_gpus_energy_and_the_hosts_never_share_a_column():
    records = [*on_cpu(threads=2), *on_gpu(), record("old"), metered("old")]
    names = "joules_per_unit", "total_joules_per_unit", "host_joules_per_unit"
    assert columns(cells_csv(records), *names, "total_host_joules_per_unit", "energy_reason") == [
        ["", "", "8e-09", "9e-09", ""],
        ["1e-09", "3e-09", "2e-10", "5e-10", ""],
        ["1e-09", "3e-09", "", "", ""],
    ]
    reasons = columns(cells_csv(records), "host_energy_reason")
    assert [bool(reason) for [reason] in reasons] == [False, False, True]
    names = "power_w", "idle_power_w", "host_power_w", "host_idle_power_w", "host_zones", "threads"
    assert columns(energy_csv(records), *names)[::2] == [
        ["", "", "90", "40.0", "package-0; package-0/dram", "2"],
        ["500", "120.0", "60", "40.0", "package-0; package-0/dram", ""],
        ["500", "120.0", "", "", "", ""],
    ]
    assert "Host" not in power_csv(records) + str(
        [c.heading for c in power_tables(records)[0].columns]
    )
    ranking = csv_table(report(records[:4])[1], "ranking-1000000000")
    found = {
        row["Device"]: (row["Energy per number (J)"], row["Host energy per number (J)"])
        for row in ranking
    }
    assert found == {"Host": ("", "8e-09"), "Card": ("1e-09", "2e-10")}


def test_the_host_has_tables_of_its_own_and_its_own_headline():
    records = [*on_cpu(), *on_cpu("numba", 4e-9), *on_gpu()]
    of_cpu, of_gpu, of_its_host = energy_tables(records)
    assert [t.title[:6] for t in (of_cpu, of_gpu, of_its_host)] == ["Host e", "Energy", "Host e"]
    assert of_its_host.name != of_gpu.name
    assert [own.value for own in of_its_host.rows[0].entries[1:]] == pytest.approx(
        [200, 60, 500, 60]
    )
    assert of_cpu.warnings == ["This covers the RAPL zones package-0, package-0/dram."]
    page = text(records)
    assert "numba 4 nJ per number on the host" in page
    assert "cupy 1 nJ per number Host:" in page
    assert "Host energy per number" in page


def test_a_programs_energy_is_shown_as_that_of_its_whole_process():
    records = [*program("timed", "program"), *program("plain", "process", 8e-9)]
    names = "joules_per_unit", "total_joules_per_unit", "host_energy_reason"
    found = columns(cells_csv(records), *names)
    assert found == [["", "4e-09", "no RAPL"], ["8e-09", "8e-09", "no RAPL"]]
    [[timed], [plain]] = columns(cells_csv(records), "energy_reason")
    assert ("whole process" in timed, plain) == (True, "")
    [table] = energy_tables(records)
    assert ({own.group for own in table.columns[1:]}, table.warnings) == ({"Whole process"}, [])
    page = text(records)
    assert "timed 4 nJ per number, whole process" in page
    assert "Energy per number, whole process" in page


def test_other_work_on_the_host_earns_a_warning_but_its_idle_power_does_not():
    quiet, busy = on_cpu()[1], on_cpu(host=HOST | {"busy_cores": 3.0})[1]
    shared = on_cpu(provenance={"slurm": "node may be shared"})[1]
    found = ["; ".join(energy.warnings(one)) for one in (quiet, busy, shared)]
    assert (found[0], "3.0 cores" in found[1], "other jobs" in found[2]) == ("", True, True)
    busy["energy"]["idle_power_w"] = 90.0
    assert list(energy.idle_drift_warnings([quiet, busy])) == []


@pytest.mark.parametrize(("others", "is_shared"), [(1, False), (2, True)])
def test_ranks_on_several_gpus_are_not_taken_for_other_processes(others, is_shared):
    summed = metered(ranks=4, loops={"total": loop(other_processes=others), "gpus": 2})
    assert any("another process" in warning for warning in energy.warnings(summed)) == is_shared
    assert "sums over its 2 GPUs" in energy_tables([summed])[0].warnings[-1]


def test_energy_to_an_error_ranks_no_cpu_against_a_gpu():
    keys = "value", "standard_error", "target_error", "reference_standard_error", "reference_n"
    answer = dict.fromkeys(keys, 1)
    records = [*on_cpu(answer=answer), *on_gpu(answer=answer)]
    joules = [
        {
            c.cell["backend"]: c.energy and c.energy.measured.value
            for c in time_to_error(own, Measurements(records)).costs
        }
        for own in (records[::2], records[:1])
    ]
    assert joules == [{"numpy": None, "cupy": pytest.approx(1)}, {"numpy": pytest.approx(8)}]


def test_a_claim_must_name_the_hosts_energy_and_may_name_threads(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "name: s\nexperiments: [{workload: rng, sizes: 5}]\nclaims:\n"
        + "".join(
            f"- {{name: c{k}, workload: rng, ratio: [numpy, cupy], published: 2, {keys}}}\n"
            for k, keys in enumerate(
                f"of: {of}joules_per_unit, threads: {threads}"
                for of, threads in [("", 2), ("host_", 2), ("host_", "[2, 4]"), ("host_", 8)]
            )
        )
    )
    claims = study.load(study.documents([tmp_path / "s.yaml"])).claims
    same = {"params": claims[0]["operands"][0]["params"]}
    records = [*on_cpu(threads=2, **same), *on_cpu(joules=6e-9, threads=4, **same), *on_gpu(**same)]
    found = evaluate(claims, Measurements(records))
    values = [[round(result.value) for result in one.results] for one in found]
    assert values == [[], [40], [30], []]
    assert "a CPU cell has host_joules_per_unit" in found[0].why_none


@pytest.fixture
def compared(tmp_path, capsys):
    def run(old, new, form="json", devices=None):
        paths = [tmp_path / "old.jsonl", tmp_path / "new.jsonl"]
        for path, records in zip(paths, (old, new), strict=True):
            path.write_bytes(bundle.dump(records))
        with suppress(BadInput):  # raised if a metric could be compared in no cell
            compare_bundles(list(map(str, paths)), False, devices, ["all"], "3%", form)
        output = capsys.readouterr().out
        return json.loads(output)["metrics"] if form == "json" else output

    return run


def test_compare_keeps_thread_counts_apart_and_gates_on_a_cpus_energy(compared):
    old = [*on_cpu(threads=1), *on_cpu(threads=2)]
    new = [*on_cpu(threads=1), *on_cpu(joules=16e-9, threads=2)]
    cells = compared(old, new)["joules_per_unit"]["cells"]
    found = [(cell["threads"], round(cell["ratio"]), cell["regression"]) for cell in cells]
    assert found == [(1, 1, False), (2, 2, True)]
    table = compared(old, new, "table")
    assert ("numpy (2 threads)" in table, "that of its host" in table) == (True, True)


@pytest.mark.parametrize(
    ("new", "devices"),
    [(on_gpu("numpy"), ("cpu", "gpu")), (on_cpu(host=HOST | {"zones": ["package-0"]}), None)],
)
def test_compare_refuses_energies_that_cover_different_things(compared, new, devices):
    found = compared(on_cpu(), new, devices=devices)["joules_per_unit"]
    assert (found["cells"], "what the meter covers" in found["not_compared"][0]["reason"]) == (
        [],
        True,
    )


def test_compare_takes_programs_but_no_timer_against_a_whole_process(compared):
    old = program("heat", "process", unchecked=True)
    found = compared(old, program("heat", "program", 8e-9))
    counts = {name: len(metric["cells"]) for name, metric in found.items()}
    assert [name for name in counts if counts[name]] == ["total_s", "joules_per_unit"]
    assert found["joules_per_unit"]["cells"][0]["ratio"] == pytest.approx(2)
    assert "the whole process" in found["kernel_s"]["not_compared"][0]["reason"]
    assert "no answer checked" in compared(old, old, "table")
