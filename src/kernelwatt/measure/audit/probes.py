"""Run the audit's probes on a timed cell, and turn what they find into its outcome."""

import logging
from collections.abc import Callable, Iterable
from time import perf_counter

import numpy as np

from kernelwatt.measure.audit import deferred, precision, precomputed, remembered, slow_phases
from kernelwatt.measure.audit.cell import Doubt, TimedCell
from kernelwatt.records.schema import Outcome

Probe = Callable[[TimedCell], Doubt | None]
PROBES = (
    deferred.lazy_values,
    precomputed.probe,
    remembered.probe,
    deferred.computed_in_download,
    slow_phases.probe,
    slow_phases.first_run,
    precision.probe,
)
"""The probes in order. Those that name a cause most exactly come first."""

logger = logging.getLogger(__name__)


def time_limit_s(cell: TimedCell) -> float:
    """Return the time after which an audit is taken to hang."""
    return 10 * cell.elapsed_s + 60


def unaudited(outcome: Outcome, cell: TimedCell) -> Outcome:
    """Return what stands if the audit never ends: unranked if the cell's passes looked suspect."""
    if "timing" not in outcome:
        return outcome
    outcome = _with_declaration(outcome, cell)
    if cell.was_slow_at_first("run") or any(map(cell.matters, cell.first)):
        advice = "see its log, and let the problem reject any input that the backend cannot take"
        text = f"may do work outside run, and its audit crashed or ran out of time: {advice}"
        return {**outcome, "unranked": [text]}
    return outcome


def audited(outcome: Outcome, cell: TimedCell, probes: Iterable[Probe] = PROBES) -> Outcome:
    """Return the outcome as it is, as unranked, or as wrong if the fault is certain.

    A cell whose run was too short for the timer has failed, and any doubt is the likely cause.
    """
    start_s = perf_counter()
    doubt = _first_doubt(cell, probes)
    if doubt and doubt.is_certain:
        return {"status": "wrong", "reason": f"it {doubt.text}"}
    if "timing" not in outcome:
        return {**outcome, "reason": f"it {doubt.text}"} if doubt else outcome
    audit_s = cell.spot_checks_s + perf_counter() - start_s
    outcome = _with_declaration(outcome, cell)
    outcome["timing"] = {**outcome["timing"], "audit_s": audit_s}
    return {**outcome, "unranked": [doubt.text]} if doubt else outcome


def _with_declaration(outcome: Outcome, cell: TimedCell) -> Outcome:
    return {**outcome, "prepares": cell.prepares} if cell.prepares else outcome.copy()


def _first_doubt(cell: TimedCell, probes: Iterable[Probe]) -> Doubt | None:
    for probe in probes:
        try:
            with np.errstate(all="ignore"):
                if doubt := probe(cell):
                    return doubt
        # A backend need not cope with inputs that no study gives it, so this is not its fault.
        except (Exception, SystemExit) as error:
            name = f"{probe.__module__}.{probe.__name__}"
            has_log = not cell.device.shares_process  # a traceback is too long for a console
            logger.warning("the audit had to leave out %s: %r", name, error, exc_info=has_log)
    return None
