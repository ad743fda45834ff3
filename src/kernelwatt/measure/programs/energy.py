"""Measure the energy of a program's whole runs."""

from contextlib import closing
from time import perf_counter

from kernelwatt.measure import energy
from kernelwatt.measure.power.meter import Meter, NoMeter
from kernelwatt.measure.programs.program import Program
from kernelwatt.records.schema import Outcome, Protocol


def measure(program: Program, work: int, protocol: Protocol, meter: Meter) -> Outcome:
    """Meter a loop of checked runs of a program that has run before, and close the meter.

    The meter also sees our own work between two runs, such as restoring the folder. That share of
    the time is taken off the energy, and added to its uncertainty, since its power is not known.
    """
    earlier, looped_s = len(program.process_s), 0.0

    def run_once() -> None:
        nonlocal looped_s
        start_s = perf_counter()
        program.run()
        looped_s += perf_counter() - start_s

    try:
        with closing(meter):
            found = energy.of_program(run_once, work, protocol, meter, program.process_s[-1])
    except NoMeter as error:
        return Outcome(status="skipped", reason=str(error))
    our_share = 1 - sum(program.process_s[earlier:]) / looped_s
    for part in filter(None, (found["total"], found["total"].get("host"))):
        ours_j = our_share * part["joules_per_unit"]
        part["joules_per_unit"] -= ours_j
        part["uncertainty_j"] += ours_j
    return Outcome(status="ok", reason="", energy=found)
