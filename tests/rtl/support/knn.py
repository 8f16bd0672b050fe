"""NumPy's answers to KNN messages, and the cocotb scenarios that both KNN twins go through."""

import random

import numpy as np
from cocotb.triggers import ClockCycles

from tests.rtl.support.kernel import BAD_PARAMS, CORRUPT_INPUT, OK

L2, INNER_PRODUCT, COSINE = METRICS = range(3)
SIGNED, ROW_HEADERS, RESUME, SUSPEND = 4, 8, 16, 32
ENTRY = np.dtype([("key", "<i8"), ("row", "<u4"), ("query", "<u4")])


def nearest(base, query, k, metric):
    base, query = base.astype(np.float64), query.astype(np.float64)
    costs = {
        L2: np.square(base - query).sum(axis=1),
        INNER_PRODUCT: -(base @ query),
        COSINE: -(base @ query) / np.linalg.norm(base, axis=1),
    }
    return np.argsort(costs[metric], kind="stable")[:k].tolist()


def vectors(rows, dimension, dtype):
    """Whole numbers, so that float32 sums are exact too."""
    values = np.random.default_rng(random.getrandbits(32)).integers(-100, 100, (rows, dimension))
    return values.astype(dtype)


async def scan_agrees_with_numpy(bench, dtype, dimension, query_count):
    """One scan for each metric, in two messages."""
    for metric in METRICS:
        queries, base = vectors(query_count, dimension, dtype), vectors(16, dimension, dtype)
        flags = metric | (SIGNED if dtype == np.int8 else 0)
        first, second = await bench.run(
            [
                (
                    [dimension, 5, query_count, flags | SUSPEND],
                    queries.tobytes() + base[:7].tobytes(),
                ),
                ([0, 0, 0, RESUME], base[7:].tobytes()),
            ]
        )
        assert first == (OK, 7, b"")
        assert second[:2] == (OK, 16)
        lists = np.frombuffer(second.output, ENTRY)["row"].reshape(query_count, 5).tolist()
        assert lists == [nearest(base, query, 5, metric) for query in queries]


async def works_again_after_bad_messages(bench, dtype):
    query, base = vectors(1, 6, dtype), vectors(4, 6, dtype)

    def with_headers(*claims):
        rows = (np.int32(n).tobytes() + row.tobytes() for n, row in zip(claims, base, strict=True))
        return [6, 2, 1, ROW_HEADERS], query.tobytes() + b"".join(rows)

    words, data = with_headers(6, 6, 6, 6)
    bad = [([6, 129, 1], data), (words, data[:-1]), with_headers(6, 6, 7, 6)]
    results = await bench.run([*bad, (words, data)])
    assert results[:3] == [(BAD_PARAMS, 0, b""), (BAD_PARAMS, 0, b""), (CORRUPT_INPUT, 2, b"")]
    assert np.frombuffer(results[3].output, ENTRY)["row"].tolist() == nearest(base, query[0], 2, L2)


async def forgets_its_scan_at_reset(bench, dut, dtype):
    """Reset comes while rows are in the data path, and none of them may reach the next scan."""
    await bench.run([([2, 5, 1, COSINE | SUSPEND], vectors(30, 2, dtype).tobytes())])
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 1)
    dut.rst_ni.value = 1
    assert await bench.run([([0, 0, 0, RESUME], b"")]) == [(BAD_PARAMS, 0, b"")]
    await scan_agrees_with_numpy(bench, dtype, 9, 1)
