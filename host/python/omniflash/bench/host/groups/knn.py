"""Exact KNN on the host, against faiss's flat index on one thread."""

import importlib
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniflash import _core
from omniflash.bench.host import Row, Settings, best_times

BASE_ROWS = 131072
DIMENSION = 128
K = 10
# faiss multiplies matrices from this many queries on. Neither way is always the faster.
BLAS_THRESHOLDS = (1, 1 << 30)


def rows(settings: Settings) -> Iterator[Row]:
    random = np.random.default_rng(0)
    base = random.standard_normal((BASE_ROWS, DIMENSION), np.float32)
    search = _faiss_search(base)
    for count, name in ((1, "knn, 1 query"), (16, "knn, 16 queries")):
        queries = random.standard_normal((count, DIMENSION), np.float32)
        ours = partial(_core.host_knn, base, queries, K)
        if search is None:
            yield Row(name, best_times([ours], settings.rounds)[0], bytes=base.nbytes)
            continue
        theirs = [partial(search, queries, threshold) for threshold in BLAS_THRESHOLDS]
        if not np.allclose(ours()[1], theirs[0]().ravel(), rtol=1e-4):
            raise _core.Error("KNN on the host disagrees with faiss")
        seconds, *references = best_times([ours, *theirs], settings.rounds)
        yield Row(name, seconds, "faiss IndexFlatL2", min(references), base.nbytes)


def _faiss_search(base: NDArray[np.float32]) -> Callable[[NDArray[np.float32], int], Any] | None:
    try:
        faiss = importlib.import_module("faiss")
    except ImportError:
        warnings.warn("KNN has no reference: pip install faiss-cpu", stacklevel=1)
        return None
    faiss.omp_set_num_threads(1)
    index = faiss.IndexFlatL2(DIMENSION)
    index.add(base)

    def search(queries: NDArray[np.float32], blas_threshold: int) -> Any:
        faiss.cvar.distance_compute_blas_threshold = blas_threshold
        return index.search(queries, K)[0]

    return search
