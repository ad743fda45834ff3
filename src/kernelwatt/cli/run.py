"""`kernelwatt run`: become Snakemake, on the shipped workflow."""

import os
import sys
from typing import NoReturn

from kernelwatt import shipped
from kernelwatt.pipeline.driver import STUDY_VARIABLE
from kernelwatt.study import document, study

_TAKE_A_YAML_FILE = ("--configfile", "--configfiles", "--profile", "--workflow-profile")


def run_study(arguments: list[str]) -> NoReturn:
    name, options = split(arguments)
    environment = {key: value for key, value in os.environ.items() if key != STUDY_VARIABLE}
    if name is not None:
        path = study.find(name)
        document.read(path).mapping(study.KEYS)  # before Snakemake has left a trace
        environment[STUDY_VARIABLE] = str(path.absolute())
    command = [sys.executable, "-P", "-m", "snakemake", "--cores", "all"]
    command += ["--snakefile", str(shipped.ROOT / "Snakefile")]
    command += ["--workflow-profile", str(shipped.ROOT / "profiles" / "default")]
    os.execve(sys.executable, command + options, environment)


def split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The study and Snakemake's options. A study that follows options must look like one."""
    for index, argument in enumerate(arguments):
        if argument in _TAKE_A_YAML_FILE:
            break
        is_study = argument.endswith((".yaml", ".yml")) or argument in shipped.studies()
        if not argument.startswith("-") and (index == 0 or is_study):
            return argument, arguments[:index] + arguments[index + 1 :]
    return None, arguments
