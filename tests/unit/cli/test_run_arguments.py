"""How `kernelwatt run` reads its arguments."""

import pytest

from kernelwatt.cli.run import split


@pytest.mark.parametrize(
    ("arguments", "study"),
    [
        *[("mine -n", "mine"), ("-n a.yaml", "a.yaml"), ("-c 2", None)],
        *[("--configfile a.yaml", None), ("--profile p.yaml speed", "speed")],
    ],
)
def test_run_tells_the_study_from_snakemakes_options(arguments, study):
    assert split(arguments.split()) == (study, [a for a in arguments.split() if a != study])
