"""One shard's scan, or its search through an index's lists, as a call on the compiled part."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from omniflash._core import File, InputError
from omniflash.drive.drive_file import byte_view
from omniflash.drive.operations import TO_END
from omniflash.drive.results import Neighbours, Report

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from omniflash.vectors import Job
    from omniflash.vectors.layout import Layout

MAX_K = 1024
SMALLEST_VALUE = 1e-15
INDEX_HEADER_BYTES = 28
USUAL_HEAD_BYTES = 8192  # the header, and the lengths of 2,041 lists
NOTHING = memoryview(b"")

# Takes the arguments of the compiled search.
Call: TypeAlias = Callable[[tuple[Any, ...]], tuple[Any, Report]]


class Plan(NamedTuple):
    """What a search is, apart from its queries and the lengths of an index's lists."""

    offset: int
    stride: int
    shape: tuple[int, int, int, int, bool]
    metric: str
    floats: bool
    lists: int
    centroids: int  # their offset
    probe: int


def _plan(
    rows: "Layout", centroids: "Layout | None", floats: bool, k: int, metric: str, probe: int | None
) -> Plan:
    from omniflash.vectors.layout import KINDS
    from omniflash.vectors.rows import METRICS

    shape = (KINDS.index(rows.kind), METRICS.index(metric), rows.dimension, k, rows.row_headers)
    lists, offset = (centroids.rows, centroids.offset) if centroids else (0, 0)
    probe = round(lists**0.5) if probe is None else probe
    return Plan(rows.offset, rows.stride, shape, metric, floats, lists, offset, probe)


def _search(
    call: Call, plan: Plan, size: int, queries: "NDArray[Any]", mask: Any, list_rows: Any
) -> Neighbours:
    import numpy as np

    offset, _, shape, metric, floats, lists, centroids, probe = plan
    done, report = call(
        (offset, size, *shape, byte_view(queries), floats, mask, list_rows, centroids, probe)
    )
    table = (len(queries), done.columns)
    found = Neighbours(np.ndarray(table, "i8", done.ids), np.ndarray(table, "f8", done.distances))
    found.metric, found.report, found.probed = metric, report, probe < lists
    found._keys, found._floats = np.ndarray(table, "i8", done.keys), floats
    return found


def scan(call: Call, name: str, job: "Job", k: int, metric: str, probe: int | None) -> Neighbours:
    rows, lists = job.layout, job.lists
    if lists is None and probe is not None:
        raise InputError(f"{name}: --probe needs an index; make one with `omniflash index`")
    if lists is not None and metric != job.metric:
        raise InputError(f"{name}: is an index for {job.metric}; build another for {metric}")
    floats = job.queries.dtype.kind == "f"
    plan = _plan(rows, lists.centroids if lists else None, floats, k, metric, probe)
    mask = NOTHING if job.mask is None else byte_view(job.mask)
    list_rows = byte_view(lists.rows) if lists else NOTHING
    found = _search(call, plan, rows.rows * rows.stride, job.queries, mask, list_rows)
    found.rows = job.rows
    return found


@lru_cache(maxsize=64, typed=True)
def _plan_for_index(
    start: bytes,
    dtype: "np.dtype[Any]",
    dimension: int,
    k: int,
    metric: str | None,
    probe: int | None,
) -> Plan | None:
    from omniflash.vectors.formats.ivf import header_in

    header = header_in(start)
    if header is None or metric not in (None, header.metric) or dimension != header.rows.dimension:
        return None
    floats = "float" in header.rows.kind
    if dtype != ("<f4" if floats else header.rows.dtype):
        return None
    return _plan(header.rows, header.centroids, floats, k, header.metric, probe)


def search_index(
    call: Call, file: File, queries: "NDArray[Any]", k: int, metric: str | None, probe: int | None
) -> Neighbours | None:
    """None unless this is an index that takes the queries as they are.

    Nothing of the file is kept from call to call, so nothing can grow stale.
    """
    head = file.read_bytes(0, USUAL_HEAD_BYTES)
    start = head[:INDEX_HEADER_BYTES]
    plan = _plan_for_index(start, queries.dtype, queries.shape[1], k, metric, probe)
    if plan is None:
        return None
    if (end := INDEX_HEADER_BYTES + 4 * plan.lists) > len(head):
        # From the start, since a read that went on from the last would set off reading ahead.
        head = file.read_bytes(0, end)
        if len(head) < end:
            return None
    list_rows = memoryview(head)[INDEX_HEADER_BYTES:end]
    found = _search(call, plan, TO_END, queries, NOTHING, list_rows)
    found.rows = (file.size() - plan.offset) // plan.stride
    return found


def refuse_vanished(found: Neighbours, queries: "NDArray[Any]") -> None:
    """Where a tiny query's best sum is zero, its products have probably all been flushed."""
    if not found._floats or not found._keys.size or 0 not in found._keys[:, 0].tolist():
        return
    sizes = abs(queries).max(axis=1)
    vanished = ((found._keys[:, 0] == 0) & (sizes > 0) & (sizes < SMALLEST_VALUE)).nonzero()[0]
    if vanished.size:
        raise InputError(
            f"row {vanished[0]} of the queries (counting from 0) has no value above "
            f"{SMALLEST_VALUE:g}, and its products with the base are too small for float32; "
            "scale both up"
        )
