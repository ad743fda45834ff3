"""Ask Slurm about its nodes and its queue."""

import os
import re
import subprocess
from typing import NamedTuple

from kernelwatt.api.errors import BadInput

NODE_FORMAT = "%P|%c|%X|%Y|%m|%l|%G|%f"
_NODE = re.compile(r"(\S+?)(\*?)" + r"\|(\d+)\+?" * 4 + r"\|(.*?)\|(.*?)\|(.*)")
_GPUS = re.compile(r"(?:^|,)gpu:(?:([^:,(]+):)??(?:no_consume:)?(\d+)(?=$|[,(])")
_TIME = re.compile(r"(?:(\d{1,6})-)?(\d{1,9})(?::(\d\d?))?(?::(\d\d?))?", re.ASCII)


class SlurmUnavailable(BadInput):
    """Slurm cannot be asked."""


class Node(NamedTuple):
    """One node, in one of its partitions."""

    partition: str
    is_default: bool
    cores: int
    """Slurm's CPUs, which may be hardware threads."""
    threads: int
    """How many of them make a physical core."""
    memory_mb: int
    max_minutes: int
    """0 for no limit."""
    gpus: dict[str, int]
    """By type, which may be ""."""
    features: list[str]


def ask(program: str, *options: str) -> str:
    """A user's own defaults for it are left out, as they could hide what we look for."""
    own = f"{program.upper()}_"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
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
        said = reply.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SlurmUnavailable(f"Slurm does not answer ({said or program + ' failed'})")
    return reply.stdout.decode(errors="replace")


def nodes(with_hidden: bool = True) -> list[Node]:
    hidden = ["--all"] * with_hidden
    return read_nodes(ask("sinfo", *hidden, "--Node", "--noheader", "--format", NODE_FORMAT))


def read_nodes(text: str) -> list[Node]:
    """A site's wrapper may print other lines too."""
    found = []
    for line in text.splitlines():
        if row := _NODE.fullmatch(line.strip()):
            partition, star, cpus, sockets, each, memory, time, gres, features = row.groups()
            threads = max(int(cpus) // max(int(sockets) * int(each), 1), 1)
            gpus: dict[str, int] = {}
            for kind, count in _GPUS.findall(gres):
                gpus[kind] = gpus.get(kind, 0) + int(count)
            limits = int(cpus), threads, int(memory), minutes(time) or 0
            found.append(Node(partition, bool(star), *limits, gpus, features.split(",")))
    return found


def minutes(text: str) -> int | None:
    """Of a time as Slurm writes it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    if not (parts := _TIME.fullmatch(text)):
        return None
    days, first, second, _ = (int(part or 0) for part in parts.groups())
    return (24 * days + first) * 60 + second if parts[1] or parts[4] else first


def cluster_name() -> str:
    stated = re.search(r"^ClusterName\s*=\s*(\S+)", ask("scontrol", "show", "config"), re.MULTILINE)
    return stated[1] if stated else ""


def live_jobs() -> dict[str, str]:
    """The names of this user's jobs that wait, run or are ending, by their ids."""
    listed = ask("squeue", "--all", "--noheader", "--user", str(os.getuid()), "--format", "%i|%j")
    return dict(line.partition("|")[::2] for line in listed.splitlines())
