"""The keys of studies and sites, and the rules that Snakemake's -R takes."""

import shutil
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]

# With conda on a cluster, no cell depends on this machine or on its packages.
ON_SLURM = "--profile slurm --sdm conda"


def without_ceilings(status):
    """Which ceilings a device gets is no study's choice."""
    cells = [cell for cell in status["cells"] if cell["kind"] != "ceiling"]
    assert len(cells) < len(status["cells"])
    return status | {"cells": cells, "count": len(cells)}


def test_a_study_with_every_key_has_the_same_cells(released, lost_since_release):
    line = f"status studies/every_key.yaml {ON_SLURM}"
    found = without_ceilings(released.json(line, KERNELWATT_SITE="studies/site.yaml"))
    assert lost_since_release("status-every-key", found, free={"reasons"}) == []


def test_a_site_with_every_key_is_found_under_config(released, lost_since_release):
    (released.root / "config").mkdir()
    shutil.copy(released.root / "studies" / "site.yaml", released.root / "config")
    found = without_ceilings(released.json(f"status studies/two_cells.yaml {ON_SLURM}"))
    assert lost_since_release("status-site", found, free={"reasons"}) == []


def test_doctor_drafts_a_site_with_the_clusters_cards(released):
    released.run("doctor --draft-site")
    assert (released.root / "config" / "site.yaml").is_file()
    cells = released.json(f"status studies/two_cells.yaml {ON_SLURM}")["cells"]
    assert {"A100", "V100"} <= {cell["device"].upper() for cell in cells}


def test_snakemake_takes_a_study_and_the_rules_names(released):
    """Snakemake exits with 1 if -R names a rule that the workflow lacks."""
    line = "--cores 1 --configfile studies/two_cells.yaml -n -R measure ceilings energy profile"
    released.run(["--snakefile", str(CHECKOUT / "Snakefile"), *line.split()], module="snakemake")
    assert not (released.root / "reports").exists()
