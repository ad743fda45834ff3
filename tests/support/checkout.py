"""A throw-away copy of the project, to edit and to run Snakemake in."""

import csv
import os
import shutil
import subprocess
import sys
import time

from kernelwatt.records import bundle
from kernelwatt.shipped import ROOT
from support import shared
from support.paths import importing_from

PARTS = ("workflow", "config", "profiles", "envs", "examples", "results/reference", "scripts")
WITHOUT_PAGE = "--omit-from", "page"


class Checkout:
    def __init__(self, root):
        self.root = root
        shutil.copytree(shared.compiled_source(), root / "src")
        for part in PARTS:
            shutil.copytree(ROOT / part, root / part, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("Snakefile", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, root)
        (root / "slurm").symlink_to((ROOT / "slurm").readlink())
        (root / "config" / "site.yaml").unlink(missing_ok=True)
        self.under, self.python = [], sys.executable
        self.options = ()
        shared.restore_ceilings(root)
        self.package = root / "src" / "kernelwatt"
        self.env = os.environ | {
            **importing_from(root / "src"),
            "CUDA_VISIBLE_DEVICES": "",
            "XDG_CACHE_HOME": str(root / "cache"),
        }

    def study(self, backends="numpy", sizes="1000", workload="rng", name="t", **keys):
        keys = {"workload": workload, "backends": f"[{backends}]", "sizes": f"[{sizes}]", **keys}
        lines = [f"    {key}: {value}\n" for key, value in ({"budget_s": 0.02} | keys).items()]
        (self.root / "study.yaml").write_text(f"name: {name}\nexperiments:\n  -\n{''.join(lines)}")

    def show_gpus(self):
        del self.env["CUDA_VISIBLE_DEVICES"]
        self.env |= {k: v for k, v in os.environ.items() if k == "CUDA_VISIBLE_DEVICES"}

    def plant(self, name, action):
        """Add an rng backend that is NumPy's, but for one more line at the end of its run."""
        folder = self.package / "workloads" / "rng"
        source = (
            (folder / "numpy.py")
            .read_text()
            .replace("import numpy", "import glob, os, time, numpy")
        )
        (folder / f"{name}.py").write_text(f"{source}        {action}\n")

    def skip_page(self):
        """Drawing index.html is a third of a small run. The bundle and tables are still made."""
        self.options = WITHOUT_PAGE

    def keep_one_bundle(self):
        """A report of all the reference bundles takes most of a minute to draw."""
        for path in self.root.glob("results/reference/*.jsonl"):
            if path.stem != "energy-h100":
                path.unlink()

    def drop_ceilings(self):
        for path in self.package.glob("workloads/ceilings/*/[a-z]*.py"):
            if path.stem != "problem":
                path.unlink()

    def append(self, name, text):
        """Returns a function that reverts the edit."""
        path = self.package / name
        before = path.read_text()
        path.write_text(before + text)
        return lambda: path.write_text(before)

    def start(self, *options, module="snakemake"):
        if module == "snakemake":
            options = ("--cores", "1", "--configfile", "study.yaml", *self.options, *options)
        return subprocess.Popen(
            [*self.under, self.python, "-m", module, *options],
            cwd=self.root,
            env=self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, *options, expect=0, module="snakemake"):
        with self.start(*options, module=module) as process:
            output = process.communicate(timeout=900)[0]
        assert process.returncode == expect, output
        if expect in (0, 1) and not self.under:
            shared.save_ceilings(self.root)
        return output

    def measured_by(self, *options, expect=0):
        """Run, and return the (backend, n) of every record that was written."""
        before = self.records()
        self.output = self.run(*options, expect=expect)
        names = [name for name, text in self.records().items() if before.get(name) != text]
        return sorted((name.split("-")[1], int(name.split("-")[3])) for name in names)

    def records(self, pattern="[rs]*"):
        """By default those of rng and slab."""
        return {p.name: p.read_bytes() for p in self.root.glob(f"results/records/{pattern}.json")}

    def bundle(self, kind, name="t"):
        records = bundle.read(self.root / "reports" / name / "records.jsonl")
        return [record for record in records if record["kind"] == kind]

    def rows(self, name="t", table="cells.csv"):
        with (self.root / "reports" / name / table).open(newline="") as file:
            return list(csv.DictReader(file))

    def statuses(self):
        return {row["backend"]: row["status"] for row in self.rows()}

    def snakemake_log(self):
        """Return the log of the last run that was not a dry run."""
        return max(self.root.glob(".snakemake/log/*.log")).read_text()

    def page(self, name="t"):
        return (self.root / "reports" / name / "index.html").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
