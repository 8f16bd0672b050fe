"""Reduces a run of any length to the few hundred points that a figure shows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from omniflash.replaying.runs import Run

Array: TypeAlias = NDArray[Any]

CDF_POINTS = 400


def cdf_points(latencies: Array) -> tuple[Array, Array]:
    """Return latencies, and for each the number of requests from it upward as a share of all.

    The points are exact, and crowd towards the tail, where every request has its own.
    """
    ordered = np.sort(latencies)
    count = len(ordered)
    ranks = np.concatenate((np.geomspace(1, count, CDF_POINTS), np.linspace(1, count, 100)))
    from_top = np.unique(ranks.round().astype(np.int64))[::-1]
    return ordered[count - from_top], from_top / count


def latency_over_time(run: Run, op: int, edges: Array) -> tuple[Array, Array, Array]:
    """Each interval's median and worst latency (NaN if none), and whether the worst met GC."""
    chosen = run.op == op
    latency, met_gc = run.latency_us[chosen], run.met_gc[chosen]
    bounds = [0, *np.searchsorted(run.arrival_s[chosen], edges[1:-1]), len(latency)]
    median, worst = np.full((2, len(edges) - 1), np.nan)
    blamed = np.zeros(len(edges) - 1, dtype=bool)
    for index in np.flatnonzero(np.diff(bounds)):
        part = latency[bounds[index] : bounds[index + 1]]
        slowest = part.argmax()
        median[index], worst[index] = np.median(part), part[slowest]
        blamed[index] = met_gc[bounds[index] + slowest]
    return median, worst, blamed


def gc_map(run: Run, edges: Array) -> Array:
    """For each plane and interval, the share spent collecting; NaN where there is no collection."""
    planes, bins = len(run.erase_counts), len(edges) - 1
    plane = run.gc_plane.astype(np.int64)
    start, end = (
        np.clip(times / edges[-1] * bins, 0, np.nextafter(bins, 0))
        for times in (run.gc_start_s, run.gc_end_s)
    )

    def tally(position: Array, weights: Array | None = None) -> Array:
        cells = plane * bins + position.astype(np.int64)
        return np.bincount(cells, weights, planes * bins).reshape(planes, bins)

    # Count each collection in every interval from its first to the one before its last; then
    # correct the first and the last by their fractions.
    open_at_end = np.cumsum(tally(start) - tally(end), axis=1)
    busy = open_at_end - tally(start, start % 1) + tally(end, end % 1)
    return np.where(open_at_end + tally(end) > 0, np.clip(busy, 0, 1), np.nan)
