"""Nodes of one kind on a cluster."""

from dataclasses import dataclass

_HARMLESS = ("--mail-", "--reservation", "--nice", "--begin", "--exclude")


@dataclass(frozen=True)
class NodePool:
    """As a site declares them, with Slurm's word for what it leaves out."""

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
    """Slurm's name for the card."""
    cards: int = 0
    """In a node."""
    cores: int = 1
    """Of a node, or for each of its cards."""
    threads: int = 1
    """How many of those make a physical core."""
    memory_mb: int = 0
    """Of a node, or 0 if unknown."""
    max_minutes: int = 0
    max_nodes: int = 1

    @property
    def identity(self) -> tuple[object, ...]:
        """All of it that can change a figure."""
        where = self.cluster, self.partition, self.constraint, self.type
        options = [word for word in self.options if not word.startswith(_HARMLESS)]
        return *where, self.exclusive, self.modules, self.cores, options

    def nodes_for(self, ranks: int) -> int:
        """The fewest that give each rank a card, or else a physical core."""
        return -(-ranks // (self.cards or max(self.cores // self.threads, 1)))

    def is_exclusive(self, nodes: int) -> bool:
        """Always on several nodes: a cell locks only its first, and a launcher may show a rank
        every card of its node."""
        return self.exclusive or nodes > 1
