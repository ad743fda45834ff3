"""Locate the workflow, the studies and the reference bundles, in a checkout or in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (PACKAGE / "_shipped").is_dir()
ROOT = PACKAGE.parents[1] if IN_CHECKOUT else PACKAGE / "_shipped"


def studies() -> dict[str, Path]:
    """Return the shipped studies by name."""
    others = sorted((ROOT / "config" / "studies").glob("*.yaml"))
    return {"default": ROOT / "config" / "config.yaml"} | {path.stem: path for path in others}


def conda_file(name: str) -> Path:
    """Return the file of a shipped conda environment, such as "cuda13"."""
    return ROOT / "envs" / f"{name}.yaml"


def bundles() -> dict[str, Path]:
    """Return the shipped reference bundles by name."""
    return {path.stem: path for path in sorted((ROOT / "results" / "reference").glob("*.jsonl"))}
