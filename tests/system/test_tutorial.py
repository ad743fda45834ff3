"""Follow the tutorial, step by step, with kernelwatt installed from its wheel."""

import os
import re
import subprocess
import sys
from pathlib import Path

from kernelwatt import load
from kernelwatt.records.files import write_atomically
from kernelwatt.shipped import ROOT

TEXT = (ROOT / "docs" / "guides" / "tutorial.md").read_text()
STEPS = re.findall(r"(?:Save this as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```", TEXT, re.DOTALL)


def test_every_step_works(checkout, tmp_path):
    checkout.run("build", "-t", "wheel", module="hatchling")
    site, folder = tmp_path / "site", tmp_path / "a new folder"
    wheel = next(checkout.root.glob("dist/*.whl"))
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site]
    subprocess.run([*pip, wheel], check=True)
    folder.mkdir()
    path = os.pathsep.join(
        [str(site / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    env = os.environ | {"PATH": path, "PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path)}
    output = ""
    for name, language, text in STEPS:
        assert name or language == "sh"
        if name:
            write_atomically(folder / name, text.encode())
            continue
        done = subprocess.run(
            ["sh", "-ec", text], cwd=folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        output += done.stdout
    assert re.search(r"slices .* 1e6 ok ", output)
    assert "No answer was checked" in output
    plate = load(folder / "reports/plate/records.jsonl")
    assert set(plate[plate.ranked].backend) == {"serial", "omp", "fortran"}
    assert "Stale: mine/sfc64.py changed\n" in output
    assert re.search(r"rng numpy .* not measured again +same", output)
    assert re.search(r"rng sfc64 .* \d\.\d{3} to \d+\.\d{3} +(same|faster|slower|unclear)", output)
    assert re.search(r"sfc64 +\d\.\d+e\+\d+\nName: rate", output)
    assert "(records: 3, builds: 0, profiles: 0)." in output
    assert len(list(folder.glob("results/history/generators/*.jsonl"))) == 2
    assert "To a standard error of 1e-05" in (folder / "reports/ball/index.html").read_text()
    for bundle in folder.rglob("*.jsonl"):
        assert str(tmp_path) not in bundle.read_text()


def test_a_workload_takes_30_lines_and_a_backend_15():
    first = {name: len(text.splitlines()) for name, _, text in reversed(STEPS)}
    assert first["mine/sfc64.py"] <= 15
    assert first["ball/problem.py"] + first["ball/plain.py"] <= 30
