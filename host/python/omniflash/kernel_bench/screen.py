"""The screen's measurements: 32 queries over seeded random vectors, in the runtime's messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from omniflash import _twins
from omniflash.kernel_bench.meter import Meter, cut, rate
from omniflash.vectors.layout import KINDS

DIMENSION = 128
BASE_BYTES = 2 << 20
PART_BYTES = 1 << 20  # each is a message, and loads the queries again
QUERIES = 32
K = 10


def scan(name: str, kind: str, dimension: int) -> dict[str, Any]:
    random = np.random.default_rng(dimension)
    row_bytes = dimension * np.dtype(kind).itemsize
    queries = random.standard_normal((QUERIES, dimension), np.float32)
    base = random.standard_normal((BASE_BYTES // row_bytes, dimension), np.float32).astype(kind)
    data = base.tobytes()
    params, start = _twins.knn_screen_l2(KINDS.index(kind), dimension, K, queries.tobytes(), data)
    parts = cut(data, PART_BYTES // row_bytes * row_bytes)
    meter = Meter("knn_screen", f"{dimension} dimensions of {kind}")
    meter.name = name
    outputs = meter.run([(params, start + part) for part in parts])
    passed = np.concatenate(
        [
            np.unpackbits(np.frombuffer(bits, np.uint8), None, len(part) // row_bytes, "little")
            for bits, part in zip(outputs, parts, strict=True)
        ]
    )
    rows = base.astype(np.float64)
    distances = np.square(rows).sum(axis=1) - 2 * queries @ rows.T
    nearest = np.unique(np.argpartition(distances, K)[:, :K])
    meter.check(bool(passed[nearest].all()), "NumPy")
    # In a few dimensions, many rows are as near as the rounding can tell.
    meter.check(dimension < 32 or passed.sum() <= 1.5 * len(nearest), "NumPy")
    shape = {"dimension": dimension, "k": K, "queries": QUERIES}
    counts = {"rows_passed": int(passed.sum()), "rows_nearest": len(nearest)}
    return rate(base.nbytes, meter.cycles) | shape | counts


def measure(name: str, kind: str, dimensions: Sequence[int]) -> dict[str, Any]:
    others = [scan(name, kind, each) for each in dimensions]
    return {**scan(name, kind, DIMENSION), "others": others}
