"""Ask Slurm about its nodes and its queue."""

import os
import re
import subprocess
from typing import NamedTuple

from kernelwatt.api.errors import BadInput
from kernelwatt.config.site_parsers import slurm_minutes

NODE_FORMAT = "%P|%c|%X|%Y|%m|%l|%G|%f"
_NODE = re.compile(r"(\S+?)(\*?)" + r"\|(\d+)\+?" * 4 + r"\|(.*?)\|(.*?)\|(.*)")
_GPUS = re.compile(r"(?:^|,)gpu:(?:([^:,(]+):)??(?:no_consume:)?(\d+)(?=$|[,(])")


class SlurmUnavailable(BadInput):
    """Raised when one of Slurm's commands is missing, fails or does not answer."""


class Node(NamedTuple):
    """One node as sinfo lists it. A node that is in several partitions is listed once for each."""

    partition: str
    is_default: bool
    """Whether the partition is the cluster's default."""
    cores: int
    """The number of CPUs as Slurm counts them, which may be hardware threads."""
    threads: int
    """The number of those CPUs in one physical core."""
    memory_mb: int
    max_minutes: int
    """The partition's time limit for a job, or 0 if it has none."""
    gpus: dict[str, int]
    """The number of GPUs of each type. The type is "" if Slurm has none for them."""
    features: list[str]


def run_command(program: str, *options: str) -> str:
    """Run a Slurm command and return its output. Raises SlurmUnavailable if that fails.

    The user's defaults, such as SQUEUE_PARTITION, are ignored: they could hide nodes or jobs.
    """
    prefix = f"{program.upper()}_"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(prefix)}
    try:
        reply = subprocess.run(
            [program, *options], capture_output=True, env=environment, timeout=120
        )
    except OSError:
        raise SlurmUnavailable(
            f"found no {program}: is this a login node of a Slurm cluster?"
        ) from None
    except subprocess.TimeoutExpired:
        raise SlurmUnavailable(f"{program} did not answer in two minutes") from None
    if reply.returncode:
        reason = reply.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SlurmUnavailable(f"Slurm does not answer ({reason or program + ' failed'})")
    return reply.stdout.decode(errors="replace")


def nodes(with_hidden: bool = True) -> list[Node]:
    """Return the cluster's nodes, by default with those in hidden partitions."""
    hidden = ["--all"] if with_hidden else []
    return read_nodes(
        run_command("sinfo", *hidden, "--Node", "--noheader", "--format", NODE_FORMAT)
    )


def read_nodes(text: str) -> list[Node]:
    """Parse sinfo's output in NODE_FORMAT. Other lines, such as a site's banner, are skipped."""
    found = []
    for line in text.splitlines():
        if row := _NODE.fullmatch(line.strip()):
            partition, star, cpus, sockets, cores, memory, time, gres, features = row.groups()
            threads = max(int(cpus) // max(int(sockets) * int(cores), 1), 1)
            gpus: dict[str, int] = {}
            for gpu_type, count in _GPUS.findall(gres):
                gpus[gpu_type] = gpus.get(gpu_type, 0) + int(count)
            limits = int(cpus), threads, int(memory), slurm_minutes(time) or 0
            found.append(Node(partition, bool(star), *limits, gpus, features.split(",")))
    return found


def cluster_name() -> str:
    """Return Slurm's ClusterName, or "" if it has none."""
    config = run_command("scontrol", "show", "config")
    found = re.search(r"^ClusterName\s*=\s*(\S+)", config, re.MULTILINE)
    return found[1] if found else ""


def active_jobs() -> dict[str, str]:
    """Return the names of this user's pending, running and completing jobs, by job id."""
    listed = run_command(
        "squeue", "--all", "--noheader", "--user", str(os.getuid()), "--format", "%i|%j"
    )
    return dict(line.partition("|")[::2] for line in listed.splitlines())
