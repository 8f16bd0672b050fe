import gc

import numpy as np
import pytest

from omniflash import InputError
from omniflash.traces import READ, synthetic_trace


def test_a_seed_gives_one_trace():
    digests = [synthetic_trace(seed, requests=1000).sha256 for seed in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]


def test_the_default_is_labelled_bursty_and_writes_enough_for_gc():
    trace = synthetic_trace()
    summary = trace.summary()
    assert trace.synthetic
    assert "synthetic" in trace.notes[0]
    assert summary["requests"] == 150_000
    assert 10e6 < summary["write_bytes"] / summary["duration_s"] < 15e6
    assert 99 << 30 < summary["span_bytes"] <= 100 << 30
    # Steady random arrivals would have a variance equal to their mean.
    counts = np.bincount((trace.time_ns // 20_000_000).astype(int))
    assert counts.var() > 5 * counts.mean()


def test_every_argument_shapes_the_workload():
    sizes = {4096: 3, 1 << 20: 1}
    trace = synthetic_trace(
        3, requests=100_000, rate=500, read_share=0.3, sizes=sizes, span_bytes=1 << 22
    )
    assert len(trace) / trace.summary()["duration_s"] == pytest.approx(500, rel=0.05)
    assert np.mean(trace.op == READ) == pytest.approx(0.3, abs=0.01)
    assert set(trace.size.tolist()) == set(sizes)
    assert np.mean(trace.size == 4096) == pytest.approx(0.75, abs=0.01)
    assert trace.summary()["span_bytes"] == 1 << 22


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("seed", -1),
        ("requests", 0),
        ("rate", float("nan")),
        ("read_share", 1.5),
        ("sizes", []),
        ("sizes", [0]),
        ("span_bytes", 4096),
    ],
)
def test_a_field_out_of_range_is_named(field, value):
    with pytest.raises(InputError, match=field):
        synthetic_trace(**{field: value})


def test_a_column_is_read_only_and_keeps_its_trace_alive():
    column = synthetic_trace(requests=200_000).offset
    expected = column.copy()
    gc.collect()
    other = synthetic_trace(9, requests=200_000)
    assert not column.flags.writeable
    assert np.array_equal(column, expected)
    assert not np.array_equal(column, other.offset)
