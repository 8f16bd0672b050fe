"""One shard's scan, or its search through an index's lists, as calls on the compiled part."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from omniflash._core import InputError
from omniflash.drive.drive_file import byte_view
from omniflash.drive.results import Neighbours, Report

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from omniflash.vectors import Job

MAX_K = 1024
SMALLEST_VALUE = 1e-15

# Takes the arguments of the compiled search.
Call: TypeAlias = Callable[[tuple[Any, ...]], tuple[Any, Report]]


def scan(call: Call, name: str, job: "Job", k: int, metric: str, probe: int | None) -> Neighbours:
    from omniflash.vectors.layout import KINDS
    from omniflash.vectors.rows import METRICS

    rows, floats = job.layout, job.queries.dtype.kind == "f"
    if job.lists is None:
        if probe is not None:
            raise InputError(f"{name}: --probe needs an index; make one with `omniflash index`")
        lists, index = 0, (byte_view(b""), 0, 0)
    elif metric != job.metric:
        raise InputError(f"{name}: is an index for {job.metric}; build another for {metric}")
    else:
        lists = len(job.lists.rows)
        probe = round(lists**0.5) if probe is None else probe
        index = (byte_view(job.lists.rows), job.lists.centroids.offset, probe)
    shape = (KINDS.index(rows.kind), METRICS.index(metric), rows.dimension, k, rows.row_headers)
    mask = byte_view(b"" if job.mask is None else job.mask)
    extent = (rows.offset, rows.rows * rows.stride)
    done, report = call((*extent, *shape, byte_view(job.queries), floats, mask, *index))
    size = (len(job.queries), done.columns)
    found = Neighbours(done.ids.reshape(size).copy(), done.distances.reshape(size).copy())
    found.metric, found.report, found.probed = metric, report, index[2] < lists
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
