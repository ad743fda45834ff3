"""`kernelwatt run`: replace this process by Snakemake, running the shipped workflow."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from kernelwatt import shipped
from kernelwatt.config import loader, study
from kernelwatt.execution.driver import STUDY_VARIABLE

_TAKE_A_YAML_FILE = ("--configfile", "--configfiles")


def run_study(arguments: list[str]) -> NoReturn:
    """Run Snakemake on the study among these arguments, and pass it all the others."""
    name, options = split(arguments)
    environment = {key: value for key, value in os.environ.items() if key != STUDY_VARIABLE}
    if name is not None:
        path = study.find(name)
        loader.read(path).mapping(study.Study.yaml_keys())  # fail before Snakemake writes anything
        environment[STUDY_VARIABLE] = str(path.absolute())
    command = [sys.executable, "-P", "-m", "snakemake", "--cores", "all"]
    command += ["--snakefile", str(shipped.ROOT / "Snakefile")]
    command += ["--workflow-profile", str(shipped.ROOT / "profiles" / "default")]
    os.execve(sys.executable, command + with_shipped_profile(options), environment)


def with_shipped_profile(options: list[str]) -> list[str]:
    """Point `--profile slurm` at our profile, unless the working folder has one of that name."""
    if any(Path("slurm").glob("config*.yaml")):
        return options
    ours = str(shipped.ROOT / "profiles" / "slurm")
    words = [w for o in options for w in (o.split("=") if o == "--profile=slurm" else [o])]
    pairs = zip(["", *words], words, strict=False)
    return [ours if (before, word) == ("--profile", "slurm") else word for before, word in pairs]


def split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Split the arguments into the study and Snakemake's options.

    A study that comes after an option must be a YAML file or a shipped study's name.
    """
    for index, argument in enumerate(arguments):
        if argument in _TAKE_A_YAML_FILE:
            break
        if arguments[index - 1 : index] in (["--profile"], ["--workflow-profile"]):
            continue
        is_study = argument.endswith((".yaml", ".yml")) or argument in shipped.studies()
        if not argument.startswith("-") and (index == 0 or is_study):
            return argument, arguments[:index] + arguments[index + 1 :]
    return None, arguments
