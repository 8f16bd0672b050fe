"""What the figures show, against plain calculations."""

from types import SimpleNamespace

import numpy as np
import pytest

from omniflash.report.series import cdf_points, gc_map, latency_over_time
from omniflash.report.style import duration
from omniflash.traces import READ


@pytest.mark.parametrize("count", [1, 2, 100_000])
def test_cdf_points_are_exact_few_and_hold_the_whole_tail(count):
    latencies = np.random.default_rng(0).lognormal(5, 1, count)
    points, above = cdf_points(latencies)
    assert len(points) <= 500
    assert above.tolist() == [np.mean(latencies >= point) for point in points]
    assert points[0] == latencies.min()
    assert points[-20:].tolist() == sorted(latencies)[-20:]


def test_latency_over_time_gives_each_intervals_median_and_worst():
    run = SimpleNamespace(
        arrival_s=np.array([0.0, 0.1, 0.2, 0.3, 2.5, 3.0]),
        latency_us=np.array([10.0, 90.0, 999.0, 20.0, 7.0, 5.0]),
        op=np.array([0, 0, 1, 0, 0, 0]),
        met_gc=np.array([0, 1, 0, 0, 0, 1], dtype=bool),
    )
    median, worst, blamed = latency_over_time(run, READ, np.arange(4.0))
    np.testing.assert_array_equal(median, [20, np.nan, 6])
    np.testing.assert_array_equal(worst, [90, np.nan, 7])
    assert blamed.tolist() == [True, False, False]


def test_gc_map_shares_a_collection_among_its_intervals():
    run = SimpleNamespace(
        erase_counts=np.zeros((3, 4)),
        gc_plane=np.array([0, 1, 1, 2], dtype=np.uint16),
        gc_start_s=np.array([1.0, 4.2, 5.0, 3.0]),
        gc_end_s=np.array([6.5, 4.4, 5.4, 3.0]),
    )
    nothing = np.nan
    np.testing.assert_allclose(
        gc_map(run, np.linspace(0, 8, 5)),
        [[0.5, 1, 1, 0.25], [nothing, nothing, 0.3, nothing], [nothing, 0, nothing, nothing]],
    )


@pytest.mark.parametrize(
    ("us", "text"),
    [(0, "0 µs"), (140.4, "140 µs"), (999.7, "1 ms"), (61_250, "61.2 ms"), (4.2e9, "4,200 s")],
)
def test_durations_have_three_figures_and_no_exponent(us, text):
    assert duration(us) == text
