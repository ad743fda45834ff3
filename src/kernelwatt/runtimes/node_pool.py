"""A group of identical nodes on a Slurm cluster."""

from dataclasses import dataclass

_HARMLESS = ("--mail-", "--reservation", "--nice", "--begin", "--exclude")
"""Options of sbatch that cannot change a measurement."""


@dataclass(frozen=True)
class NodePool:
    """The nodes that have one model of CPU or GPU, as the site file and `sinfo` describe them."""

    cluster: str = ""
    partition: str = ""
    account: str = ""
    qos: str = ""
    constraint: str = ""
    options: tuple[str, ...] = ()
    exclusive: bool = False
    modules: tuple[str, ...] = ()
    launcher: str = ""
    model: str = ""
    """Words that the device's name must have."""
    type: str = ""
    """Slurm's name for the GPU, as in `--gres=gpu:a100:1`."""
    cards: int = 0
    """The number of GPUs in a node, named like the site file's key."""
    cores: int = 1
    """The number of Slurm CPUs in a node or, if it has GPUs, for each GPU."""
    threads: int = 1
    """How many Slurm CPUs make one physical core."""
    memory_mb: int = 0
    """The most memory that a job may request on a node, or 0 if that is unknown."""
    max_minutes: int = 0
    max_nodes: int = 1
    rapl: bool = False
    """Whether a job may read the nodes' RAPL counters, which CPU cells need for their energy."""

    @property
    def identity(self) -> tuple[object, ...]:
        """The settings that can change a measurement. They are part of the environment hash."""
        where = self.cluster, self.partition, self.constraint, self.type
        options = [word for word in self.options if not word.startswith(_HARMLESS)]
        return *where, self.exclusive, self.modules, self.cores, options

    def nodes_for(self, ranks: int, cores_each: int = 1) -> int:
        """Return how many nodes give each rank its own GPU or, on CPU nodes, its physical cores."""
        return -(-ranks // (self.cards or max(self.cores // self.threads // cores_each, 1)))

    def is_exclusive(self, nodes: int) -> bool:
        """Return whether a job on this many nodes must have them to itself.

        A job on several nodes always must, because a cell locks only its first node, and a
        launcher may show a rank every GPU of its node.
        """
        return self.exclusive or nodes > 1
