"""k-means for an index. Rows go to their lists by the same search that later picks a query's."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniflash import _core
from omniflash.vectors.rows import METRICS

ROUNDS = 10
SAMPLES_PER_LIST = 128
MOST_SAMPLE_BYTES = 512 << 20
ROWS_PER_TASK = 1024


def coarse_metric(metric: str) -> str:
    """For inner products and cosines, the centroids have length 1."""
    return "l2" if metric == "l2" else "ip"


def sample_rows(rows: int, dimension: int, lists: int) -> NDArray[np.int64]:
    """The rows to train on, in order. They are the same each time."""
    wanted = max(lists, min(SAMPLES_PER_LIST * lists, MOST_SAMPLE_BYTES // (4 * dimension)))
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, wanted), replace=False))


def nearest(centroids: NDArray[Any], rows: NDArray[Any], metric: str) -> NDArray[np.uint32]:
    def find(first: int) -> list[int]:
        some = np.ascontiguousarray(rows[first : first + ROWS_PER_TASK], np.float32)
        return _core.host_knn(centroids, some, 1, METRICS.index(coarse_metric(metric)))[0]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = list(pool.map(find, range(0, len(rows), ROWS_PER_TASK)))
    return np.concatenate(found).astype(np.uint32)


def train(
    sample: NDArray[Any], lists: int, metric: str, progress: Callable[[float], object]
) -> NDArray[np.float32]:
    """Lloyd's rounds, from rows drawn at random. An empty list takes a row of a crowded one."""
    random = np.random.default_rng(0)
    sample = _unit(sample) if metric == "cosine" else sample.astype(np.float32)
    centroids = sample[random.choice(len(sample), lists, replace=False)]
    for done in range(ROUNDS):
        centroids = centroids if metric == "l2" else _unit(centroids)
        homes = nearest(centroids, sample, metric)
        counts = np.bincount(homes, minlength=lists)
        members = np.split(np.argsort(homes, kind="stable"), np.cumsum(counts)[:-1])
        for number, rows in enumerate(members):
            chosen = rows if len(rows) else random.integers(len(sample), size=1)
            centroids[number] = sample[chosen].mean(axis=0, dtype=np.float64)
        progress((done + 1) / ROUNDS)
    return centroids if metric == "l2" else _unit(centroids)


def _unit(rows: NDArray[Any]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))[:, None]
    unit: NDArray[np.float32] = np.empty(rows.shape, np.float32)
    np.divide(rows, np.where(lengths == 0, 1, lengths), out=unit, casting="same_kind")
    return unit
