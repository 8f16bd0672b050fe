"""The KNN measurements: one L2 scan of seeded random vectors, with the lists kept on chip."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniflash import _twins
from omniflash.kernel_bench.meter import MESSAGE_BYTES, Meter, cut, rate

DIMENSION = 128
BASE_BYTES = 4 << 20
SMALL_K, LARGE_K = 10, 128
QUERIES = {"knn_u8": 8, "knn_f32": 1}
# KnnEntry in driver/abi/knn.hpp.
ENTRY = np.dtype([("key", "<i8"), ("row", "<u4"), ("query", "<u4")])
FLOAT_ROUNDING = 1e-5


def is_nearest(rows: NDArray[Any], base: NDArray[Any], query: NDArray[Any]) -> bool:
    distances = np.square(base.astype(np.float64) - query).sum(axis=1)
    nearest = np.argsort(distances, kind="stable")[: len(rows)]
    if base.dtype == np.uint8:
        return np.array_equal(rows, nearest)
    # Rows whose float32 distances agree within rounding may swap.
    distinct = len(set(rows)) == len(rows) and int(rows.max()) < len(base)
    return distinct and np.allclose(distances[rows], distances[nearest], FLOAT_ROUNDING, 0)


def scan(name: str, dimension: int, k: int) -> dict[str, Any]:
    floats, query_count = name == "knn_f32", QUERIES[name]
    row_bytes = dimension * (4 if floats else 1)
    shape = (query_count + -(-BASE_BYTES // row_bytes), dimension)
    random = np.random.default_rng(dimension)
    vectors = (
        random.random(shape, np.float32)
        if floats
        else random.integers(256, size=shape, dtype=np.uint8)
    )
    queries, base = vectors[:query_count], vectors[query_count:]

    # The queries open the first message, and no row straddles two.
    pieces = cut(vectors.tobytes(), MESSAGE_BYTES // row_bytes * row_bytes)
    last = len(pieces) - 1
    messages = [
        (_twins.knn_l2_params(floats, dimension, k, query_count, n == 0, n == last), piece)
        for n, piece in enumerate(pieces)
    ]
    meter = Meter(name, f"{dimension} dimensions, k = {k}")
    output = b"".join(meter.run(messages))
    meter.check(len(output) == query_count * min(k, len(base)) * ENTRY.itemsize, "NumPy")
    lists = np.frombuffer(output, ENTRY)["row"].reshape(query_count, -1)
    meter.check(all(map(is_nearest, lists, [base] * query_count, queries)), "NumPy")
    return {
        **rate(base.nbytes, meter.cycles),
        "dimension": dimension,
        "k": k,
        "queries": query_count,
    }


def measure(name: str, dimensions: Sequence[int]) -> dict[str, Any]:
    others = [scan(name, DIMENSION, LARGE_K)]
    others += [scan(name, dimension, SMALL_K) for dimension in dimensions]
    return {**scan(name, DIMENSION, SMALL_K), "others": others}
