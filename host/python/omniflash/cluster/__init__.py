"""Scaling out on Dask: KNN over shards on many drives, and sweeps of replays."""

import importlib.util

from omniflash._core import Error

if not all(map(importlib.util.find_spec, ("distributed", "cryptography"))):
    raise Error("a cluster needs Dask, the [dask] extra: pip install distributed cryptography")

from omniflash.cluster.connecting import connect
from omniflash.cluster.shards import Searched, Shard, ShardedNeighbours, knn
from omniflash.cluster.sweeps import sweep

__all__ = ["Searched", "Shard", "ShardedNeighbours", "connect", "knn", "sweep"]
