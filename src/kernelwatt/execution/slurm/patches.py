"""Mend what snakemake-executor-plugin-slurm 2.8 and its job-step plugin get wrong for us."""

import json
import os
import shlex
import sys
from typing import Any

_KEPT = "KERNELWATT_ALLOCATION"


class _States(dict[str, str]):
    """squeue lists a job from its submission, so one that it lacks has ended and been forgotten.

    The plugin takes UNKNOWN for a success, and Snakemake then looks for the receipt.
    """

    def __contains__(self, job: object) -> bool:
        return True

    def __missing__(self, job: str) -> str:
        return "UNKNOWN"


def mend_on_login_node() -> None:
    """Or it waits for ever on a job that was pre-empted, or that it did not see end."""
    import snakemake_executor_plugin_slurm as plugin

    query = plugin.query_job_status

    async def query_states(command: str, logger: Any) -> Any:
        is_squeue = command.startswith("squeue")
        states, seconds = await query(command + " --all" * is_squeue, logger)
        if states is None:
            return states, seconds
        ended = [job for job, state in states.items() if state.startswith(("PREEMPTED", "CANC"))]
        states |= dict.fromkeys(ended, "CANCELLED")  # sacct adds by whom
        return _States(states) if is_squeue else states, seconds

    plugin.query_job_status = query_states
    _quote_python(plugin.Executor)
    for name in [name for name in os.environ if name.startswith("SQUEUE_")]:
        del os.environ[name]
    os.environ.pop(_KEPT, None)


def mend_in_job() -> None:
    """The job-step plugin drops the variables by which a launcher knows the allocation."""
    import snakemake_executor_plugin_slurm_jobstep as plugin

    _quote_python(plugin.Executor)
    own = {name: value for name, value in os.environ.items() if name.startswith("SLURM_")}
    os.environ |= json.loads(os.environ.setdefault(_KEPT, json.dumps(own)))


def _quote_python(executor: Any) -> None:
    executor.get_python_executable = lambda _: shlex.quote(sys.executable)
