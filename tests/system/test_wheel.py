"""The wheel, away from any checkout."""

import os
import subprocess
import sys
import zipfile


def test_a_wheel_runs_from_any_folder(checkout, tmp_path):
    checkout.keep_one_bundle()
    checkout.run("build", "-t", "wheel", module="hatchling")
    [wheel] = checkout.root.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    folder = tmp_path / "un été"
    folder.mkdir()
    (folder / "numpy.py").write_text("raise SystemExit('the folder shadows a package')")
    text = "name: t\ninclude: reference\nexperiments: {workload: slab, backends: numpy, sizes: 99}"
    (folder / "étude.yaml").write_text(text, encoding="utf-16")
    run = subprocess.run(
        [sys.executable, "-P", "-m", "kernelwatt", "run", "étude.yaml"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "Cells: 1 ok" in run.stdout
    assert "Ranking at n = 99" in (folder / "reports/t/index.html").read_text()
    bundle = (folder / "reports/t/records.jsonl").read_text()
    assert str(tmp_path) not in bundle
