"""An index's recall and its speed on the host, against faiss's IVF-flat on one thread."""

import importlib
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import Error
from omniflash.bench.host import best_times
from omniflash.drive.opening import open as open_drive

K = 10
QUERIES = 1000
BATCHES = (1000, 100, 1)
TIMED_ALONE = 50
DIMENSION, FACTORS, CLUSTERS = 128, 20, 200


def generated(rows: int) -> NDArray[np.float32]:
    """Overlapping clusters in a few directions, with a little noise in all, as embeddings have."""
    random = np.random.default_rng(0)

    def normal(shape: tuple[int, ...]) -> NDArray[np.float32]:
        return random.standard_normal(shape, np.float32)

    factors = normal((CLUSTERS, FACTORS))[random.integers(CLUSTERS, size=rows)]
    points: NDArray[np.float32] = (factors + normal((rows, FACTORS))) @ normal((FACTORS, DIMENSION))
    points += normal(points.shape)
    return points


def recall(found: NDArray[Any], truth: NDArray[Any]) -> float:
    return float((truth[:, :, None] == found[:, None]).sum() / truth.size)


def in_batches(search: Any, queries: NDArray[Any], batch: int) -> None:
    for first in range(0, len(queries), batch):
        search(queries[first : first + batch])


def measure(
    folder: Path, vectors: NDArray[np.float32], lists: int, probes: Sequence[int], rounds: int
) -> Iterator[dict[str, Any]]:
    """The first vectors are the queries. Both indexes are in memory: ours in the host cache."""
    try:
        faiss = importlib.import_module("faiss")
    except ImportError:
        raise Error("this benchmark needs its reference: pip install faiss-cpu") from None
    faiss.omp_set_num_threads(1)
    queries, base = vectors[:QUERIES], vectors[QUERIES:]
    theirs = faiss.IndexIVFFlat(faiss.IndexFlatL2(base.shape[1]), base.shape[1], lists)
    with open_drive(folder, backend=None, host_cache=2 * base.nbytes + (16 << 20)) as drive:
        drive.put("base.npy", base)
        builds = best_times(
            [
                partial(drive.index, "base.npy", "index", lists),
                lambda: (theirs.train(base), theirs.add(base)),
            ],
            1,
            time.process_time_ns,
        )
        truth = drive.knn("base.npy", queries, K).ids
        drive.remove("base.npy")
        with drive.open("index") as index:
            index.move_to("host")
            for probe in probes:
                theirs.nprobe = probe
                searches = (
                    partial(drive.knn, index, k=K, probe=probe),
                    partial(theirs.search, k=K),
                )
                row = {"probe": probe, "build_s": builds[0], "faiss_build_s": builds[1]}
                row["recall"] = recall(searches[0](queries).ids, truth)
                row["faiss_recall"] = recall(searches[1](queries)[1], truth)
                for batch in BATCHES:
                    asked = queries[: TIMED_ALONE * batch]
                    calls = [partial(in_batches, each, asked, batch) for each in searches]
                    ours, reference = best_times(calls, rounds, time.process_time_ns)
                    times = {"query_s": ours / len(asked), "faiss_query_s": reference / len(asked)}
                    yield row | {"batch": batch} | times
