"""A made-up cluster, as sinfo lists it."""

from pathlib import Path

from kernelwatt.config import loader
from kernelwatt.config.site import Site
from kernelwatt.execution.slurm import client, pools

NODES = client.read_nodes("""\
Welcome to the cluster | mind your quota
compute*|128|2|32|512000|2-00:00:00|(null)|milan,ib
compute*|48|2|24|192000|2-00:00:00|(null)|skylake
gpu|64|2|32|500000|12:00:00|gpu:a100:4(S:0-1),shard:a100:16(S:0-1)|(null)
gpu|64|2|32|500000|12:00:00|gpu:a100:4(S:0,1)|(null)
gpu|8|1|8|100000|12:00:00|gpu:v100:2(S:0),gpu:v100:2(S:1),gpu:h100-pcie:1|(null)
visual|16|1|16|64000|infinite|gpu:2|rtx3080
""")


def declared(text, nodes=NODES):
    """Return the devices that a site file with this text gives on these nodes."""
    return pools.devices_in(Site.read(loader.parse(text, Path("site.yaml"))), nodes)
