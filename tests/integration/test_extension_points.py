"""A platform, an axis and a source of samples can each be added in one place."""

import csv
import json
from textwrap import dedent

import pytest
from support.paths import importing_from

from kernelwatt.catalog.discovery import workloads
from kernelwatt.execution import supervisor
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.jobs import job_for
from kernelwatt.records import codec
from kernelwatt.runtimes import devices

PLATFORM = """
    from kernelwatt.runtimes.device import Device
    from kernelwatt.runtimes.platform import Platform

    class Toy(Platform):
        name = "toy"
        title = "Toy"
        visible_devices_variable = "TOY_VISIBLE_DEVICES"

        def find_gpus(self, known):
            return [Device("gpu", "Toy One", 10**9, platform="toy", uuid="T-1", driver="7")]

    PLATFORM = Toy()
"""
RUNTIME = """
    import os
    from kernelwatt.runtimes.host.runtime import HostRuntime

    class ToyRuntime(HostRuntime):
        def describe(self):
            return {"name": "Toy One", "driver": os.environ["TOY_VISIBLE_DEVICES"]}

    RUNTIME = ToyRuntime
"""
SAMPLER = """
    import json, pathlib, subprocess, sys
    from kernelwatt.measure import sampling
    from kernelwatt.runtimes.host.runtime import HostRuntime

    run = lambda: subprocess.run(["true"], check=True)
    samples = sampling.adaptive(sampling.Subject(HostRuntime(), run, lambda: None, 1), 0.02).seconds
    timing = dict(kernel_s=samples[0], interval_s=None, samples_s=samples, stopped="budget")
    timing |= dict(enqueue_s=None, total_s=1, total_samples_s=[1], warm_total_s=None, phases_s={})
    pathlib.Path(sys.argv[2]).write_text(json.dumps(dict(status="ok", reason="", timing=timing)))
"""


def add_file(path, text):
    path.parent.mkdir(exist_ok=True)
    assert not path.exists()
    path.write_text(dedent(text))


def insert_before(path, line, text):
    source = path.read_text()
    assert source.count(line) == 1
    path.write_text(source.replace(line, text + line))


def test_a_platform_is_one_new_folder(checkout):
    add_file(checkout.package / "runtimes/toy/__init__.py", "")
    add_file(checkout.package / "runtimes/toy/platform.py", PLATFORM)
    add_file(checkout.package / "runtimes/toy/runtime.py", RUNTIME)
    numpy = (checkout.package / "workloads/rng/numpy.py").read_text()
    on_toy = numpy.replace("    outputs =", '    runtime: str = "toy"\n    outputs =')
    add_file(checkout.package / "workloads/rng/on_toy.py", on_toy)
    checkout.skip_page()
    checkout.study("on_toy, cuda", energy=1000)
    checkout.run()
    cells = {cell["backend"]: cell for cell in checkout.bundle("cell")}
    toy = cells["on_toy"]
    assert (toy["status"], toy["device"], toy["device_kind"]) == ("ok", "Toy One", "gpu")
    assert toy["provenance"]["hardware"]["driver"] == "T-1"
    assert toy["provenance"]["versions"]["driver"] == "7"
    assert cells["cuda"]["reason"] == "CUDA does not run on this device"
    assert {record["status"] for record in checkout.bundle("energy")} == {"skipped"}


@pytest.mark.slow
def test_an_axis_is_one_field_of_the_key_and_one_of_the_study(checkout):
    checkout.study()
    assert checkout.measured_by() == [("numpy", 1000)]
    before = checkout.root / "before.jsonl"
    before.write_bytes((checkout.root / "reports/t/records.jsonl").read_bytes())

    insert_before(
        checkout.package / "records/key.py", "    ranks: int = 1\n", "    lanes: int = 1\n"
    )
    insert_before(
        checkout.package / "config/experiment.py",
        "    ranks: ",
        "    lanes: Annotated[list[int], one_or_list(parsers.integer)] = [1]\n",
    )
    checkout.study(lanes="[1, 4]")
    assert checkout.measured_by() == [("numpy", 1000)]  # the default's record is still current
    with (checkout.root / "reports/t/cells.csv").open() as table:
        assert [row["lanes"] for row in csv.DictReader(table)] == ["1", "4"]
    assert "numpy (4 lanes)" in checkout.page()
    arguments = "compare", str(before), "reports/t/records.jsonl", "--json"
    compared = json.loads(checkout.run(*arguments, module="kernelwatt"))
    assert [cell["lanes"] for cell in compared["cells"] + compared["added"]] == [1, 4]


def test_samples_can_come_from_a_process_that_runs_no_python_backend(tmp_path, monkeypatch):
    add_file(tmp_path / "program_sampler.py", SAMPLER)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{importing_from()['PYTHONPATH']}")
    rng = workloads()["rng"]
    job = job_for(
        Cell(rng, rng.backends["numpy"], rng.problem(10, "f32"), devices.host()), tmp_path
    )
    with (tmp_path / "log").open("w") as log:
        record = supervisor.supervise({**job, "process": "program_sampler"}, log)
    assert record["status"] == "ok", (tmp_path / "log").read_text()
    assert codec.decode(codec.encode(record))["timing"]["total_s"] == 1
