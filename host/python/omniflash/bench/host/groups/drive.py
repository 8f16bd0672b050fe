"""A whole `drive.knn` from Python with no card, against the bare kernel on the same rows."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import omniflash
from omniflash import _core
from omniflash.bench.host import Row, Settings, best_times
from omniflash.bench.host.groups.knn import BASE_ROWS, DIMENSION, K


def rows(settings: Settings) -> Iterator[Row]:
    random = np.random.default_rng(0)
    base = random.standard_normal((BASE_ROWS, DIMENSION), np.float32)
    with (
        tempfile.TemporaryDirectory(prefix="omniflash-") as folder,
        omniflash.open(folder, backend=None, host_cache=2 * base.nbytes) as drive,
    ):
        for name in ("host cache", "page cache"):
            np.save(Path(folder, f"{name}.npy"), base)
        with drive.open("host cache.npy") as held:
            held.move_to("host")
            for count, label in ((1, "1 query"), (16, "16 queries")):
                queries = random.standard_normal((count, DIMENSION), np.float32)
                bare = partial(_core.host_knn, base, queries, K)
                for name in ("host cache", "page cache"):
                    whole = partial(drive.knn, f"{name}.npy", queries, K)
                    if whole().ids.ravel().tolist() != bare()[0]:
                        raise _core.Error("KNN on a drive disagrees with its own kernel")
                    ours, theirs = best_times([whole, bare], settings.rounds, time.process_time_ns)
                    yield Row(
                        f"drive.knn, {label}, {name}", ours, "the kernel", theirs, base.nbytes
                    )
