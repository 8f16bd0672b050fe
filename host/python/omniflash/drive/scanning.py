"""One shard's scan, or its search through an index's lists, as calls on the compiled part."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from omniflash._core import InputError
from omniflash.drive.drive_file import byte_view
from omniflash.drive.results import Neighbours, Report

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from omniflash.vectors import Job
    from omniflash.vectors.layout import Layout

MAX_K = 1024
SMALLEST_VALUE = 1e-15

# Takes the arguments of the compiled search, and whether progress is to be told of it.
Call: TypeAlias = Callable[[tuple[Any, ...], bool], tuple[Any, Report]]


def scan(call: Call, name: str, job: "Job", k: int, metric: str, probe: int | None) -> Neighbours:
    import numpy as np

    if job.lists is None:
        if probe is not None:
            raise InputError(f"{name}: --probe needs an index; make one with `omniflash index`")
        return _search(call, job.layout, job.queries, k, metric, job.mask)
    from omniflash.vectors.clustering import coarse_metric

    if metric != job.metric:
        raise InputError(f"{name}: is an index for {job.metric}; build another for {metric}")
    lists, reports = len(job.lists.rows), []
    probe = round(lists**0.5) if probe is None else probe
    if probe >= lists:
        probes = np.tile(np.arange(lists, dtype="<u4"), len(job.queries))
    elif probe > MAX_K:
        raise InputError(f"probe is {probe}; choose 1 to {MAX_K}, or all {lists} lists")
    else:
        floats = job.queries.astype("<f4", copy=False)
        near = _search(call, job.lists.centroids, floats, probe, coarse_metric(metric), tell=False)
        probes, reports = near.ids.astype("<u4"), [near.report]
    found = _search(call, job.layout, job.queries, k, metric, job.mask, job.lists.rows, probes)
    found.report, found.probed = Report.of_all([*reports, found.report]), probe < lists
    return found


def _search(
    call: Call,
    rows: "Layout",
    queries: "NDArray[Any]",
    k: int,
    metric: str,
    mask: "NDArray[Any] | None" = None,
    list_rows: "NDArray[Any] | None" = None,
    probes: "NDArray[Any] | None" = None,
    tell: bool = True,
) -> Neighbours:
    from omniflash.vectors.layout import KINDS
    from omniflash.vectors.rows import METRICS

    floats = queries.dtype.kind == "f"
    shape = (KINDS.index(rows.kind), METRICS.index(metric), rows.dimension, k, rows.row_headers)
    more = (byte_view(b"" if each is None else each) for each in (mask, list_rows, probes))
    extent = (rows.offset, rows.rows * rows.stride)
    done, report = call((*extent, *shape, byte_view(queries), floats, *more), tell)
    size = (len(queries), done.columns)
    found = Neighbours(done.ids.reshape(size).copy(), done.distances.reshape(size).copy())
    found.metric, found.report = metric, report
    found._keys, found._floats = done.keys.reshape(size).copy(), floats
    return found


def refuse_vanished(found: Neighbours, queries: "NDArray[Any]") -> None:
    """Where a tiny query's best sum is zero, its products have probably all been flushed."""
    if not found._floats or not found._keys.size or found._keys[:, 0].all():
        return
    sizes = abs(queries).max(axis=1)
    vanished = ((found._keys[:, 0] == 0) & (sizes > 0) & (sizes < SMALLEST_VALUE)).nonzero()[0]
    if vanished.size:
        raise InputError(
            f"row {vanished[0]} of the queries (counting from 0) has no value above "
            f"{SMALLEST_VALUE:g}, and its products with the base are too small for float32; "
            "scale both up"
        )
